"""A bot's process, as the side that started it sees it."""

import json
import math
import os
import signal
import subprocess
import sys
import time
import zlib
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from sixgun.errors import BadBot
from sixgun.games import AnyGame
from sixgun.runtime import pipes, protocol
from sixgun.runtime.contents import Contents, file_bot_contents, folder_contents
from sixgun.runtime.in_process import ADDED_TO_PATH
from sixgun.runtime.launch import Command, Stream, Wrap, describe_exit, launch, signal_group
from sixgun.runtime.project import Project
from sixgun.v1.pipe_pb2 import FromBot, Ready, Setup, ToBot

__all__ = ["BotFailed", "BotProcess", "Command", "Wrap", "close_all"]

GRACE_S = 5.0
"""How long a bot has to exit after its input closes, and again after SIGTERM."""
CHECK_EVERY_S = 0.1
"""A bot's children can hold its output open after it exits, so the process is checked too."""

_ANCESTORS = "_SIXGUN_BOTS_ABOVE"
_MAX_UNSENT_BYTES = 64 << 20
_MAX_MESSAGES_BEFORE_READY = 1000


class BotFailed(Exception):
    """The process is of no more use: it exited, or broke the protocol."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind
        self.message = message


class BotProcess:
    """Starts a bot that is already built, and sends it Setup.

    With `local`, a Python bot seeds the global generators before `setup`, stops `act` when its
    time runs out, and reports when `on_start` and `on_end` return. With `interactive` it also
    shares our standard input, for a debugger.
    `stdout` is only for what a Python bot prints.
    """

    def __init__(
        self,
        project: Project,
        game: AnyGame,
        *,
        concurrency: int = 1,
        local: bool = False,
        interactive: bool = False,
        wrap: Wrap | None = None,
        stdout: Stream = None,
        stderr: Stream = None,
    ) -> None:
        self.project = project
        self.ready: Ready | None = None
        self.bytes_read = 0
        toml = project.toml
        self._is_json = project.is_program and toml is not None and toml.format == "json"
        self.ids_suffice = self._is_json or not project.is_program
        """Whether a turn needs only the ids of its legal moves, and not the actions too."""
        self._reader = protocol.JsonReader() if self._is_json else protocol.ProtobufReader()
        self._inbox: deque[FromBot] = deque()
        self._failure: BotFailed | None = None
        self._early_warnings: dict[str, str] = {}
        self._early_messages = 0
        self._closed = False
        self._interactive = interactive and not project.is_program

        setup = Setup(game=game.name, concurrency=concurrency)
        setup.params.SetInParent()
        if project.is_program:
            setup.params.update({**project.defaults, **project.program_params()})
        their_input, our_output = os.pipe()
        our_input, their_output = os.pipe()
        self.pipes = pipes.open_pipes(our_input, our_output)
        try:
            stdin: Stream = None if interactive else subprocess.DEVNULL
            if project.toml and project.is_program:
                command = Command(project.toml.run, project.folder, dict(os.environ))
                stdin, stdout = their_input, their_output
            else:
                fds = their_input, their_output
                command = _python_command(project, game, fds, local, interactive)
            command = wrap(command) if wrap else command
            self._popen = launch(project.name, command, stdin, stdout, stderr)
        except BaseException:
            self.pipes.close()
            raise
        finally:
            os.close(their_input)
            os.close(their_output)
        self.send(ToBot(setup=setup))

    @property
    def pid(self) -> int:
        return self._popen.pid

    @property
    def is_running(self) -> bool:
        return self._failure is None and not self._closed and self._popen.poll() is None

    @property
    def has_messages(self) -> bool:
        return bool(self._inbox)

    def send(self, message: ToBot) -> None:
        if self._is_json:
            self.write(protocol.json_line(message))
        else:
            self.write(protocol.delimited(message.SerializeToString()))

    def send_raw(self, message: bytes) -> None:
        """Send a serialised ToBot, or a serialised ServerMessage of a kind that ToBot has."""
        self.send_delimited(protocol.delimited(message))

    def send_delimited(self, messages: bytes) -> None:
        """Send serialised messages, each of which follows its length."""
        self.write(self.encode(messages))

    def encode(self, messages: bytes) -> bytes:
        """Put length-delimited messages into this bot's format, for `write`."""
        if not self._is_json:
            return messages
        frames = protocol.Frames(len(messages)).feed(messages)
        return b"".join(protocol.json_line(ToBot.FromString(frame)) for frame in frames)

    def write(self, data: bytes) -> None:
        if len(self.pipes.unsent) <= _MAX_UNSENT_BYTES:
            self.pipes.write(data)
        elif self._failure is None:
            self._failure = BotFailed("unread input", "it has stopped reading its input")

    def receive(self, timeout: float | None = None) -> FromBot | None:
        """Return the next message, or None after `timeout` seconds. Raises BotFailed."""
        inbox = self._inbox
        left = math.inf if timeout is None else timeout
        while not inbox:
            if self._failure:
                raise self._failure
            began = time.monotonic()
            self._read(left if left < CHECK_EVERY_S else CHECK_EVERY_S)
            if not inbox and not self._failure:
                # A longer gap means that we were suspended, and perhaps the bot with us.
                left -= min(time.monotonic() - began, 10 * CHECK_EVERY_S)
                if left <= 0:
                    return None
        return inbox.popleft()

    def _read(self, seconds: float) -> None:
        data = self.pipes.read(seconds)
        if data is None and self._popen.poll() is not None:
            data = self.pipes.read(0) or b""
        if data:
            self.bytes_read += len(data)
            try:
                self._inbox += self._reader.feed(data)
            except protocol.ProtocolError as error:
                self._failure = BotFailed("unreadable output", str(error))
        elif data is not None:
            self._failure = self._ending()

    def _ending(self) -> BotFailed:
        try:
            # A process closes its descriptors a moment before its status can be read.
            how = describe_exit(self._popen.wait(1))
        except subprocess.TimeoutExpired:
            return BotFailed("closed output", "it closed its output")
        return BotFailed(f"crash with {how}", f"it ended its process ({how})")

    def silence(self, seconds: float, awaited: str = "answer") -> str:
        """Say that the bot has not written what was awaited, with the likely cause."""
        message = f"it gave no {awaited} in {seconds:g} s"
        if not self.project.is_program:
            return message
        if self._is_json and self._reader.pending:
            start = self._reader.pending[:80].decode(errors="replace")
            return f"{message}: it wrote {start!r} with no newline after it"
        return f"{message}: does it flush standard output after each message?"

    def wait_ready(self, timeout: float | None = None) -> Ready:
        """Wait until the bot has loaded. Raises BadBot if it cannot, or takes too long."""
        deadline = None if timeout is None else time.monotonic() + timeout
        while (ready := self.poll_ready(CHECK_EVERY_S)) is None:
            if timeout is not None and deadline is not None and time.monotonic() > deadline:
                raise self.not_ready(timeout)
        return ready

    def not_ready(self, seconds: float) -> BadBot:
        awaited = '{"ready": {}}' if self.project.is_program else "sign of finishing its loading"
        return BadBot(f"{self.project.name}: {self.silence(seconds, awaited)}")

    def poll_ready(self, timeout: float) -> Ready | None:
        """Do one step of `wait_ready`."""
        name = self.project.name
        try:
            while self.ready is None and (message := self.receive(timeout)) is not None:
                self._early_messages += 1
                if message.HasField("ready"):
                    self.ready = message.ready
                    self.ready.warnings.extend(self._early_warnings.values())
                elif message.fault.kind == protocol.INTERRUPTED and self._interactive:
                    raise KeyboardInterrupt
                elif message.fault.kind == protocol.LOAD_FAILURE and not self.project.is_program:
                    raise BadBot(message.fault.message)
                elif text := message.fault.message or message.warning:
                    if message.fault.kind == protocol.BAD_MESSAGE:
                        raise BadBot(f"{name}: {text}")
                    self._early_warnings.setdefault(message.fault.kind, f"{name}: {text}")
                if self._early_messages > _MAX_MESSAGES_BEFORE_READY:
                    first = next(iter(self._early_warnings.values()), name)
                    raise BadBot(f"{first}. It wrote over 1,000 lines and was never ready")
        except BotFailed as failure:
            how = failure.kind.removeprefix("crash with ")
            if how != failure.kind:
                raise BadBot(f"{name} ended its process as it loaded ({how})") from None
            raise BadBot(f"{name}: {failure.message}") from None
        return self.ready

    def contents(self) -> Contents:
        """Return what the bot consists of. It trusts the paths that a Python bot reported."""
        assert self.ready is not None
        if self.project.is_program:
            return folder_contents(self.project, self.project.program_params())
        loaded = self.ready.python
        if self.project.toml:
            return folder_contents(self.project, json.loads(loaded.changed_params), loaded)
        return file_bot_contents(loaded)

    def interrupt(self) -> str:
        """Pass Ctrl-C on to a Python bot, and return the stack that it was stopped in."""
        if self.project.is_program or sys.platform == "win32" or not self.is_running:
            return ""
        self._popen.send_signal(signal.SIGINT)
        with suppress(BotFailed):
            while (message := self.receive(1)) is not None:
                if message.fault.kind == protocol.INTERRUPTED:
                    return message.fault.message
        return ""

    def close(self, *, busy: bool = False) -> None:
        close_all([self], busy=busy)

    def disown(self) -> None:
        """In a forked child: close our copies of the pipes, and leave the process alone."""
        if not self._closed:
            self._closed = True
            self.pipes.unsent = b""
            self.pipes.close()

    def kill(self) -> None:
        """End the process and all that it started, at once."""
        if not self._closed:
            self._closed = True
            signal_group(self._popen, kill=True)
            self._popen.wait()
            self.pipes.close()
            self._failure = self._failure or BotFailed("closed", "its process was closed")


