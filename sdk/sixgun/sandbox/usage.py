"""Measures and signals the processes of one sandbox, through that sandbox's own /proc."""

import os
import signal
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_MEMORY_FIELDS = (b"RssAnon:", b"RssShmem:", b"VmSwap:", b"VmPTE:")


@dataclass(slots=True)
class Usage:
    memory_bytes: int = 0
    threads: int = 0
    cpu_seconds: float = 0.0


def measure(proc: Path) -> Usage:
    """Add up a sandbox's processes. Mapped files are not counted: the kernel can drop them."""
    usage = Usage()
    for process in _processes(proc):
        with suppress(OSError, IndexError):  # It has just exited.
            # The command's name comes before the last bracket, and may hold anything.
            fields = (process / "stat").read_bytes().rpartition(b")")[2].split()
            # Its own user and system time, and those of the children that it has waited for.
            usage.cpu_seconds += sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
            if process.name != "1":  # That is bubblewrap's.
                usage.threads += int(fields[17])
                usage.memory_bytes += _memory_bytes(process)
    return usage


def _memory_bytes(process: Path) -> int:
    # Threads share their memory, but one that has exited shows none, even the first.
    for thread in (process / "task").iterdir():
        lines = (thread / "status").read_bytes().split(b"\n")
        if sizes := [int(line.split()[1]) for line in lines if line.startswith(_MEMORY_FIELDS)]:
            return sum(sizes) << 10
    return 0


def signal_all(proc: Path, number: signal.Signals) -> None:
    for process in _processes(proc):
        if process.name != "1":
            with suppress(OSError):
                fd = os.open(process, os.O_DIRECTORY)
                try:
                    signal.pidfd_send_signal(fd, number)
                finally:
                    os.close(fd)


def _processes(proc: Path) -> Iterator[Path]:
    return (entry for entry in proc.iterdir() if entry.name.isdigit())
