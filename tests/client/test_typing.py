"""An author who follows the docs has mypy catch a misspelt field."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "bots.md").read_text(encoding="utf-8")


@pytest.mark.slow
def test_mypy_passes_the_first_example_and_catches_a_misspelt_field(tmp_path):
    assert "pip install mypy types-protobuf" in PAGE
    example = re.search(r"(?s)```python\n(.*?)```", PAGE)[1]
    (tmp_path / "good.py").write_text(example)
    (tmp_path / "bad.py").write_text(example.replace("len(turn.legal)", "turn.view.stret"))
    command = [sys.executable, "-m", "mypy", "good.py", "bad.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    (error,) = [line for line in done.stdout.splitlines() if ": error:" in line]
    assert error.startswith("bad.py")
    assert 'has no attribute "stret"' in error
