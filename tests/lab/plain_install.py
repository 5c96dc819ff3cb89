import subprocess
import sys


def without(packages, code, *arguments):
    """Run code in a Python that cannot import these packages."""
    hide = f"import sys; sys.modules.update(dict.fromkeys({packages!r}))\n"
    command = [sys.executable, "-c", hide + code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)
