import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.local import sixgun

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize(
    ("page", "printed"), [("measuring.md", "\nbetter\n"), ("debugging.md", "Main Street")]
)
def test_the_python_example_runs(tmp_path, page, printed):
    sixgun(tmp_path, "new", "gunslingers")
    sixgun(tmp_path, "play", "gunslingers", "my_bot.py", "heuristic", "--log", "match.sglog")
    (code,) = re.findall(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)
    (tmp_path / "example.py").write_text(code)
    done = subprocess.run([sys.executable, "example.py"], cwd=tmp_path, capture_output=True)
    assert printed in done.stdout.decode(), done.stderr.decode()


def test_the_tuning_example_runs(tmp_path):
    sixgun(tmp_path, "new", "outlaws", "--language", "python")
    words = [sys.executable, DOCS.parent / "examples/tune_bot.py", "my_bot", "2", "4"]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
    assert re.match(r"my_bot,raise_above=0\.\d+ wins", done.stdout), done.stderr
