"""An SDK bot that thinks slowly, never gives up, and remembers what it was told and answered."""

import asyncio
import time
from collections import defaultdict

from sixgun.client import Reporter, play_online
from sixgun.v1.play_service_pb2 import ServerMessage
from tests.soak.diarist import writer

_THINKING_S = (0.3, 0.8)


class Player:
    def __init__(self, name, token, rng):
        self.name = name
        self.heard = []
        self.sent = defaultdict(set)
        """By match and turn, the moves that it chose."""
        self.streams = {}
        self.is_leaving = asyncio.Event()
        self._token, self._rng = token, rng

    async def play(self, deployment, ladder):
        stream = self.streams[ladder] = _Stream(f"{self.name} on {ladder}")
        player = self

        class Slow(writer(lambda **kind: self.heard.append(ServerMessage(**kind)))):
            async def act(self, turn):
                stream.active_at = time.monotonic()
                move = turn.match.game.action_id(super().act(turn))
                if not player.is_leaving.is_set():
                    await asyncio.sleep(player._rng.uniform(*_THINKING_S))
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
            leave=self.is_leaving,
            reporter=stream,
        )


class _Stream(Reporter):
    """Times each absence, from the SDK's first retry to its next Welcome."""

    def __init__(self, name):
        super().__init__(quiet=True)
        self.active_at = 0.0
        self.is_connected = False
        self.welcomed_at = []
        self._name = name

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
