"""A bot's process, as the side that started it sees it: all its I/O, through the pipe checker."""

import json
import math
import os
import signal
import subprocess
import sys
import time
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from weakref import WeakSet

from sixgun.errors import BadBot, SixgunError
from sixgun.games import AnyGame
from sixgun.runtime import pipes, protocol
from sixgun.runtime.checker import BotFailed as BotFailed
from sixgun.runtime.checker import Cause, PipeChecker
from sixgun.runtime.contents import Contents, file_bot_contents, folder_contents
from sixgun.runtime.importing import ADDED_TO_PATH
from sixgun.runtime.launch import Command, Stream, Wrap, launch, signal_group
from sixgun.runtime.project import Project
from sixgun.v1.pipe_pb2 import FromBot, Ready, Setup, ToBot

GRACE_S = 5.0
"""How long a bot has to exit after its input closes, and again after SIGTERM."""
CHECK_EVERY_S = 0.1
"""A bot's children can hold its output open after it exits, so the process is checked too."""
FIXED_VARIABLES = {"PYTHONHASHSEED": "0"}
"""Every bot has these wherever it runs, so that one seed gives one result."""

_ANCESTORS = "_SIXGUN_BOTS_ABOVE"
_MAX_UNSENT_BYTES = 64 << 20
_started: "WeakSet[BotProcess]" = WeakSet()


