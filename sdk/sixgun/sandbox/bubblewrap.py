"""One sandbox: the bubblewrap command that makes it, and its start and end."""

import errno
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from sixgun.errors import BadBot
from sixgun.runtime.archive import PACKAGES
from sixgun.runtime.launch import Command
from sixgun.sandbox import drop_root, machine, seccomp
from sixgun.sandbox.environment import PYTHON, SDK, Environment
from sixgun.sandbox.errors import SandboxUnavailable
from sixgun.sandbox.hints import hint_for
from sixgun.sandbox.limits import MB, describe_limit
from sixgun.sandbox.monitor import MARKER, Monitor
from sixgun.sandbox.requirements import find_bubblewrap
from sixgun.v1.worker_service_pb2 import SandboxLimits, SandboxOutcome

BOT_FOLDER = Path("/bot")
SOURCE_FOLDER = Path("/source")
"""In a build, the bot's files are here, and BOT_FOLDER starts empty and writable."""

_MAX_DETAIL_CHARACTERS = 4_000
_ISOLATION = (
    *("--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"),
    *("--die-with-parent", "--new-session", "--clearenv", "--hostname", machine.HOST_NAME),
    *("--uid", str(machine.USER_ID), "--gid", str(machine.USER_ID), "--proc", "/proc"),
)
_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")
_LINKS = {
    "/dev/shm": "/tmp",
    "/var/tmp": "/tmp",
    "/dev/fd": "/proc/self/fd",
    "/dev/stdin": "/proc/self/fd/0",
    "/dev/stdout": "/proc/self/fd/1",
    "/dev/stderr": "/proc/self/fd/2",
}


