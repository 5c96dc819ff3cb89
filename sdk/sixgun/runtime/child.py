"""The process of a Python bot. It speaks the pipe protocol on descriptors of its own."""

import atexit
import faulthandler
import gc
import io
import json
import os
import select
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from queue import SimpleQueue
from types import ModuleType
from typing import Any, NoReturn

from sixgun import games
from sixgun.errors import SixgunError
from sixgun.games import AnyBot
from sixgun.runtime import importing, inline, protocol, seeding
from sixgun.runtime.files import expand_declared
from sixgun.runtime.hooks import HookCaller, set_up
from sixgun.runtime.importing import Entry, Sources
from sixgun.runtime.params import changed_params, class_defaults
from sixgun.support.lifetime import end_with_parent
from sixgun.v1.pipe_pb2 import BotFault, FromBot, HookDone, PythonBot, Ready, ToBot
from sixgun.v1.play_service_pb2 import Answer

_ORDERS = "_SIXGUN_BOT"
"""The variable in which the processes that a bot spawns find its orders."""


class _Terminated(KeyboardInterrupt):
    """Raised on SIGTERM, so that the process unwinds and runs its `atexit` functions."""


class _Pipe:
    """The bot's end of the pipe, and its hook caller's listener. Any thread may send."""

    def __init__(self, read_fd: int, write_fd: int) -> None:
        if sys.platform == "win32":
            import msvcrt

            read_fd = msvcrt.open_osfhandle(read_fd, os.O_RDONLY)
            write_fd = msvcrt.open_osfhandle(write_fd, 0)
        self.read_fd, self._write_fd, self._lock = read_fd, write_fd, threading.RLock()
        self._frames = protocol.Frames(1 << 30)
        for fd in read_fd, write_fd:
            os.set_inheritable(fd, False)

    def read(self) -> list[ToBot] | None:
        """Wait for input, and return the messages that it completes, or None at its end."""
        data = os.read(self.read_fd, 1 << 16)
        return list(map(ToBot.FromString, self._frames.feed(data))) if data else None

    def messages(self) -> Iterator[ToBot]:
        return chain.from_iterable(iter(self.read, None))

    def send(self, message: FromBot) -> None:
        self._write(message.SerializeToString())

    def answer(self, match_id: str, turn_id: int, move: int | None, note: str) -> None:
        # Messages that are joined end to end parse as one, so the usual parts are encoded once.
        last = _part("failed", True) if move is None else _part("action_id", move)
        data = _part("match_id", match_id) + _part("turn_id", turn_id) + last
        self._write(data + _part.__wrapped__("note", note) if note else data)

    def fault(self, fault: BotFault) -> None:
        self.send(FromBot(fault=fault))

    def done(self) -> None:
        self.send(FromBot(done=HookDone()))

    def detach(self) -> None:
        """In a forked child: let go of the pipes, so that the parent sees when the bot exits."""
        null = os.open(os.devnull, os.O_RDWR)
        for fd in self.read_fd, self._write_fd:
            os.dup2(null, fd, inheritable=False)
        os.close(null)
        self._lock = threading.RLock()

    def _write(self, message: bytes) -> None:
        data = protocol.delimited(message)
        with self._lock:
            try:
                while data:
                    data = data[os.write(self._write_fd, data) :]
            except OSError:
                pass  # The parent has gone, which the next read shows.


@lru_cache(maxsize=4096)
def _part(field: str, value: Any) -> bytes:
    return FromBot(answer=Answer(**{field: value})).SerializeToString()


def main(orders: dict[str, Any]) -> None:
    pipe = _Pipe(*orders["pipes"])
    _prepare_process(pipe, orders)
    try:
        messages = pipe.messages()
        if (first := next(messages, None)) is None:
            return
        try:
            bot = _load(orders, pipe)
        except SixgunError as error:
            pipe.fault(BotFault(kind=protocol.LOAD_FAILURE, message=protocol.fitted(str(error))))
            return
        if first.setup.concurrency > 1:
            inline.finish(_serve_concurrently(bot, first.setup.concurrency, pipe, messages))
        elif orders["local"]:
            _serve_locally(HookCaller(bot, pipe, seeds=True), messages)
        elif hasattr(select, "epoll"):
            # Nothing follows Setup before Ready, so `messages` holds none back.
            _serve_with_epoll(HookCaller(bot, pipe, seeds=True), pipe)
        else:
            _serve_with_listener(HookCaller(bot, pipe, seeds=True), messages)
    except _Terminated:
        pass
    except KeyboardInterrupt as interrupt:
        frames = traceback.extract_tb(interrupt.__traceback__)
        stack = traceback.format_list(
            [f for f in frames if not f.filename.startswith(inline.CALLERS)]
        )
        text = protocol.fitted(f"it was interrupted, or its debugger was quit\n{''.join(stack)}")
        pipe.fault(BotFault(kind=protocol.INTERRUPTED, message=text))
    except BaseException as error:
        if isinstance(error, Exception):
            raise
        # The parent reports the exit once, where Python would print a traceback each time.
        sys.exit(1)
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        # SIGTERM must not cut `atexit` short, but it is all that ends the wait for other threads.
        if all(t.daemon or t is threading.main_thread() for t in threading.enumerate()):
            signal.signal(signal.SIGTERM, lambda *_: None)


