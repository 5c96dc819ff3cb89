"""Time controls as people write them."""

import re

from sixgun.errors import BadSetup
from sixgun.v1.log_pb2 import TimeControl

_LONGEST_S = 86_400
_CLOCK = re.compile(r"\s*(\d*\.?\d+)\s*s?\s*\+\s*(\d*\.?\d+)\s*s?\s*", re.ASCII)


def parse_clock(text: str) -> TimeControl:
    """Read FREE+BANK in seconds, such as "1+30"."""
    found = _CLOCK.fullmatch(text)
    if not found:
        raise BadSetup(f"a clock is FREE+BANK in seconds, such as 1+30, not {text!r}")
    free, bank = map(float, found.groups())
    if free < 0.001 or max(free, bank) > _LONGEST_S:
        raise BadSetup(
            f"a clock's free time is 0.001 to {_LONGEST_S} seconds "
            f"and its bank at most {_LONGEST_S}, not {text!r}"
        )
    return TimeControl(free_ms=round(free * 1000), bank_ms=round(bank * 1000))


def show_clock(clock: TimeControl) -> str:
    """Write a time control as `parse_clock` reads it."""
    return f"{clock.free_ms / 1000:g}+{clock.bank_ms / 1000:g}"
