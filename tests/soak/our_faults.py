"""Things that go wrong on the operator's side. Each touches only processes that the soak began."""

import os
import resource
import shutil
import signal
import struct
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

from sixgun_server.worker.faults import KILLS_EXCUSED

TURN_S = 0.5
"""All the time that a bot has for a move. Each pause is longer."""
RUNTIME_MODULE = "fastmath.py"

_PAUSE_S = 1.3 * TURN_S
_STEPPED_CLOCK = """\
import mmap, os, struct, time
with open(os.path.join(os.path.dirname(__file__), "offset"), "rb") as file:
    _offset = mmap.mmap(file.fileno(), 8, prot=mmap.PROT_READ)
_real = time.time_ns
time.time_ns = lambda: _real() + struct.unpack("q", _offset)[0] * 10**9
"""


class WallClock:
    """Steps the time of day of each Python process that has `folder` on its path.

    Only `time_ns` moves, which is what we read. gRPC compares `time.time` with the kernel's clock.
    """

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        (folder / "sitecustomize.py").write_text(_STEPPED_CLOCK)
        (folder / "offset").write_bytes(bytes(8))

    def set_offset(self, seconds):
        with (self.folder / "offset").open("r+b") as file:
            file.write(struct.pack("q", seconds))


class Worker:
    def __init__(self, server, token, folder, runtime):
        self.folder, self.runtime = folder, runtime
        folder.mkdir()
        program = Path(sys.executable).with_name("sixgun-server")
        self._command = [program, "worker", "--server", server.address, "--slots", "1"]
        self._environment = os.environ | {"SIXGUN_WORKER_TOKEN": token, "TMPDIR": str(folder)}

    @property
    def pid(self):
        return self._process.pid

    def start(self, with_runtime=True):
        self.bots_killed = 0
        command = self._command + ["--runtime", self.runtime] * with_runtime
        with (self.folder / "log").open("a") as log:
            self._process = subprocess.Popen(command, env=self._environment, stderr=log)

    def kill(self):
        self._process.kill()
        self._process.wait()

    def stop(self):
        self._process.terminate()
        self._process.wait()


def descendants(pid):
    found = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            for child in map(int, listing.read_text().split()):
                found += [child, *descendants(child)]
    return found


def send(pids, number):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


def freeze(pids, seconds):
    send(pids, signal.SIGSTOP)
    try:
        time.sleep(seconds)
    finally:
        send(pids, signal.SIGCONT)


@contextmanager
def exhausted(pid, what):
    """Have the kernel refuse a process's writes or new descriptors."""
    before = resource.prlimit(pid, what)
    resource.prlimit(pid, what, (0, before[1]))
    try:
        yield
    finally:
        with suppress(ProcessLookupError):
            resource.prlimit(pid, what, before)


class Faults:
    """`end_leg` makes the server ask for new sandboxes, and `until` waits for a condition."""

    def __init__(self, rng, server, admin, workers, clock, end_leg, until):
        self.counts = Counter()
        self._rng, self._server, self._admin, self._workers = rng, server, admin, workers
        self._clock, self._end_leg, self._until = clock, end_leg, until
        self._deck = []

    def inject(self):
        """Cause a fault, and return its name. Each kind comes once before any comes again."""
        if not self._deck:
            self._deck = self._rng.sample(self.KINDS, len(self.KINDS))
        fault = self._deck.pop()
        fault(self, self._rng.choice(self._workers))
        name = fault.__name__.replace("_", " ")
        self.counts[name] += 1
        return name

    def worker_disk_full(self, worker):
        with exhausted(worker.pid, resource.RLIMIT_FSIZE):
            self._end_leg()
            time.sleep(_PAUSE_S)

    def worker_out_of_descriptors(self, worker):
        with exhausted(worker.pid, resource.RLIMIT_NOFILE):
            self._end_leg()
            time.sleep(0.5)

    def server_disk_full(self, _):
        with exhausted(self._server.pid, resource.RLIMIT_FSIZE):
            time.sleep(_PAUSE_S)

    def builds_removed(self, worker):
        for file in worker.folder.glob("sixgun-worker-*/*/source/*.py"):
            file.unlink(missing_ok=True)
        self._end_leg()

    def runtime_emptied(self, worker):
        module = worker.runtime / RUNTIME_MODULE
        hidden = shutil.move(module, worker.folder)
        self._until(lambda: self._admin.workers().waits, "no bot waited for its runtime")
        shutil.move(hidden, module)

    def restarted_without_runtime(self, worker):
        before = {it.runtime for it in self._admin.workers().workers}
        worker.stop()
        worker.start(with_runtime=False)
        self._until(
            lambda: {it.runtime for it in self._admin.workers().workers} - before,
            "the worker did not come back",
        )
        time.sleep(_PAUSE_S)
        worker.stop()
        worker.start()

    def machine_paused(self, _):
        pids = [self._server.pid, *(each.pid for each in self._workers)]
        freeze([each for pid in pids for each in (pid, *descendants(pid))], _PAUSE_S)

    def worker_paused(self, worker):
        freeze([worker.pid, *descendants(worker.pid)], _PAUSE_S)

    def server_paused(self, _):
        freeze([self._server.pid], _PAUSE_S)

    def overload(self, worker):
        """The worker's loop or its sandbox gets only slivers of a processor."""
        is_loop = self._rng.random() < 0.5
        for _ in range(4):
            freeze([worker.pid] if is_loop else descendants(worker.pid), _PAUSE_S / 3)
            time.sleep(0.002)

    def clock_stepped(self, _):
        self._clock.set_offset(self._rng.choice([-7200, -3600, 3600, 7200]))

    def worker_killed(self, worker):
        worker.kill()
        worker.start()

    def server_killed(self, _):
        self._server.kill()
        self._server.start()

    def sandbox_killed(self, worker):
        if worker.bots_killed == KILLS_EXCUSED:
            self.worker_killed(worker)
        else:
            worker.bots_killed += 1
            send(descendants(worker.pid)[-1:], signal.SIGKILL)

    KINDS = (
        *(worker_disk_full, worker_out_of_descriptors, server_disk_full, builds_removed),
        *(runtime_emptied, restarted_without_runtime),
        *(machine_paused, worker_paused, server_paused, overload, clock_stepped),
        *(worker_killed, server_killed, sandbox_killed),
    )
