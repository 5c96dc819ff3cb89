"""Calling a bot's hooks one at a time in this thread, where breakpoints work."""

import atexit
import inspect
import random
import signal
import sys
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any, NoReturn

from google.protobuf.message import Message

from sixgun._calling import BOT_ERRORS, batch_answers, explain, in_event_loop
from sixgun.errors import BadBot
from sixgun.games import AnyBot, AnyGame, AnyTurn
from sixgun.games.bot import overrides
from sixgun.loading import checked_bot, load_bot

if TYPE_CHECKING:
    import asyncio

_ready: set[type[AnyBot]] = set()


def ready(bot: str | type[AnyBot], game: AnyGame) -> type[AnyBot]:
    """The bot's class, loaded and set up in the same way in every process."""
    if isinstance(bot, str):
        with global_luck(0):
            kind = load_bot(bot, game)
    else:
        kind = checked_bot(bot, game, repr(bot))
    if kind not in _ready:
        try:
            with global_luck(0):
                finish(kind.setup())
        except BOT_ERRORS as error:
            raise BadBot(f"{kind.__name__}.setup failed:\n{explain(error)}") from error
        _ready.add(kind)
    return kind


@contextmanager
def global_luck(seed: int) -> Iterator[None]:
    """Seed the generators that a bot may use in place of `turn.rng`, and then put them back."""
    modules: list[tuple[Any, Any, Any]] = [(random.seed, random.setstate, random.getstate())]
    if numpy := sys.modules.get("numpy"):
        modules.append((numpy.random.seed, numpy.random.set_state, numpy.random.get_state()))
    for reseed, _, _ in modules:
        reseed(seed % 2**32)
    try:
        yield
    finally:
        for _, restore, state in modules:
            restore(state)


@cache
def _runner() -> "asyncio.Runner":
    """One loop for all async hooks, so that what `setup` opens still works in `act`."""
    import asyncio

    # With a factory, it does not take the place of a loop that the caller has.
    runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
    atexit.register(runner.close)
    return runner


def finish(returned: Any) -> Any:
    """The value of a hook that may be async."""
    if returned is None or isinstance(returned, Message) or not inspect.isawaitable(returned):
        return returned
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    async def wait(pending: Awaitable[Any]) -> Any:
        return await pending

    runner = _runner()
    task = asyncio.ensure_future(returned, loop=runner.get_loop())
    try:
        if not in_event_loop():
            return runner.run(wait(task))
        # A thread can run only one loop.
        with ThreadPoolExecutor(1) as thread:
            try:
                return thread.submit(runner.run, wait(task)).result()
            finally:
                runner.get_loop().call_soon_threadsafe(task.cancel)
    except asyncio.CancelledError as error:
        raise RuntimeError("it was cancelled, or awaited something that was") from error
    finally:
        # A hook that was cut short must not wake up during a later one.
        task.cancel()


def asker(bot: AnyBot) -> Callable[[AnyTurn], object]:
    """How to put one turn to a bot."""
    if overrides(type(bot), "act_batch"):
        return lambda turn: batch_answers([turn], finish(type(bot).act_batch([turn])))[0]
    return lambda turn: finish(bot.act(turn))


class OutOfTime(SystemExit):
    """Not an Exception, so that neither a bot's `except Exception` nor asyncio swallows it."""


@contextmanager
def cut_short_after(seconds: float) -> Iterator[None]:
    """Raise OutOfTime in the body. Without signals, a slow bot is timed out once it returns."""
    if not hasattr(signal, "setitimer") or threading.current_thread() != threading.main_thread():
        yield
        return

    def ring(*_: object) -> NoReturn:
        raise OutOfTime

    handler = signal.signal(signal.SIGALRM, ring)
    timer = (0.0, 0.0)
    try:
        timer = signal.setitimer(signal.ITIMER_REAL, seconds)
        yield
    finally:
        try:
            signal.setitimer(signal.ITIMER_REAL, *timer)
        finally:
            signal.signal(signal.SIGALRM, handler)
