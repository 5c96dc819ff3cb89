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
import time
import traceback
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from sixgun import games
from sixgun.errors import SixgunError
from sixgun.games import AnyBot
from sixgun.games.bot import overrides
from sixgun.runtime import importing, local_player, protocol, serial
from sixgun.runtime.channel import Channel
from sixgun.runtime.files import expand_declared
from sixgun.runtime.hooks import finish, handles_start, seed_globals, set_up
from sixgun.runtime.importing import Entry
from sixgun.runtime.params import changed_params, class_defaults
from sixgun.runtime.sources import Sources, shadowed_files
from sixgun.v1.pipe_pb2 import BotFault, FromBot, PythonBot, Ready

_ORDERS = "_SIXGUN_BOT"
"""The variable in which the processes that a bot spawns find its orders."""


class _Terminated(KeyboardInterrupt):
    """Raised on SIGTERM, so that the process unwinds and runs its `atexit` functions."""


def main(orders: dict[str, Any]) -> None:
    channel = Channel(*orders["pipes"])
    _prepare_process(channel)
    if orders["shows_crashes"]:
        with suppress(RuntimeError, OSError):
            faulthandler.enable()
    try:
        if (first := channel.receive()) is None:
            return
        try:
            bot = _load(orders, channel)
        except SixgunError as error:
            channel.send_fault(BotFault(hook="setup", kind=protocol.LOAD_FAILURE), str(error))
            return
        if first.setup.concurrency > 1:
            from sixgun.runtime import concurrent_child

            finish(concurrent_child.serve(bot, channel, first.setup.concurrency))
        elif orders["local"]:
            local_player.serve(bot, channel)
        else:
            serial.serve(bot, channel)
    except _Terminated:
        pass
    except KeyboardInterrupt as interrupt:
        channel.send_fault(BotFault(kind=protocol.INTERRUPTED), _bots_frames(interrupt))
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


def _load(orders: dict[str, Any], channel: Channel) -> type[AnyBot]:
    """Import the bot, give it its parameters, run its `setup`, and send Ready."""
    name, entry = orders["name"], Entry(**orders["entry"])
    sources = Sources(entry)
    if orders["local"]:
        seed_globals(0)
    module, bot, changed = _import_with_params(orders, sources)
    if orders["local"]:
        seed_globals(0)
    set_up(bot)

    loaded = sources.describe(module, bot)
    loaded.changed_params = json.dumps(changed)
    loaded.handles_start = handles_start(bot)
    loaded.handles_end = overrides(bot, "on_end")
    warnings = [f"{name}: {warning}" for warning in shadowed_files(bot, loaded.source)]
    warnings += [
        f"{name}: it imports {source.path}, which is outside its folder, and so is neither "
        "part of its version nor packed with it"
        for source in loaded.sources
        if entry.root and not Path(source.path).is_relative_to(entry.root)
    ]
    channel.send(FromBot(ready=Ready(python=loaded, warnings=warnings)))
    if not entry.root:
        # It holds no reference to the bot, whose objects must be finalised at exit.
        sources.on_import = partial(_warn_of_late_import, name, loaded, channel)
    return bot


def _import_with_params(
    orders: dict[str, Any], sources: Sources
) -> tuple[ModuleType, type[AnyBot], dict[str, Any]]:
    """Return the bot's module, its class, and the parameters that differ from its defaults."""
    name, entry, game = orders["name"], Entry(**orders["entry"]), games.get(orders["game"])
    module, bot = importing.load_class(
        name, entry, game, lambda: sources.import_bot(name, orders["caller_path"])
    )
    for params in orders["defaults"], orders["params"]:
        changed = changed_params(name, params, class_defaults(bot))
        for key, value in changed.items():
            setattr(bot, key, value)
    return module, bot, changed


def _warn_of_late_import(name: str, loaded: PythonBot, channel: Channel, path: str) -> None:
    listed, matched, _ = expand_declared(Path(loaded.source).parent, loaded.files)
    if Path(path) not in (*listed, *matched):
        channel.send_warning(
            f"{name}: it imported {path} after setup, too late to count towards its version. "
            "Import it at the top of the file, or list it in files"
        )


def _prepare_process(channel: Channel) -> None:
    def terminate(*_: object) -> NoReturn:
        raise _Terminated

    # No collection, not even the one at exit, need look at what was imported before the bot.
    gc.freeze()
    atexit.register(_flush_open_files)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, terminate)
    for stream in sys.stdout, sys.stderr:
        # What a bot printed before it was killed is the best clue to why.
        with suppress(AttributeError):
            stream.reconfigure(line_buffering=True, errors="replace")  # type: ignore[union-attr]
    if sys.platform == "win32":
        signal.signal(signal.SIGBREAK, terminate)
        return

    def after_fork() -> None:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        channel.detach()

    os.register_at_fork(after_in_child=after_fork)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT, signal.SIGTERM})
    threading.Thread(target=_end_with_parent, args=(channel.write_fd,), daemon=True).start()


def _flush_open_files() -> None:
    """Python can lose what a file buffers if, as a bot's globals are, it is in a cycle at exit."""
    for item in gc.get_objects():
        if type(item) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            with suppress(OSError, ValueError):
                item.flush()


def _end_with_parent(write_fd: int) -> None:
    """End a busy bot, and its children, if the parent is killed and so cannot."""
    watch = select.poll()
    watch.register(write_fd, 0)
    watch.poll()
    leads_group = os.getpgrp() == os.getpid()
    for number in signal.SIGTERM, signal.SIGKILL:
        (os.killpg if leads_group else os.kill)(os.getpid(), number)
        time.sleep(5)


def _bots_frames(interrupt: KeyboardInterrupt) -> str:
    ours = (f"{Path(__file__).parents[1]}{os.sep}", "<frozen")
    frames = traceback.extract_tb(interrupt.__traceback__)
    return "".join(traceback.format_list([f for f in frames if not f.filename.startswith(ours)]))


def _import_for_pool(orders: dict[str, Any]) -> None:
    """In a process that the bot spawned: import it, unless Python alone would get the same."""
    entry = Entry(**orders["entry"])
    is_renamed = entry.file and importing.module_name(entry)[0].startswith("_sixgun_bot_")
    if is_renamed or orders["defaults"] or orders["params"]:
        _import_with_params(orders, Sources(entry))


if __name__ == "__main__":
    os.environ[_ORDERS] = sys.argv.pop()
    main(json.loads(os.environ[_ORDERS]))
elif __name__ == "__mp_main__":
    _import_for_pool(json.loads(os.environ[_ORDERS]))
