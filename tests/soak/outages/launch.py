"""Runs a deployment in namespaces of its own, so that no packet or process can leave it."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import mkdtemp

from tests.soak.audit import Disagreement

_ROOT = Path(__file__).parents[3]
_ISOLATED = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
_PACKAGES = {
    "nginx": "nginx-light",
    "ip": "iproute2",
    "openssl": "openssl",
    "unshare": "util-linux",
}


@dataclass(frozen=True)
class Plan:
    """The seed fixes the faults and their lengths. The deals and the timing differ in every run."""

    seed: int
    faults: int
    engine: str = "postgresql"
    clock: str = "1+10"
    seconds: tuple[float, float] = (6, 20)
    """The least and the most that a fault lasts."""
    together: tuple[int, int] = (1, 3)
    """The fewest and the most faults that overlap."""
    kinds: tuple[str, ...] = ()
    """Empty means all."""


def lacking():
    """Says what this machine needs for a run, if anything."""
    for program, package in _PACKAGES.items():
        if not shutil.which(program, path=_path()):
            return f"the package {package}"
    if subprocess.run([*_ISOLATED, "true"], capture_output=True).returncode:
        return "root, to make network namespaces"
    return None


def launch(plan, limit_s):
    """Returns the run's result. A run that fails keeps its folder, with the timeline and logs."""
    folder = Path(mkdtemp(prefix="sixgun-outages-"))
    folder.chmod(0o711)  # PostgreSQL runs as another user.
    (folder / "plan.json").write_text(json.dumps(asdict(plan)))
    with (folder / "timeline.log").open("w") as timeline:
        ended = subprocess.run(
            [*_ISOLATED, sys.executable, "-m", "tests.soak.outages.run", folder],
            stdout=timeline,
            stderr=subprocess.STDOUT,
            cwd=_ROOT,
            env={"PATH": _path(), "PYTHONPATH": os.environ.get("PYTHONPATH", "")},
            timeout=limit_s,
        )
    if ended.returncode:
        last = "\n".join((folder / "timeline.log").read_text().splitlines()[-8:])
        raise Disagreement(f"seed {plan.seed} on {plan.engine} failed, see {folder}:\n{last}")
    result = json.loads((folder / "result.json").read_text())
    shutil.rmtree(folder)
    return result


def _path():
    return os.pathsep.join([os.environ["PATH"], "/usr/sbin"])
