"""How long the commands take to show their help: python -m benchmarks.commands"""

import subprocess
import sys
import time
from pathlib import Path
from statistics import median


def seconds(*command):
    began = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - began


if __name__ == "__main__":
    for name in ("sixgun", "sixgun-server"):
        program = Path(sys.executable).with_name(name)
        print(f"{name} --help: {median(seconds(program, '--help') for _ in range(11)):.2f} s")
