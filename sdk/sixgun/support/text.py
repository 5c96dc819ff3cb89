"""Text for a terminal."""

import shlex
import subprocess
import sys
from collections.abc import Iterable


def printable(text: str) -> str:
    """Spell out control characters, which could move the cursor or forge a line."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def command_line(words: Iterable[object]) -> str:
    """Quote a command for this system's shell. Windows takes double quotes, not single ones."""
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return join([str(word) for word in words])