def _deliver(caller: HookCaller, message: ToBot) -> None:
    if kind := message.WhichOneof("kind"):
        getattr(caller, kind)(getattr(message, kind))


def _serve_locally(caller: HookCaller, messages: Iterator[ToBot]) -> None:
    """Play for a parent that waits for each answer, so nothing arrives while a hook runs."""
    for message in messages:
        if not message.HasField("turn"):
            if message.HasField("start"):
                caller.drop_live()  # A bot with no `on_end` is sent no End.
            _deliver(caller, message)
            caller.run_ready()
            continue
        seat = caller.open_turn(message.turn)
        if message.HasField("replay"):
            if message.replay.debug:
                inline.break_on_entering(getattr(caller.bot, caller.acts_with))
            caller.answer_now(seat, seat.take_turn(partial(float, message.turn.left_ms / 1000)))
        else:
            turn = seat.take_turn()
            is_clocked = seat.match.time_control is not None
            caller.answer_now(seat, turn, turn.seconds_left + 0.002 if is_clocked else 0.0)


def _serve_with_epoll(caller: HookCaller, pipe: _Pipe) -> None:
    """Do as `_serve_with_listener`, but listen only during hooks, which saves a thread switch."""
    lock, during_hook = threading.Lock(), select.epoll()

    def deliver(messages: list[ToBot] | None) -> bool:
        for message in messages or ():
            _deliver(caller, message)
        return messages is not None

    def listen() -> None:
        while True:
            during_hook.poll()
            with lock:
                # The hook may have returned meanwhile, and the main thread taken the input.
                if during_hook.poll(0) and not deliver(pipe.read()):
                    return

    threading.Thread(target=listen, name="sixgun-pipe", daemon=True).start()
    while deliver(inline.wait_between_hooks(pipe.read)):
        while call := caller.next_call():
            during_hook.register(pipe.read_fd, select.EPOLLIN)
            call.run()
            with lock:
                during_hook.unregister(pipe.read_fd)
            caller.returned(call)


def _serve_with_listener(caller: HookCaller, messages: Iterator[ToBot]) -> None:
    """Play online. Another thread listens, since a turn may be withdrawn while the bot thinks."""
    lock, arrivals = threading.Lock(), SimpleQueue[bool]()

    def listen() -> None:
        try:
            for message in messages:
                with lock:
                    _deliver(caller, message)
                arrivals.put(True)
        finally:
            arrivals.put(False)

    threading.Thread(target=listen, name="sixgun-pipe", daemon=True).start()
    while True:
        with lock:
            call = caller.next_call()
        if call:
            call.run()
            with lock:
                caller.returned(call)
        elif not inline.wait_between_hooks(arrivals.get):
            return


async def _serve_concurrently(
    bot: type[AnyBot], concurrency: int, pipe: _Pipe, messages: Iterator[ToBot]
) -> None:
    import asyncio

    from sixgun.runtime.threads import ConcurrentCaller

    loop, caller = asyncio.get_running_loop(), ConcurrentCaller(bot, concurrency, pipe)

    def deliver(message: ToBot) -> None:
        _deliver(caller, message)
        loop.call_soon(caller.dispatch)  # After the others that came with it, to fill a batch.

    def listen() -> None:
        with suppress(RuntimeError):  # The loop has closed.
            for message in messages:
                loop.call_soon_threadsafe(deliver, message)
            loop.call_soon_threadsafe(running.cancel)

    running = asyncio.create_task(caller.run())
    threading.Thread(target=listen, name="sixgun-pipe", daemon=True).start()
    with suppress(asyncio.CancelledError):
        await running


