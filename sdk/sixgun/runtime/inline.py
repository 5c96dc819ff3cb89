"""Runs a bot's code in this thread, where breakpoints work: async hooks, time limits and errors."""

import atexit
import inspect
import os
import signal
import sys
import threading
import traceback
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import FrameType
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from google.protobuf.message import Message

from sixgun.errors import IllegalAction

if TYPE_CHECKING:
    import asyncio

T = TypeVar("T")

BOT_ERRORS = (Exception, SystemExit)
"""What a bot may raise without ending the process."""

CALLERS = (
    f"{Path(__file__).parents[1]}{os.sep}",
    *(f"{Path(traceback.__file__).with_name(name)}{os.sep}" for name in ("asyncio", "concurrent")),
    "<frozen",
    "sixgun/",  # A compiled module's frames have relative paths.
)
"""Where the code that calls a bot lives. Its frames would only bury the bot's own."""


def explain(error: BaseException) -> str:
    """Describe an error for the bot's author: the traceback from their own code on, or one line."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename.startswith(CALLERS):
        frames = frames.tb_next
    if frames is None and isinstance(error, IllegalAction):
        return str(error)
    return "".join(traceback.format_exception(type(error), error, frames)).rstrip()


def break_on_entering(hook: Callable[..., object]) -> None:
    """Open pdb on the first line of a hook's next call, past our wrappers and any event loop."""
    import pdb

    code = inspect.unwrap(hook).__code__

    def watch(frame: FrameType, event: str, _: object) -> None:
        if event == "call" and frame.f_code is code:
            sys.setprofile(None)
            pdb.Pdb().set_trace(frame)

    sys.setprofile(watch)


def in_event_loop() -> bool:
    """Whether this thread is running an event loop, as it is in every cell of a notebook."""
    import asyncio

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


@cache
def _runner() -> "asyncio.Runner":
    """Return the one loop of all async hooks, so that what `setup` opens works in `act`."""
    import asyncio

    # With a factory, it does not take the place of a loop that the caller has.
    runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
    atexit.register(runner.close)
    return runner


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_runner.cache_clear)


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
