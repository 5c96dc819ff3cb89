"""Finds the programs that a sandbox needs. Unlike the sandbox, it can be imported on any system."""

import shutil
import sys

from sixgun.sandbox.errors import SandboxUnavailable


def find_bubblewrap() -> str:
    """Return bubblewrap's path, or raise SandboxUnavailable with what to install."""
    if sys.platform != "linux":
        raise SandboxUnavailable("running bots in a sandbox needs Linux, with bubblewrap")
    if path := shutil.which("bwrap"):
        return path
    raise SandboxUnavailable(
        "running bots in a sandbox needs bubblewrap: install it, as with `apt install bubblewrap`"
    )
