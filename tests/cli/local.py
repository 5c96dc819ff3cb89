"""Running the `sixgun` command in a folder of its own."""

import io
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from unittest.mock import patch

import pytest

from sixgun.cli import main

COMMAND = [sys.executable, "-c", "from sixgun.cli import main; main()"]


def sixgun(folder, *words, typed="", status=0):
    done = subprocess.run(
        [*COMMAND, *map(str, words)], cwd=folder, input=typed, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def refusal(folder, *words):
    """The one line with which the command fails."""
    shown = io.TextIOWrapper(io.BytesIO(), encoding="utf-8")
    with (
        chdir(folder),
        redirect_stdout(shown),
        redirect_stderr(shown),
        patch("sys.argv", ["sixgun", *words]),
        pytest.raises(SystemExit, match=r"^1$"),
    ):
        main()
    shown.seek(0)
    (line,) = shown.read().splitlines()
    return line
