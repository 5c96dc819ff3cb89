"""A thread that watches one sandbox from outside: it keeps its output and enforces its limits."""

import json
import os
import select
import signal
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from sixgun.sandbox import usage
from sixgun.sandbox.cores import Core
from sixgun.sandbox.errors import SandboxUnavailable
from sixgun.sandbox.kernel_limits import set_kernel_limits
from sixgun.sandbox.limits import MAX_TMP_FILES, MB
from sixgun.sandbox.output import OutputLog
from sixgun.sandbox.own_clock import OwnClock
from sixgun.sandbox.throttle import Throttle
from sixgun.v1.worker_service_pb2 import SandboxLimits, SandboxOutcome

MARKER = "/sixgun/.inside"
"""An empty folder that shows that bubblewrap has entered the sandbox's root."""

_SAMPLE_EVERY_S = 0.05
_FRESH_FOR_S = 0.02
"""A reading of the bot's own time takes a sample, unless it follows one or a reading so soon."""
_WAITING_TOO_MUCH = 0.3
_SETUP_TIMEOUT_S = 30.0
_APPARMOR_SETTING = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")


class Monitor:
    def __init__(self, limits: SandboxLimits) -> None:
        self.limits = limits
        self.output = OutputLog()
        self.limit_passed = SandboxOutcome.LIMIT_UNSPECIFIED
        self.peak_memory_bytes = 0
        self.cpu_seconds = 0.0
        self.failure: Exception | None = None
        """Why the monitor had to end the sandbox, through no fault of the bot's."""
        self.folders: dict[str, Path] = {}
        """Paths to the sandbox's writable folders, which outlive its processes until `close`."""
        self._resources = ExitStack()
        self._init: int | None = None
        """A pidfd of the sandbox's first process, whose end is the end of all the others."""
        self._thread: threading.Thread | None = None
        self._lock = threading.Lock()
        self._throttle = Throttle(time.monotonic())
        self.is_paused = False
        self.core = Core()
        self._clock = OwnClock(time.monotonic())
        self._read_at = 0.0
        self._output_bytes = 0
        self._last_memory_bytes = 0
        self._cpu_before_match_s = 0.0
        self._matches = 0
        self._oom_kills_before = usage.oom_kills()

    @property
    def saw_oom_kill(self) -> bool:
        """Whether the kernel has ended any process here for lack of memory, since the start."""
        return usage.oom_kills() > self._oom_kills_before

    def attach(self, info_fd: int, output_fd: int, writable: Sequence[str]) -> None:
        """Take hold of a sandbox that bubblewrap is setting up, before the bot may start."""
        try:
            with os.fdopen(info_fd, "rb", closefd=False) as info:
                pid = self._pid = json.load(info)["child-pid"]
            self._init = self._keep(os.pidfd_open(pid))
            root, deadline = f"/proc/{pid}/root", time.monotonic() + _SETUP_TIMEOUT_S
            while not os.access(root + MARKER, os.F_OK, effective_ids=True):
                if _is_readable(self._init, 0.001) or time.monotonic() > deadline:
                    raise ProcessLookupError("bubblewrap did not finish setting up")
            self._proc = self._open_folder(f"{root}/proc")
            self.folders = {name: self._open_folder(root + name) for name in writable}
            set_kernel_limits(pid, self.limits)
        except (OSError, ValueError) as error:
            self.kill()
            said = os.read(output_fd, 2000) if _is_readable(output_fd, 1) else b""
            why = " ".join(said.decode(errors="replace").split()) or error
            raise SandboxUnavailable(
                f"the sandbox does not start ({why}): it needs bubblewrap 0.8 or later, and "
                f"unprivileged user namespaces{_apparmor_advice()}"
            ) from None
        self._clock = OwnClock(time.monotonic())
        self._thread = threading.Thread(target=self._run, args=(output_fd,), daemon=True)
        self._thread.start()

    def set_on_turn(self, on_turn: bool) -> None:
        with self._lock:
            self._throttle.set_on_turn(on_turn, time.monotonic())
            if self.is_paused:
                self._apply_throttle()

    def start_match(self) -> None:
        """Renew the limits that are for each match. The first match's include the loading."""
        if self._matches:
            self._refresh()
            with self._lock:
                self._cpu_before_match_s, self._output_bytes = self.cpu_seconds, 0
                self._throttle.refill()
        self._matches += 1

    def own_time(self) -> float:
        """Return the seconds that the bot has had, less waits for a core and pauses of ours."""
        self._refresh()
        with self._lock:
            return self._clock.read(time.monotonic())

    def _refresh(self) -> None:
        now, before = time.monotonic(), max(self._clock.sampled_at, self._read_at)
        self._read_at = now
        if now - before > _FRESH_FOR_S:
            self.sample()

    def sample(self) -> None:
        """Measure the sandbox now, and end or pause it if it uses too much."""
        try:
            self._sample()
        except OSError as error:
            self.failure = error
            self.kill()

    def _sample(self) -> None:
        limits = self.limits
        with self._lock:
            if self._init is None or not self.folders:
                return
            used, now = usage.measure(self._proc), time.monotonic()
            files_bytes, files = self._files()
            # Files in a tmpfs are held in memory.
            in_files = sum(files_bytes.values())
            self.peak_memory_bytes = max(self.peak_memory_bytes, used.memory_bytes + in_files)
            # It takes two samples to pass the limit, since starting a child briefly counts double.
            memory_bytes = min(used.memory_bytes, self._last_memory_bytes) + in_files
            self._last_memory_bytes = used.memory_bytes
            self.cpu_seconds = max(self.cpu_seconds, used.cpu_seconds)
            match_cpu_s = self.cpu_seconds - self._cpu_before_match_s
            if self._clock.advance(used, now) > _WAITING_TOO_MUCH:
                self.core.relieve(self._pid)
            self._throttle.charge(self.cpu_seconds, now)
            # A bot could stop its own clock by stopping itself, so a stopped one is continued.
            self._apply_throttle(is_stopped=used.is_stopped and not used.is_frozen)
        if files_bytes["/tmp"] > limits.tmp_mb * MB or files > MAX_TMP_FILES:
            self.stop_for(SandboxOutcome.LIMIT_TMP)
        elif used.threads > limits.processes:
            self.stop_for(SandboxOutcome.LIMIT_PROCESSES)
        elif memory_bytes > limits.memory_mb * MB:
            self.stop_for(SandboxOutcome.LIMIT_MEMORY)
        elif match_cpu_s > limits.cpu_seconds or self._throttle.is_runaway:
            self.stop_for(SandboxOutcome.LIMIT_CPU)

    def count_output(self, size: int) -> None:
        with self._lock:
            self._output_bytes += size
        if self._output_bytes > self.limits.output_mb * MB:
            self.stop_for(SandboxOutcome.LIMIT_OUTPUT)

    def stop_for(self, limit: "SandboxOutcome.Limit.ValueType") -> None:
        self.limit_passed = self.limit_passed or limit
        self.kill()

    def kill(self) -> None:
        if self._init is not None:
            with suppress(ProcessLookupError):
                signal.pidfd_send_signal(self._init, signal.SIGKILL)

    def finish(self) -> None:
        """End the sandbox's processes, and wait for them and for the last of their output."""
        self.kill()
        if self._thread is not None:
            self._thread.join()

    def close(self) -> None:
        self.finish()
        with self._lock:
            self._init, self.is_paused = None, False
        self.core.release()
        self._resources.close()

    def _run(self, output_fd: int) -> None:
        assert self._init is not None
        events = select.poll()
        events.register(self._init, select.POLLIN)
        events.register(output_fd, select.POLLIN)
        due = time.monotonic() + _SAMPLE_EVERY_S
        try:
            while True:
                ready = dict(events.poll(max(due - time.monotonic(), 0) * 1000))
                if output_fd in ready:
                    if data := os.read(output_fd, 1 << 16):
                        self.output.add(data)
                        self.count_output(len(data))
                    else:
                        events.unregister(output_fd)
                elif ready:
                    break
                if time.monotonic() >= due:
                    self.sample()
                    due = time.monotonic() + _SAMPLE_EVERY_S
            # A bot that filled /tmp and crashed at once is still told why.
            self.sample()
        except Exception as error:
            self.failure = error
            self.kill()

    def _apply_throttle(self, is_stopped: bool = False) -> None:
        pause = self._throttle.must_pause
        if pause or self.is_paused or is_stopped:
            usage.signal_all(self._proc, signal.SIGSTOP if pause else signal.SIGCONT)
        self.is_paused = pause

    def _files(self) -> tuple[dict[str, int], int]:
        """Return the bytes in each writable folder, and the number of files in /tmp."""
        stats = {name: os.statvfs(path) for name, path in self.folders.items()}
        sizes = {name: (it.f_blocks - it.f_bfree) * it.f_frsize for name, it in stats.items()}
        counts = {name: it.f_files - it.f_ffree for name, it in stats.items()}
        # An empty file still takes about a kilobyte of the kernel's memory.
        sizes["inodes"] = sum(counts.values()) << 10
        return sizes, counts["/tmp"]

    def _open_folder(self, path: str) -> Path:
        return Path(f"/proc/self/fd/{self._keep(os.open(path, os.O_DIRECTORY))}")

    def _keep(self, fd: int) -> int:
        self._resources.callback(os.close, fd)
        return fd


def _apparmor_advice() -> str:
    with suppress(OSError):
        if _APPARMOR_SETTING.read_text().strip() == "1":
            return (
                ". AppArmor restricts those here, as on Ubuntu 24.04: on the host, install "
                "Sixgun's deploy/apparmor/sixgun-worker, as that file says"
            )
    return ""


def _is_readable(fd: int, seconds: float) -> bool:
    events = select.poll()
    events.register(fd, select.POLLIN)
    return bool(events.poll(seconds * 1000))
