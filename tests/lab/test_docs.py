import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.local import sixgun

DOCS = Path(__file__).parents[2] / "docs"


def test_the_python_example_runs(tmp_path):
    sixgun(tmp_path, "new", "gunslingers")
    (code,) = re.findall(
        r"```python\n(.*?)```", (DOCS / "measuring.md").read_text("utf-8"), re.DOTALL
    )
    (tmp_path / "example.py").write_text(code)
    done = subprocess.run([sys.executable, "example.py"], cwd=tmp_path, capture_output=True)
    assert "\nbetter\n" in done.stdout.decode(), done.stderr.decode()


@pytest.mark.slow
def test_the_tuning_example_runs(tmp_path):
    sixgun(tmp_path, "new", "outlaws", "--language", "python")
    words = [sys.executable, DOCS.parent / "examples/tune_bot.py", "my_bot", "2", "4"]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
    assert re.match(r"my_bot,raise_above=0\.\d+ wins", done.stdout), done.stderr