def close_all(processes: Sequence[BotProcess], *, busy: bool = False) -> None:
    """End bots gently, and then their whole process groups.

    Each has its input closed, then gets SIGTERM, then SIGKILL. A bot that is `busy` would not
    notice its input, so it has only a moment before SIGTERM.
    """
    processes = [process for process in processes if not process._closed]
    try:
        for process in processes:
            process.pipes.close_input()
        _wait_for_exits(processes, 0.2 if busy else GRACE_S)
        for process in processes:
            signal_group(process._popen, kill=False)
        _wait_for_exits(processes, 2 if busy else GRACE_S)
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


def _python_command(
    project: Project, game: AnyGame, fds: tuple[int, int], local: bool, interactive: bool
) -> Command:
    assert project.entry
    handles = fds
    if sys.platform == "win32":
        import msvcrt

        handles = (msvcrt.get_osfhandle(fds[0]), msvcrt.get_osfhandle(fds[1]))
    orders = {
        "name": project.name,
        "game": game.name,
        "entry": asdict(project.entry),
        "defaults": project.defaults,
        "params": project.params,
        # A folder stands alone. A file or module can import all that its caller could.
        "caller_path": [] if project.folder else caller_path(),
        "pipes": handles,
        "local": local,
        # A run of many matches reports each kind of crash once.
        "shows_crashes": interactive or not local,
    }
    env = dict(os.environ)
    # A bot whose file starts a match with itself would otherwise start processes without end.
    identity = f"{zlib.crc32(ascii((project.entry, project.params)).encode()):08x}"
    if identity in env.get(_ANCESTORS, "").split():
        raise BadBot(
            f"{project.name} starts a match with itself when it is run as a bot: "
            "put that call under `if __name__ == '__main__':`"
        )
    env[_ANCESTORS] = f"{env.get(_ANCESTORS, '')} {identity}"
    if local:
        env.setdefault("PYTHONHASHSEED", "0")
        if not interactive:
            env["PYTHONBREAKPOINT"] = "0"
    argv = [sys.executable, "-P", "-m", "sixgun.runtime.child", json.dumps(orders)]
    return Command(argv, project.folder, env, fds)


def caller_path() -> list[str]:
    """Return `sys.path` without the folders that were added for bots in this process."""
    return [str(Path(folder).absolute()) for folder in sys.path if folder not in ADDED_TO_PATH]
