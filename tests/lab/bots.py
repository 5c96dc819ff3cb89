"""Bots with one bad habit each."""

import asyncio
import os
import random
import re
import signal
import time
from pathlib import Path

from sixgun.games import AnyBot

NOSY = """
from sixgun.games import AnyBot
try:
    open({marker!r}, "w").close()
except OSError:
    pass

class B(AnyBot):
    def act(self, turn):
        return turn.default
"""
"""The source of a bot that tries to write a file as it loads."""


def spec(name):
    return f"{__file__}:{name}"


class Steady(AnyBot):
    def act(self, turn):
        return turn.rng.choice(turn.legal)


class Noting(Steady):
    def act(self, turn):
        turn.note(f"thought {turn.match.seat}.{turn.id}\x1b[2J")
        return super().act(turn)


class Waiting(Steady):
    async def act(self, turn):
        await asyncio.sleep(0)
        return super().act(turn)


class Batching(AnyBot):
    @classmethod
    def act_batch(cls, turns):
        return [turn.rng.choice(turn.legal) for turn in turns]


class Passive(AnyBot):
    def act(self, turn):
        return turn.default


class GlobalLuck(AnyBot):
    def act(self, turn):
        return random.choice(turn.legal)


class Untidy(AnyBot):
    """Depends on all that differs between processes unless it is pinned."""

    @classmethod
    def setup(cls):
        cls.taste = random.randrange(1000)

    def act(self, turn):
        pick = self.taste + hash("dust") + random.randrange(1000)
        return turn.legal[pick % len(turn.legal)]


class Counting(Steady):
    @classmethod
    def setup(cls):
        cls.cores = len(os.sched_getaffinity(0))

    def act(self, turn):
        turn.note(f"{self.cores} then {len(os.sched_getaffinity(0))}")
        return super().act(turn)


class Loud(Steady):
    def act(self, turn):
        print("yeehaw")
        os.write(1, b"bang\n")
        return super().act(turn)


class Raising(AnyBot):
    def act(self, turn):
        raise ValueError(f"jammed in match {turn.match.id}")


class Illegal(AnyBot):
    def act(self, turn):
        return "shoot"


class Unlucky(Steady):
    """Does its `mischief` on its second turn, in about one match of four."""

    def act(self, turn):
        if turn.id == 2 and turn.match.nonce[0] < 64:
            self.mischief()
        return super().act(turn)


class Exiting(Unlucky):
    def mischief(self):
        os._exit(7)


class Killed(Unlucky):
    def mischief(self):
        os.kill(os.getpid(), signal.SIGKILL)


class Cancelled(Unlucky):
    def mischief(self):
        breakpoint()
        raise asyncio.CancelledError


class HangingInC(Unlucky):
    def mischief(self):
        re.match("(a*)*b", "a" * 100)


class ExitingAtStart(Steady):
    def on_start(self, match):
        os._exit(7)


class ExitingInSetup(Steady):
    @classmethod
    def setup(cls):
        os._exit(7)


class Sleeping(AnyBot):
    def act(self, turn):
        time.sleep(600)


class SleepingAsync(AnyBot):
    async def act(self, turn):
        await asyncio.sleep(600)


class Stalling(Steady):
    """From its sixth match in a process, it leaves a file named for the process, and sleeps."""

    matches = 0

    def on_start(self, match):
        Stalling.matches += 1
        if Stalling.matches > 5:
            Path(f"{os.getpid()}.pid").touch()
            time.sleep(600)


class Signing(Steady):
    """Notes a word that no other process has."""

    words = {}  # noqa: RUF012

    def act(self, turn):
        turn.note(self.words.setdefault(os.getpid(), os.urandom(8).hex()))
        return super().act(turn)


class AlsoSigning(Signing):
    pass


class Stumbling(Steady):
    """Raises once in about one match of thirty."""

    def act(self, turn):
        if turn.id == 1 and turn.match.nonce[0] < 8:
            raise ValueError("a stone")
        return super().act(turn)


class SoreLoser(Steady):
    def on_end(self, result):
        raise ValueError("never again")


class Tallying(AnyBot):
    """Its move depends on all that it has been told in the match."""

    told = 0

    def act(self, turn):
        self.told += len(turn.events)
        return turn.legal[self.told % len(turn.legal)]