def _load(orders: dict[str, Any], pipe: _Pipe) -> type[AnyBot]:
    """Import the bot, give it its parameters, run its `setup`, and send Ready."""
    name, entry = orders["name"], Entry(**orders["entry"])
    games.get(orders["game"])  # First, so that a plug-in is not taken for the bot's own code.
    sources = Sources(entry)
    sys.meta_path.insert(0, seeding.NumPySeeder())
    # Online, a fixed seed would let an opponent predict what the bot draws as it loads.
    if orders["local"]:
        seeding.seed_globals(0)
    module, bot, changed = _import_with_params(orders)
    if orders["local"]:
        seeding.seed_globals(0)
    set_up(bot)

    loaded, hooks = sources.describe(module, bot), HookCaller(bot, pipe)
    loaded.changed_params = json.dumps(changed)
    loaded.handles_start, loaded.handles_end = hooks.handles_start, hooks.handles_end
    warnings = [f"{name}: {warning}" for warning in _warnings(entry, loaded)]
    pipe.send(FromBot(ready=Ready(python=loaded, warnings=warnings)))
    if not entry.root:
        # It holds no reference to the bot, whose objects must be finalised at exit.
        sources.on_import = partial(_warn_of_late_import, name, loaded, pipe)
    return bot


def _import_with_params(orders: dict[str, Any]) -> tuple[ModuleType, type[AnyBot], dict[str, Any]]:
    """Return the bot's module, its class, and the parameters that differ from its defaults."""
    name, entry = orders["name"], Entry(**orders["entry"])
    place = len(sys.path) if entry.file else 0
    sys.path[place:place] = [folder for folder in orders["caller_path"] if folder not in sys.path]
    module, bot = importing.load(name, entry, games.get(orders["game"]))
    for params in orders["defaults"], orders["params"]:
        changed = changed_params(name, params, class_defaults(bot))
        for key, value in changed.items():
            setattr(bot, key, value)
    return module, bot, changed


def _warnings(entry: Entry, loaded: PythonBot) -> Iterator[str]:
    for name in loaded.files:
        own, here = Path(loaded.source).parent / name, Path(name)
        if own.exists() and here.exists() and not own.samefile(here):
            yield (
                f"it lists {name} in files, but in the working folder that name means "
                f"{here.resolve()}, not {own}. Open it as Path(__file__).parent / {name!r}"
            )
    for source in loaded.sources:
        if entry.root and not Path(source.path).is_relative_to(entry.root):
            yield (
                f"it imports {source.path}, which is outside its folder, and so is neither "
                "part of its version nor packed with it"
            )


def _warn_of_late_import(name: str, loaded: PythonBot, pipe: _Pipe, path: str) -> None:
    listed, matched, _ = expand_declared(Path(loaded.source).parent, loaded.files)
    if Path(path) not in (*listed, *matched):
        text = (
            f"{name}: it imported {path} after setup, too late to count towards its version. "
            "Import it at the top of the file, or list it in files"
        )
        pipe.send(FromBot(warning=protocol.fitted(text)))


def _prepare_process(pipe: _Pipe, orders: dict[str, Any]) -> None:
    def terminate(*_: object) -> NoReturn:
        raise _Terminated

    def after_fork() -> None:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        pipe.detach()

    # No collection, not even the one at exit, need look at what was imported before the bot.
    gc.freeze()
    atexit.register(_flush_open_files)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, terminate)
    for stream in sys.stdout, sys.stderr:
        # What a bot printed before it was killed is the best clue to why.
        with suppress(AttributeError):
            stream.reconfigure(line_buffering=True, errors="replace")  # type: ignore[union-attr]
    if orders["shows_crashes"]:
        with suppress(RuntimeError, OSError):
            faulthandler.enable()
    if sys.platform == "win32":
        signal.signal(signal.SIGBREAK, terminate)
    else:
        os.register_at_fork(after_in_child=after_fork)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT, signal.SIGTERM})
    if orders["parent"]:
        end_with_parent(orders["parent"])


def _flush_open_files() -> None:
    """Python can lose what a file buffers if, as a bot's globals are, it is in a cycle at exit."""
    for item in gc.get_objects():
        if type(item) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            with suppress(OSError, ValueError):
                item.flush()


def _import_for_pool(orders: dict[str, Any]) -> None:
    """In a process that the bot spawned: import it, unless Python alone would get the same."""
    entry = Entry(**orders["entry"])
    is_renamed = entry.file and importing.module_name(entry)[0].startswith("_sixgun_bot_")
    if is_renamed or orders["defaults"] or orders["params"]:
        _import_with_params(orders)


if __name__ == "__main__":
    os.environ[_ORDERS] = sys.argv.pop()
    main(json.loads(os.environ[_ORDERS]))
elif __name__ == "__mp_main__":
    _import_for_pool(json.loads(os.environ[_ORDERS]))
