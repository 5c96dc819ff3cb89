"""An SDK bot that thinks slowly, never gives up, and remembers what it was told and answered."""

import asyncio
import time
from collections import defaultdict

from sixgun.client import Reporter, play_online
from sixgun.v1.play_service_pb2 import ServerMessage
from tests.soak.diarist import writer


class Player:
    def __init__(self, name, token, rng, thinking_s=(0.05, 0.4)):
        self.name = name
        self.heard = []
        self.sent = defaultdict(set)
        """By match and turn, the moves that it chose."""
        self.streams = {}
        self.is_leaving = asyncio.Event()
        self._token, self._rng, self._thinking_s = token, rng, thinking_s

    async def play(self, deployment, ladder, matches=None):
        stream = self.streams[ladder] = _Stream(self.name, ladder)
        player = self

        class Slow(writer(lambda **kind: self.heard.append(ServerMessage(**kind)))):
            async def act(self, turn):
                stream.active_at = time.monotonic()
                move = turn.match.game.action_id(super().act(turn))
                if not player.is_leaving.is_set():
                    await asyncio.sleep(player._rng.uniform(*player._thinking_s))
                player.sent[turn.match.id, turn.id].add(move)
                return turn.action(move)

        return await play_online(
            Slow,
            ladder=ladder,
            server=deployment.address,
            ca=deployment.ca,
            token=self._token,
            version="1",
            patient=True,
            matches=matches,
            leave=self.is_leaving,
            reporter=stream,
        )


class _Stream(Reporter):
    """Follows one connection, by what the SDK reports."""

    def __init__(self, bot, ladder):
        super().__init__(quiet=True)
        self.active_at = 0.0
        self.is_connected = False
        self.welcomed_at = []
        self.ladder = ladder
        self._name = f"{bot} on {ladder}"

    def news(self, text):
        note(f"{self._name}: {text}")
        if text.startswith(("Playing on", "Connected again")):
            self.is_connected = True
            self.welcomed_at.append(time.monotonic())
        elif text.startswith("Trying again"):
            self.is_connected = False

    def trouble(self, text):
        note(f"{self._name}: {text}")


def note(text):
    """Add a line to the run's timeline, in the time zone of the servers' logs."""
    print(time.strftime("%H:%M:%S", time.gmtime()), text, flush=True)