class BotProcess:
    """Starts a bot that is already built, and sends it Setup.

    With `local`, a Python bot seeds the global generators as it loads, and stops `act` itself when
    its time runs out. With `interactive` it shares our standard input, for a debugger.
    `output` takes what the bot prints, in place of our own standard output and error.
    """

    python = sys.executable

    def __init__(
        self,
        project: Project,
        game: AnyGame,
        *,
        concurrency: int = 1,
        local: bool = False,
        interactive: bool = False,
        wrap: Wrap | None = None,
        output: Stream = None,
    ) -> None:
        if project.untrusted and wrap is None:
            raise BadBot(f"{project.name} is someone else's code, and runs only in the sandbox")
        self.project, self.game, self.local = project, game, local
        self.interactive = interactive and not project.is_program
        self.is_disowned = self._closed = False
        self._is_json = (
            project.is_program and project.toml is not None and project.toml.format == "json"
        )
        self.ids_suffice = self._is_json or not project.is_program
        """Whether `hold_turn` needs only the ids of the legal moves, and not the actions too."""
        self.checker = PipeChecker(project.name, game, project.is_program, self._is_json)
        self._held = b""
        self._suspended_s = 0.0

        setup = Setup(game=game.name, concurrency=concurrency)
        setup.params.SetInParent()
        if project.is_program:
            setup.params.update({**project.defaults, **project.program_params()})
            setup.simulator[:] = self.python, "-P", "-m", "sixgun.simulator", game.name
        their_input, our_output = os.pipe()
        our_input, their_output = os.pipe()
        self.pipes = pipes.open_pipes(our_input, our_output)
        try:
            stdin: Stream = None if interactive else subprocess.DEVNULL
            stdout, env = output, os.environ | FIXED_VARIABLES
            if project.toml and project.is_program:
                command = Command(project.toml.run, project.folder, env)
                stdin, stdout = their_input, their_output
            else:
                command = self._python_command(env, (their_input, their_output))
            command = wrap(command) if wrap else command
            self._popen = launch(project.name, command, stdin, stdout, output)
        except BaseException:
            self.pipes.close()
            raise
        finally:
            os.close(their_input)
            os.close(their_output)
        _started.add(self)
        self.send(ToBot(setup=setup))

    @property
    def pid(self) -> int:
        return self._popen.pid

    @property
    def ready(self) -> Ready | None:
        return self.checker.ready

    @property
    def is_running(self) -> bool:
        return self.checker.failure is None and not self._closed and self._popen.poll() is None

    def own_time(self) -> float:
        """Return seconds on a clock that stops while the bot is known to have had no chance."""
        return time.perf_counter() - self._suspended_s

    def send(self, message: ToBot) -> None:
        self.hold(message)
        self.flush()

    def hold(self, message: ToBot) -> None:
        """Encode a message, and keep it until `flush`."""
        self.checker.sent(message)
        if self._is_json:
            self._held += protocol.json_line(message, self.game)
        elif self.ids_suffice:
            self._held += protocol.delimited(message.SerializeToString())
        else:
            self._held += protocol.with_actions(message, self.game)

    def hold_turn(self, data: bytes, match_id: str, turn_id: int, moves: Sequence[int]) -> None:
        """Do as `hold` for a turn that is already serialised, and follows its length."""
        self.checker.asked(match_id, turn_id, moves)
        if self._is_json:
            (frame,) = protocol.Frames(len(data)).feed(data)
            data = protocol.json_line(ToBot.FromString(frame), self.game)
        self._held += data

    def flush(self) -> None:
        data, self._held = self._held, b""
        if len(self.pipes.unsent) > _MAX_UNSENT_BYTES:
            self.checker.fail("unread input", "it has stopped reading its input", Cause.PROTOCOL)
        elif not self._closed:
            self.pipes.write(data)

    def receive(self, timeout: float = math.inf) -> FromBot | None:
        """Return the next checked message, or None after `timeout` seconds of the bot's own time.

        It also returns None when the bot becomes ready. Raises BotFailed.
        """
        checker, ready, deadline = self.checker, self.checker.ready, self.own_time() + timeout
        while not checker.inbox:
            if self.is_disowned:
                raise SixgunError("this match began before the process forked: call reset()")
            if checker.failure:
                raise checker.failure
            if timeout < 0 or checker.ready is not ready:
                return None
            self._read(timeout if timeout < CHECK_EVERY_S else CHECK_EVERY_S)
            if not checker.inbox:
                timeout = deadline - self.own_time() if timeout else -1
        return checker.inbox.popleft()

    def _read(self, seconds: float) -> bytes | None:
        began = time.perf_counter()
        data = self.pipes.read(seconds)
        if data is None and (waited := time.perf_counter() - began) > 10 * CHECK_EVERY_S:
            self._suspended_s += waited  # We were suspended, and perhaps the bot with us.
        if data is None and self._popen.poll() is not None:
            data = self.pipes.read(0) or b""
        if data:
            self.checker.feed(data)
        elif data is not None:
            with suppress(subprocess.TimeoutExpired):
                self._popen.wait(1)  # It closes its descriptors a moment before it has a status.
            self._ended(self._popen.returncode)
        return data

    def _ended(self, status: int | None) -> None:
        self.checker.output_ended(status)

    def wait_ready(self, timeout: float | None = None) -> Ready:
        """Wait until the bot has loaded. Raises LoadFailed if it cannot, or takes too long."""
        began = self.own_time()
        try:
            while (ready := self.poll_ready(began, timeout, CHECK_EVERY_S)) is None:
                pass
        except KeyboardInterrupt as interrupt:
            self.note_stack(interrupt)
            raise
        return ready

    def poll_ready(self, began: float, timeout: float | None, seconds: float) -> Ready | None:
        """Do one step of `wait_ready`."""
        checker = self.checker
        if not (checker.ready or checker.failure):
            with suppress(BotFailed):
                if message := self.receive(seconds):
                    checker.inbox.appendleft(message)
        if checker.ready:
            return checker.ready
        if checker.failure:
            self.pass_on_interrupt(checker.failure)
            raise checker.load_failure(checker.failure)
        if timeout is not None and self.own_time() - began > timeout:
            raise checker.load_failure(checker.silence(timeout))
        return None

    def pass_on_interrupt(self, failure: BotFailed) -> None:
        """Stop the caller too if the user has quit the bot's debugger."""
        if self.interactive and self.local and failure.kind == protocol.INTERRUPTED:
            raise KeyboardInterrupt from None

    def note_stack(self, interrupt: KeyboardInterrupt) -> None:
        """Pass Ctrl-C on to an interactive bot, and note on the interrupt where it was stopped."""
        if self.interactive and sys.platform != "win32" and self.is_running:
            self._popen.send_signal(signal.SIGINT)
            while not self.checker.failure and self._read(3):
                pass
            if self.checker.failure:
                interrupt.add_note(self.checker.failure.message.partition("\n")[2])

    def contents(self) -> Contents:
        """Return what the bot consists of. It trusts the paths that a Python bot reported."""
        assert self.ready is not None
        if self.project.is_program:
            return folder_contents(self.project, self.project.program_params())
        loaded = self.ready.python
        if self.project.toml:
            return folder_contents(self.project, json.loads(loaded.changed_params), loaded)
        return file_bot_contents(loaded)

    def close(self, *, busy: bool = False) -> None:
        close_all([self], busy=busy)

    def close_input(self) -> None:
        self.pipes.close_input()

    def kill(self) -> None:
        """End the process and all that it started, at once."""
        if not self._closed:
            self._closed = True
            signal_group(self._popen, kill=True)
            self._popen.wait()
            self.pipes.close()
            self.checker.fail("closed", "its process was closed", Cause.STOPPED)

    def _python_command(self, env: dict[str, str], fds: tuple[int, int]) -> Command:
        project, handles = self.project, fds
        assert project.entry
        if sys.platform == "win32":
            import msvcrt

            handles = (msvcrt.get_osfhandle(fds[0]), msvcrt.get_osfhandle(fds[1]))
        callers = [str(Path(each).absolute()) for each in sys.path if each not in ADDED_TO_PATH]
        orders = {
            "name": project.name,
            "game": self.game.name,
            "entry": asdict(project.entry),
            "defaults": project.defaults,
            "params": project.params,
            # A folder stands alone. A file or module can import all that its caller could.
            "caller_path": [] if project.folder else callers,
            "pipes": handles,
            # A sandbox is ended by the kernel, and does not see us.
            "parent": os.getpid() if self.python == sys.executable else 0,
            "local": self.local,
            # A run of many matches reports each kind of crash once.
            "shows_crashes": self.interactive or not self.local,
        }
        # A bot whose file starts a match with itself would otherwise start processes without end.
        identity = f"{zlib.crc32(ascii((project.entry, project.params)).encode()):08x}"
        if identity in env.get(_ANCESTORS, "").split():
            raise BadBot(
                f"{project.name} starts a match with itself when it is run as a bot: "
                "put that call under `if __name__ == '__main__':`"
            )
        env[_ANCESTORS] = f"{env.get(_ANCESTORS, '')} {identity}"
        if self.local and not self.interactive:
            env["PYTHONBREAKPOINT"] = "0"
        argv = [self.python, "-P", "-m", "sixgun.runtime.child", json.dumps(orders)]
        return Command(argv, project.folder, env, fds)


