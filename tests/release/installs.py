"""The working tree and each release, as installed programs."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
PROGRAMS = HERE / "programs"
COMMITS = [line for line in (HERE / "commits.txt").read_text().splitlines() if line[:1].isalnum()]


@dataclass(frozen=True)
class Install:
    bin: Path

    def command(self, program, *arguments):
        """`program` is an installed command, or a file in programs/."""
        if program.endswith(".py"):
            return [self.bin / "python", "-P", PROGRAMS / program, *map(str, arguments)]
        return [self.bin / program, *map(str, arguments)]

    def run(self, program, *arguments, cwd=None, **variables):
        """Run it to a successful end, and return its standard output."""
        command = self.command(program, *arguments)
        done = subprocess.run(
            command, cwd=cwd, env=os.environ | variables, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
        return done.stdout

    @property
    def source(self):
        """The files of a release."""
        return self.bin.parent / "source"


CURRENT = Install(Path(sys.executable).parent)


def released(commit):
    """Install a commit in an environment of its own, with the versions that it pinned, once."""
    folder = (ROOT / ".venv-releases" / commit).resolve()
    install, ready = Install(folder / "bin"), folder / ".ready"
    folder.parent.mkdir(exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not ready.exists():
            subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
            install.source.mkdir()
            files = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
            subprocess.run(["tar", "-x"], input=files, cwd=install.source, check=True)
            pinned = "install --quiet -c constraints.txt .[postgres,rl]"
            install.run("pip", *pinned.split(), cwd=install.source)
            ready.touch()
    return install
