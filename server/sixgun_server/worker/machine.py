"""What a worker knows of its own machine, as evidence of whose fault a failure was."""

import os
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from sixgun.errors import SixgunError
from sixgun.sandbox.commands import build
from sixgun.sandbox.environment import Environment, survey
from sixgun.sandbox.limits import DEFAULT_LIMITS, MB

_LEAST_DISK_BYTES = 4 * MB
_KILLS_REMEMBERED_S = 600.0
_UNSEEN = "briefly-changed"


class Machine:
    """`look_at_runtime` and `trouble` block, so call them on a thread."""

    def __init__(self, environment: Environment, folder: Path) -> None:
        self.environment = environment
        first, self._changed = survey(environment)
        self.runtimes = [first]
        """Each fingerprint that the runtime has had in turn. Its files can change at any time."""
        self._folder = folder
        self._killed_at = defaultdict[str, list[float]](list)

    @property
    def runtime(self) -> str:
        """The fingerprint at the last look."""
        return self.runtimes[-1]

    def look_at_runtime(self) -> str:
        found, changed = survey(self.environment)
        if found != self.runtime:
            self.runtimes.append(found)
        elif changed != self._changed:
            # Files were taken away and put back between two looks.
            self.runtimes += [_UNSEEN, found]
        self._changed = changed
        return found

    def trouble(self) -> str:
        """Write a file and run a trivial build. Return why that fails, or "" if it works."""
        try:
            self._folder.mkdir(exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
                with Path(scratch, "space").open("wb") as file:
                    os.posix_fallocate(file.fileno(), 0, _LEAST_DISK_BYTES)
                (source := Path(scratch, "source")).mkdir()
                source.chmod(0o755)
                build(self.environment, DEFAULT_LIMITS, ["true"], source, Path(scratch, "built"))
        except (OSError, SixgunError, RuntimeError, MemoryError) as error:
            return f"the worker cannot run any bot: {getattr(error, 'strerror', None) or error}"
        return ""

    def count_kill(self, archive: str) -> int:
        """Note that a signal ended a bot, and return how often that had happened to it lately."""
        now = time.monotonic()
        earlier = [at for at in self._killed_at[archive] if at > now - _KILLS_REMEMBERED_S]
        self._killed_at[archive] = [*earlier, now]
        return len(earlier)
