"""Makes a child process end when its parent does, even if the parent is killed."""

import os
import signal
import sys
import threading
import time

_CHECK_EVERY_S = 0.2
_GRACE_S = 5.0


def end_with_parent(parent_pid: int) -> None:
    """Once the parent has gone, send this process and any group it leads SIGTERM, then SIGKILL.

    This watches the parent itself and not a pipe, which the parent's forks could hold open.
    """
    threading.Thread(target=_watch, args=(parent_pid,), name="sixgun-parent", daemon=True).start()


def _watch(parent_pid: int) -> None:
    if sys.platform == "win32":
        import _winapi

        parent = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, parent_pid)
        _winapi.WaitForSingleObject(parent, _winapi.INFINITE)
        os._exit(1)
    while os.getppid() == parent_pid:
        time.sleep(_CHECK_EVERY_S)
    send = os.killpg if os.getpgrp() == os.getpid() else os.kill
    send(os.getpid(), signal.SIGTERM)
    time.sleep(_GRACE_S)
    send(os.getpid(), signal.SIGKILL)