def close_all(processes: Sequence[BotProcess], *, busy: bool = False) -> None:
    """End bots gently, and then their whole process groups.

    Each has its input closed, then gets SIGTERM, then SIGKILL. A bot that is `busy` would not
    notice its input, so it has only a moment before SIGTERM.
    """
    processes = [process for process in processes if not process._closed]
    try:
        for process in processes:
            process.close_input()
        _wait_for_exits(processes, 0.2 if busy else GRACE_S)
        for process in processes:
            signal_group(process._popen, kill=False)
        _wait_for_exits(processes, 2 if busy else GRACE_S)
    except KeyboardInterrupt:
        # A run can be stopped between two legs, while its bots are saving their work.
        _wait_for_exits(processes, GRACE_S)
        raise
    finally:
        for process in processes:
            process.kill()


def _wait_for_exits(processes: Sequence[BotProcess], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    for process in processes:
        while process._popen.poll() is None and time.monotonic() < deadline:
            # A bot that writes as it exits must not block on a full pipe.
            if process.pipes.read(0.005) == b"":
                time.sleep(0.002)


def _disown_all() -> None:
    """In a forked child: close our copies of the pipes, and leave the processes to the parent."""
    for process in _started:
        if not process._closed:
            process.pipes.unsent = b""
            process.pipes.close()
        process.is_disowned = process._closed = True
        process.checker.inbox.clear()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_disown_all)
