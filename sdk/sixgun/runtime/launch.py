"""Starts a command in a process group of its own, and ends the whole group."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from sixgun.errors import BadBot

Stream = int | IO[Any] | None


@dataclass(frozen=True)
class Command:
    argv: Sequence[str]
    cwd: Path | None
    env: Mapping[str, str]
    pass_fds: Sequence[int] = ()
    """Descriptors that the process must inherit, under the same numbers."""


Wrap = Callable[[Command], Command]
"""Turns a command into one that runs it, such as in a sandbox."""


def launch(
    bot: str, command: Command, stdin: Stream, stdout: Stream, stderr: Stream
) -> "subprocess.Popen[bytes]":
    program, *arguments = command.argv
    isolation: dict[str, Any]
    if sys.platform == "win32":
        import msvcrt

        handles = [msvcrt.get_osfhandle(fd) for fd in command.pass_fds]
        for handle in handles:
            os.set_handle_inheritable(handle, True)
        isolation = {
            "creationflags": subprocess.CREATE_NEW_PROCESS_GROUP,
            "startupinfo": subprocess.STARTUPINFO(lpAttributeList={"handle_list": handles}),
        }
        # Windows does not look for a relative program in the child's folder.
        beside = shutil.which(str((command.cwd or Path()) / program))
        program = beside or shutil.which(program) or program
    else:
        # In a session of its own, unlike a mere group, a debugger can still read the terminal.
        isolation = {"start_new_session": True, "pass_fds": command.pass_fds}
    try:
        return subprocess.Popen(
            [program, *arguments],
            cwd=command.cwd,
            env=command.env,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            **isolation,
        )
    except OSError as error:
        why = error.strerror
        if isinstance(error, FileNotFoundError):
            why = "there is no such program" + _hint(program, command.cwd)
        raise BadBot(f"{bot}: cannot run {program!r}: {why}") from None


def _hint(program: str, folder: Path | None) -> str:
    if " " in program:
        return '; give each word apart, as in ["node", "bot.js"]'
    if "/" in program:
        return ""
    if folder and (folder / program).is_file():
        return f'; for the file in its folder, write "./{program}"'
    return "; install it, or put it on PATH"


def signal_group(process: "subprocess.Popen[bytes]", *, kill: bool) -> None:
    """Ask a process and all that it started to end, or with `kill` force them to."""
    with suppress(OSError):
        if sys.platform != "win32":
            os.killpg(process.pid, signal.SIGKILL if kill else signal.SIGTERM)
        elif kill:
            words = ["taskkill", "/T", "/F", "/PID", str(process.pid)]
            subprocess.run(words, capture_output=True, check=False)
        else:
            process.send_signal(signal.CTRL_BREAK_EVENT)


def describe_exit(status: int) -> str:
    if status >= 0:
        return f"exit status {status}"
    return f"signal {-status}, {signal.strsignal(-status)}"
