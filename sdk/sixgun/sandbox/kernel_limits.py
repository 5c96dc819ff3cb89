"""The limits that the kernel itself holds a sandbox to, between two of the monitor's samples."""

import os
import resource
import subprocess
from pathlib import Path

from sixgun.sandbox.drop_root import NOBODY
from sixgun.sandbox.limits import MB
from sixgun.v1.worker_service_pb2 import SandboxLimits

_NICENESS = 5
_STACK_MB = 8


def set_kernel_limits(pid: int, limits: SandboxLimits) -> None:
    """Limit a sandbox's first process, from which the others inherit. Raises OSError.

    These are looser than the monitor's, so that it can usually say which limit was passed.
    Processor time is left to the monitor, since its limit starts afresh with each match.
    """
    wanted = {
        # Set inside a user namespace, this counts that namespace's processes alone.
        "nproc": 2 * limits.processes + 2,
        "data": (2 * limits.memory_mb + _STACK_MB * limits.processes) * MB,
        "nofile": 256,
        "sigpending": 1024,
        "nice": 0,
        # With 1, unlike 0, the kernel does not pipe a core dump to the host's handler either.
        "core": 1,
    }
    settings = {}
    for name, value in wanted.items():
        kind = getattr(resource, f"RLIMIT_{name.upper()}")
        hard = resource.getrlimit(kind)[1]
        settings[name, kind] = value if hard == resource.RLIM_INFINITY else min(value, hard)
    try:
        for (_, kind), value in settings.items():
            resource.prlimit(pid, kind, (value, value))
    except PermissionError:
        if os.geteuid() != 0:
            raise
        # In a container, root seldom has the capability to limit another user's process.
        command = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        command += ["prlimit", f"--pid={pid}"]
        command += [f"--{name}={value}" for (name, _), value in settings.items()]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            raise OSError(done.stderr.strip()) from None
    os.setpriority(os.PRIO_PROCESS, pid, os.getpriority(os.PRIO_PROCESS, 0) + _NICENESS)
    # If the machine runs out of memory, the kernel ends a bot and not the worker or the server.
    Path(f"/proc/{pid}/oom_score_adj").write_text("1000")
