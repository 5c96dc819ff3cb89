"""An SDK bot in a process of its own, which writes down what its hooks are given."""

import asyncio
import json
import os
import sys
import threading
from contextlib import suppress
from subprocess import PIPE

from sixgun.client import Reporter, play_online
from sixgun.v1.play_service_pb2 import ServerMessage
from sixgun_bots.uniform import Uniform


class Diarist:
    """The soak's side of that process."""

    def __init__(self, name, token, address, ladders, diary):
        self.name = name
        self._diary = diary
        self._orders = {"token": token, "server": address, "ladders": ladders, "diary": str(diary)}
        self._process = None
        diary.touch()

    @property
    def heard(self):
        """A line that a kill cut short has no full stop."""
        lines = [line for line in self._diary.read_text().split() if line.endswith(".")]
        return [ServerMessage.FromString(bytes.fromhex(line[:-1])) for line in lines]

    async def start(self):
        self._written = self._diary.stat().st_size
        self._process = await asyncio.create_subprocess_exec(sys.executable, __file__, stdin=PIPE)
        self._process.stdin.write(f"{json.dumps(self._orders)}\n".encode())

    def has_played(self):
        return self._diary.stat().st_size > self._written

    def has_failed(self):
        return self._process.returncode is not None

    async def kill(self):
        if self._process is not None:
            with suppress(ProcessLookupError):
                self._process.kill()
            await self._process.wait()

    async def leave(self):
        self._process.stdin.write(b"leave\n")
        assert await self._process.wait() == 0, f"{self.name} failed"


def writer(write):
    """A bot class that calls `write` with the fields of each ServerMessage that it is shown."""

    class Writer(Uniform):
        def on_start(self, match):
            header = {"match_id": match.id, "players": match.players}
            write(start={"header": header, "seat": match.seat, "nonce": match.nonce})

        def act(self, turn):
            game = turn.match.game.name
            write(
                turn={
                    "match_id": turn.match.id,
                    "turn_id": turn.id,
                    "view": {game: turn.view},
                    "legal_ids": turn.moves,
                    "default_id": turn.default_move,
                    "events": [{game: event} for event in turn.events],
                }
            )
            return super().act(turn)

        def on_end(self, result):
            match = result.match
            write(
                end={
                    "header": {"match_id": match.id},
                    "seat": match.seat,
                    "ending": {"result": {"seats": result.seats, "voided": result.voided}},
                    "events": [{match.game.name: event} for event in result.events],
                }
            )

    return Writer


async def _play(orders):
    diary = os.open(orders["diary"], os.O_WRONLY | os.O_APPEND)

    def write(**kind):
        os.write(diary, f"\n{ServerMessage(**kind).SerializeToString().hex()}.".encode())

    leave = asyncio.Event()
    terms = {"server": orders["server"], "token": orders["token"], "version": "1", "patient": True}
    terms |= {"concurrency": 2, "leave": leave, "reporter": _Silent()}
    async with asyncio.TaskGroup() as group:
        playing = [
            group.create_task(play_online(writer(write), ladder=ladder, game=game, **terms))
            for ladder, game in orders["ladders"].items()
        ]
        loop = asyncio.get_running_loop()
        threading.Thread(target=_obey, args=(loop, leave), daemon=True).start()
    assert not any(task.result().unverified for task in playing)


def _obey(loop, leave):
    """A line asks it to leave. The end of its input means that the soak has died."""
    while os.read(0, 100):
        loop.call_soon_threadsafe(leave.set)
    os._exit(1)


class _Silent(Reporter):
    def __init__(self):
        super().__init__(quiet=True)

    def trouble(self, *_):
        """Lost connections and lost time are the soak's own doing."""


if __name__ == "__main__":
    asyncio.run(_play(json.loads(sys.stdin.readline())))