class Sandbox:
    """Runs one command. Launch `wrap(command)` inside `starting()`, and `close` it at the end.

    The sandbox dies with the thread that launched it, so that thread must outlive it.
    With `only`, it shows just those entries of the folder.
    """

    def __init__(
        self,
        environment: Environment,
        limits: SandboxLimits,
        folder: Path | None,
        *,
        building: bool = False,
        only: Sequence[str] | None = None,
    ) -> None:
        self.monitor = Monitor(limits)
        self._environment = environment
        self._mounts = dict(environment.mounts)
        if folder is not None and only is not None:
            self._mounts |= {BOT_FOLDER / name: (folder / name).resolve() for name in only}
        elif folder is not None:
            self._mounts[SOURCE_FOLDER if building else BOT_FOLDER] = folder.resolve()
        # A megabyte of slack lets the monitor see that the limit was passed.
        self._writable = {"/tmp": (limits.tmp_mb + 1) * MB}
        if building:
            self._writable[str(BOT_FOLDER)] = (limits.memory_mb + 1) * MB
        self._resources = ExitStack()
        self._control_fds: dict[str, int] = {}
        self._file_fds: dict[str, int] = {}
        self._variables = environment.variables | machine.variables(limits.memory_mb)
        # What a bot's requirements.txt asks for comes before the runtime's version of it.
        path = self._variables["PYTHONPATH"]
        self._variables["PYTHONPATH"] = path.replace(str(SDK), f"{SDK}:{BOT_FOLDER / PACKAGES}", 1)

    @contextmanager
    def starting(self) -> Iterator[int]:
        """Yield the descriptor for the command's output. It runs only once it is monitored."""
        try:
            with ExitStack() as theirs:
                ours = self._resources
                output, their_output = _pipe(ours, theirs)
                info, their_info = _pipe(ours, theirs)
                their_gate, gate = _pipe(theirs, ours)
                files = machine.files(self.monitor.limits.memory_mb)
                self._file_fds = {path: _file(theirs, it.encode()) for path, it in files.items()}
                self._control_fds = {
                    "--info-fd": their_info,
                    "--block-fd": their_gate,
                    "--seccomp": _file(theirs, seccomp.program()),
                }
                if os.geteuid() == 0:
                    # Otherwise the bot could not open it again as /dev/stderr.
                    os.fchown(their_output, drop_root.NOBODY, drop_root.NOBODY)
                with self.monitor.core.inherited():
                    yield their_output
            self.monitor.attach(info, output, list(self._writable))
            os.write(gate, b"go")
        except BaseException as error:
            self.close()
            # Only bubblewrap has been launched, so just an overlong command can be the bot's doing.
            cause = error.__context__ if isinstance(error, BadBot) else error
            if isinstance(cause, OSError) and cause.errno != errno.E2BIG:
                raise SandboxUnavailable(f"the sandbox does not start: {cause}") from None
            raise

    def wrap(self, command: Command) -> Command:
        """Return the command that runs this one, whose paths are those inside the sandbox."""
        argv = [find_bubblewrap(), *_ISOLATION]
        sources = [str(source) for source in self._mounts.values() if source is not None]
        if os.geteuid() == 0:
            script = [sys.executable, "-I", "-S", drop_root.__file__]
            argv = [*script, str(len(sources)), *sources, *argv]
            sources = [drop_root.staged_path(index) for index in range(len(sources))]
        for option, fd in self._control_fds.items():
            argv += [option, str(fd)]
        argv += self._file_system(sources)
        for name, value in self._variables.items():
            argv += ["--setenv", name, value]
        program, *arguments = command.argv
        argv += ["--chdir", str(command.cwd or "/tmp"), "--"]
        argv += [PYTHON if program == sys.executable else program, *arguments]
        # The bot can read bubblewrap's own environment, so that is empty too.
        fds = [*command.pass_fds, *self._control_fds.values(), *self._file_fds.values()]
        return Command(argv, Path("/"), {}, fds)

    def _file_system(self, sources: Sequence[str]) -> list[str]:
        argv = ["--dir", MARKER]
        for path, size in self._writable.items():
            argv += ["--size", str(size), "--tmpfs", path]
        for device in _DEVICES:
            argv += ["--dev-bind", device, device]
        for path, fd in self._file_fds.items():
            kind = "--ro-bind-data" if path.startswith("/proc/") else "--file"
            argv += ["--perms", "0444", kind, str(fd), path]
        shown = [target for target, source in self._mounts.items() if source is not None]
        source_of = dict(zip(shown, sources, strict=True))
        # Sorting puts a folder before what is mounted inside it.
        for target in sorted(self._mounts):
            argv += ["--ro-bind", source_of[target]] if target in source_of else ["--tmpfs"]
            argv.append(str(target))
        for path, destination in (_LINKS | self._environment.links).items():
            argv += ["--symlink", destination, path]
        for path in (*(str(target) for target in self._mounts if target not in source_of), "/"):
            argv += ["--remount-ro", path]
        return argv

    def outcome(self, status: "SandboxOutcome.Status.ValueType", detail: str) -> SandboxOutcome:
        """End the sandbox's processes, and say how it went. A passed limit replaces `detail`."""
        monitor = self.monitor
        monitor.finish()
        printed = monitor.output.text()
        if monitor.failure is not None:
            status = SandboxOutcome.STATUS_WORKER_FAILED
            detail = f"the sandbox could not be monitored: {monitor.failure}"
        elif monitor.limit_passed:
            detail = describe_limit(monitor.limit_passed, monitor.limits)
        elif detail and (hint := hint_for(f"{clipped(detail)}\n{printed[-4000:]}")):
            detail = f"{detail}\n{hint}"
        return SandboxOutcome(
            status=status,
            limit=monitor.limit_passed,
            detail=clipped(detail),
            stderr=printed,
            peak_memory_bytes=monitor.peak_memory_bytes,
            cpu_ms=round(1000 * monitor.cpu_seconds),
        )

    def close(self) -> None:
        self.monitor.close()
        self._resources.close()


def clipped(detail: str) -> str:
    """Fit a text to an outcome's `detail`. Both ends stay: a traceback's cause comes last."""
    half = _MAX_DETAIL_CHARACTERS // 2 - 4
    if len(detail) > _MAX_DETAIL_CHARACTERS:
        detail = f"{detail[:half]}\n[...]\n{detail[-half:]}"
    return detail.encode(errors="replace").decode().replace("\0", "?")


def _file(owner: ExitStack, data: bytes) -> int:
    fd = os.memfd_create("sandbox")
    owner.callback(os.close, fd)
    os.pwrite(fd, data, 0)
    return fd


def _pipe(reader: ExitStack, writer: ExitStack) -> tuple[int, int]:
    """Open a pipe, and have each of its ends closed by the stack that owns it."""
    read_fd, write_fd = os.pipe()
    reader.callback(os.close, read_fd)
    writer.callback(os.close, write_fd)
    return read_fd, write_fd
