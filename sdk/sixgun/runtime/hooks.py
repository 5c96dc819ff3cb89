"""Calls a Python bot's hooks one at a time in this thread, where breakpoints work."""

import atexit
import hashlib
import inspect
import random
import signal
import sys
import threading
import traceback
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import cache
from types import FrameType
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from google.protobuf.message import Message

from sixgun._calling import BOT_ERRORS, batch_answers, explain, in_event_loop
from sixgun.errors import BadBot, IllegalAction
from sixgun.games import AnyBot, AnyTurn
from sixgun.games.bot import overrides

if TYPE_CHECKING:
    import asyncio

T = TypeVar("T")


def set_up(bot: type[AnyBot]) -> None:
    try:
        finish(bot.setup())
    except BOT_ERRORS as error:
        raise BadBot(f"{bot.__name__}.setup failed:\n{explain(error)}") from error


def handles_start(bot: type[AnyBot]) -> bool:
    """Whether the bot has code to run at the start of a match."""
    return overrides(bot, "on_start") or bot.__init__ is not object.__init__


def describe_error(error: BaseException) -> tuple[str, str]:
    """Return the message for a bot's error, and a kind that is the same for the same cause."""
    if type(error).__name__ == "BdbQuit":
        # Quitting the debugger ends the command, and is not the bot's error.
        raise KeyboardInterrupt from None
    message = explain(error)
    if isinstance(error, IllegalAction) and message == str(error):
        return message, "illegal action"
    *_, (frame, line) = traceback.walk_tb(error.__traceback__)
    return message, f"{type(error).__name__} at {frame.f_code.co_filename}:{line}"


def break_on_entering(bot: type[AnyBot]) -> None:
    """Open pdb on the first line of the bot's next `act`, past our wrappers and any event loop."""
    import pdb

    hook = inspect.unwrap(bot.act_batch if overrides(bot, "act_batch") else bot.act)

    def watch(frame: FrameType, event: str, _: object) -> None:
        if event == "call" and frame.f_code is hook.__code__:
            sys.setprofile(None)
            pdb.Pdb().set_trace(frame)

    sys.setprofile(watch)


def global_seed(nonce: bytes) -> int:
    """Return the seed of `random` for a match. The nonce is in the log, so a replay repeats it."""
    return int.from_bytes(hashlib.sha256(f"sixgun local global {nonce.hex()}".encode()).digest())


def seed_globals(seed: int) -> None:
    """Seed the generators that a bot may use in place of `turn.rng`."""
    random.seed(seed % 2**32)
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(seed % 2**32)


@contextmanager
def globals_seeded(seed: int) -> Iterator[None]:
    """Seed those generators, and afterwards give the caller back their states."""
    numpy = sys.modules.get("numpy")
    state, numpy_state = random.getstate(), numpy and numpy.random.get_state()
    seed_globals(seed)
    try:
        yield
    finally:
        random.setstate(state)
        if numpy:
            if isinstance(numpy_state, tuple):
                # NumPy reads the 624 words one by one, and from a list in half the time.
                numpy_state = (numpy_state[0], numpy_state[1].tolist(), *numpy_state[2:])
            numpy.random.set_state(numpy_state)


@cache
def _runner() -> "asyncio.Runner":
    """Return the one loop of all async hooks, so that what `setup` opens works in `act`."""
    import asyncio

    # With a factory, it does not take the place of a loop that the caller has.
    runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
    atexit.register(runner.close)
    return runner


def finish(returned: Any) -> Any:
    """Return the value of a hook that may be async."""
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


def wait_between_hooks(wait: Callable[[], T]) -> T:
    """Call something that blocks, while any tasks that async hooks started keep running."""
    if not _runner.cache_info().currsize:
        return wait()
    import asyncio

    return _runner().run(asyncio.to_thread(wait))


def asker(bot: AnyBot) -> Callable[[AnyTurn], object]:
    """Return the function that puts one turn to a bot."""
    if overrides(type(bot), "act_batch"):
        return lambda turn: batch_answers([turn], finish(type(bot).act_batch([turn])))[0]
    return lambda turn: finish(bot.act(turn))


class OutOfTime(SystemExit):
    """Stops a hook. It is no Exception, so neither the bot's handlers nor asyncio swallow it."""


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
