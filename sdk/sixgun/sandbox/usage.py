"""Measures and signals the processes of one sandbox, through that sandbox's own /proc."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

_MEMORY_FIELDS = (b"RssAnon:", b"RssShmem:", b"VmSwap:", b"VmPTE:")
_TICKS_PER_S = os.sysconf("SC_CLK_TCK")
_BUBBLEWRAP = "1"


@dataclass(slots=True)
class Usage:
    memory_bytes: int = 0
    threads: int = 0
    cpu_seconds: float = 0.0
    schedules: dict[str, tuple[float, float]] = field(default_factory=dict)
    """The seconds for which each thread has run, and has waited for a core."""
    is_runnable: bool = False
    """One of its threads is running, or waiting for a core."""
    is_stopped: bool = False
    """One of the bot's processes has been stopped by a signal."""
    is_frozen: bool = False
    """Bubblewrap's process is stopped, which nothing inside the sandbox can bring about."""


def measure(proc: Path) -> Usage:
    """Add up a sandbox's processes. Mapped files are not counted: the kernel can drop them."""
    usage = Usage()
    for pid in _pids(proc):
        with _unless_gone():
            fields = _stat(f"{proc}/{pid}")
            # Its own user and system time, and those of the children that it has waited for.
            usage.cpu_seconds += sum(map(int, fields[11:15])) / _TICKS_PER_S
            if pid == _BUBBLEWRAP:
                usage.is_frozen = fields[0] == b"T"
            else:
                usage.threads += int(fields[17])
                usage.is_stopped |= fields[0] == b"T"
                _add_threads(usage, f"{proc}/{pid}/task")
    return usage


def _add_threads(usage: Usage, tasks: str) -> None:
    memory_kb = 0
    for thread in os.listdir(tasks):  # noqa: PTH208
        with _unless_gone():
            # Threads share their memory, but one that has exited shows none, even the first.
            if not memory_kb:
                lines = _read(f"{tasks}/{thread}/status").split(b"\n")
                memory_kb = sum(int(it.split()[1]) for it in lines if it.startswith(_MEMORY_FIELDS))
            usage.is_runnable = usage.is_runnable or _stat(f"{tasks}/{thread}")[0] == b"R"
            times = _read(f"{tasks}/{thread}/schedstat").split()
            usage.schedules[thread] = int(times[0]) / 1e9, int(times[1]) / 1e9
    usage.memory_bytes += memory_kb << 10


def signal_all(proc: Path, number: signal.Signals) -> None:
    for pid in _pids(proc):
        if pid != _BUBBLEWRAP:
            with _unless_gone():
                fd = os.open(proc / pid, os.O_DIRECTORY)
                try:
                    signal.pidfd_send_signal(fd, number)
                finally:
                    os.close(fd)


def oom_kills() -> int:
    """Return how many processes this machine's kernel has ended for lack of memory."""
    with suppress(OSError, IndexError):
        return int(Path("/proc/vmstat").read_bytes().partition(b"\noom_kill ")[2].split()[0])
    return 0


@contextmanager
def _unless_gone() -> Iterator[None]:
    """Skip a process that has just exited. Our own lack of descriptors is still raised."""
    with suppress(FileNotFoundError, ProcessLookupError, PermissionError, IndexError):
        yield


def _stat(folder: str) -> list[bytes]:
    # The command's name comes before the last bracket, and may hold anything.
    return _read(f"{folder}/stat").rpartition(b")")[2].split()


def _read(path: str) -> bytes:
    fd = os.open(path, os.O_RDONLY)
    try:
        return os.read(fd, 1 << 14)
    finally:
        os.close(fd)


def _pids(proc: Path) -> list[str]:
    return [name for name in os.listdir(proc) if name.isdigit()]  # noqa: PTH208
