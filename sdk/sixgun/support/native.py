"""What the compiled modules take from mypyc, with stand-ins so that no install depends on it.

`i64` is a machine integer in the compiled build, and `int` in the plain one. As a parameter it also
takes NumPy's integers, which a compiled `int` refuses. tools/compile.py has the rules.
"""

from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mypy_extensions import i64 as i64
    from mypy_extensions import mypyc_attr as mypyc_attr
else:
    i64 = int

    def mypyc_attr(**_: bool) -> object:
        return lambda kind: kind


def build_name() -> str:
    """Return "compiled" or "plain", for the build that is running."""
    spec = find_spec("sixgun._wire")
    return "plain" if spec and str(spec.origin).endswith(".py") else "compiled"
