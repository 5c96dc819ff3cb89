"""Runs a command to its end in a sandbox: a bot's build, or the check that sandboxes work."""

import json
import os
import platform
import shlex
import shutil
import signal
import stat
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from sixgun.runtime.archive import MAX_BYTES, MAX_FILES
from sixgun.runtime.launch import Command, describe_exit, launch
from sixgun.sandbox.bubblewrap import BOT_FOLDER, SOURCE_FOLDER, Sandbox, clipped
from sixgun.sandbox.environment import Environment, fingerprint
from sixgun.sandbox.errors import BuildFailed, BuildKilled, SandboxUnavailable
from sixgun.sandbox.limits import DEFAULT_LIMITS, MB, for_build
from sixgun.sandbox.wheels import platform_tags
from sixgun.v1.worker_service_pb2 import SandboxLimits, SandboxOutcome, SandboxRuntime

MAX_BUILT_BYTES = 2 * MAX_BYTES
MAX_BUILT_FILES = 2 * MAX_FILES

_ENDED_FROM_OUTSIDE = (-signal.SIGKILL, -signal.SIGTERM, 128 + signal.SIGKILL)
_DESCRIBE = """
import json, platform, re, shutil, subprocess
from importlib import metadata

programs = {"python": platform.python_version()}
names = "node gcc g++ clang++ make cmake java rustc cargo go dotnet".split()
for name in filter(shutil.which, names):
    words = [name, "version" if name == "go" else "--version"]
    said = subprocess.run(words, capture_output=True, text=True, errors="replace").stdout
    if version := re.search(r"\\d+(\\.\\d+)+|(?<= )\\d+\\b", said):
        programs[name] = version[0]
if "java" in programs and shutil.which("javac"):  # It is slow to start.
    programs["javac"] = programs["java"]
packages = {each.name: each.version for each in reversed(list(metadata.distributions()))}
import sixgun.v1.pipe_pb2
print(json.dumps({"machine": platform.machine(), "programs": programs, "packages": packages}))
"""


def describe_runtime(environment: Environment) -> SandboxRuntime:
    """Ask a sandbox what it offers. Raises SandboxUnavailable if this machine cannot make one."""
    with closing(Sandbox(environment, DEFAULT_LIMITS, None)) as sandbox:
        failure = _ending(_run(sandbox, [sys.executable, "-W", "ignore", "-c", _DESCRIBE]))
        outcome = sandbox.outcome(SandboxOutcome.STATUS_OK, failure)
    last_line = outcome.stderr.strip().rpartition("\n")[2]
    if outcome.detail:
        raise SandboxUnavailable(
            f"Python does not run in the sandbox: {last_line or outcome.detail}"
        )
    runtime = SandboxRuntime(**json.loads(last_line), fingerprint=fingerprint(environment))
    runtime.wheel_platforms.extend(platform_tags(runtime.machine, platform.libc_ver()[1]))
    return runtime


def build(
    environment: Environment,
    limits: SandboxLimits,
    argv: Sequence[str],
    source: Path,
    built: Path,
    cancelled: threading.Event | None = None,
) -> None:
    """Build a copy of `source` in memory, and save the result as the new folder `built`.

    So the build itself never writes to this machine's disk. Raises BuildFailed for what the bot
    did, and SandboxUnavailable or OSError for this machine's trouble.
    """
    script = f'cp -R --preserve=timestamps {SOURCE_FOLDER}/. . && exec "$@"'
    with closing(Sandbox(environment, for_build(limits), source, building=True)) as sandbox:
        status = _run(sandbox, ["sh", "-c", script, "build", *argv], BOT_FOLDER, cancelled)
        failure = _ending(status)
        outcome = sandbox.outcome(
            SandboxOutcome.STATUS_BUILD_FAILED, failure and f"{shlex.join(argv)} {failure}"
        )
        if outcome.status == SandboxOutcome.STATUS_WORKER_FAILED:
            raise SandboxUnavailable(outcome.detail)
        if status and not outcome.limit and sandbox.monitor.saw_oom_kill:
            raise SandboxUnavailable("the machine ran out of memory during the build")
        if status in _ENDED_FROM_OUTSIDE and not outcome.limit:
            raise BuildKilled(f"the build was ended from outside: it {failure}")
        if problem := outcome.detail or _save(sandbox.monitor.folders[str(BOT_FOLDER)], built):
            outcome.detail = clipped(f"its build failed: {problem}")
            raise BuildFailed(outcome)


def _run(
    sandbox: Sandbox,
    argv: Sequence[str],
    cwd: Path | None = None,
    cancelled: threading.Event | None = None,
) -> int:
    """Run a command for at most `load_seconds` of its own time, and return its exit status."""
    process = None
    try:
        with sandbox.starting() as output:
            command = sandbox.wrap(Command(argv, cwd, {}))
            process = launch("the sandbox", command, subprocess.DEVNULL, output, output)
        while process.returncode is None:
            if cancelled is not None and cancelled.is_set():
                raise SandboxUnavailable("the worker is stopping")
            if sandbox.monitor.own_time() > sandbox.monitor.limits.load_seconds:
                sandbox.monitor.stop_for(SandboxOutcome.LIMIT_TIME)
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
    finally:
        if process is not None:
            process.kill()
            process.wait()
    return process.returncode


def _ending(status: int) -> str:
    return f"ended with {describe_exit(status)}" if status else ""


def _save(root: Path, built: Path) -> str:
    """Copy files, folders and links, following no link. Return what was wrong, or ""."""
    files, size, folders = 0, 0, [Path()]
    for folder in folders:
        (built / folder).mkdir()
        (built / folder).chmod(0o755)
        if len(folder.parts) > 100 or len(os.fsencode(folder)) > 2_000:
            return "it left folders that are nested too deeply"
        try:
            for path in (root / folder).iterdir():
                name, status = folder / path.name, path.lstat()
                files, size = files + 1, size + status.st_size
                if files > MAX_BUILT_FILES or size > MAX_BUILT_BYTES:
                    return f"it left over {MAX_BUILT_FILES:,} files or {MAX_BUILT_BYTES // MB:,} MB"
                if stat.S_ISDIR(status.st_mode):
                    folders.append(name)
                elif stat.S_ISLNK(status.st_mode):
                    (built / name).symlink_to(path.readlink())
                elif stat.S_ISREG(status.st_mode):
                    shutil.copyfile(path, built / name)
                    (built / name).chmod(0o755 if status.st_mode & 0o100 else 0o644)
        except PermissionError:
            return "it left a file or folder that cannot be read"
    return ""
