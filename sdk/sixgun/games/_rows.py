"""Where encoded views are written, a row after another."""

from typing import Any

from sixgun.support.native import i64


class Rows:
    """Rows that start as zeros. Their numbers are the sum of `ones` and the buffer that is given.

    Most numbers that are not 0 are 1, and compiled code sets a byte far sooner than a float.
    """

    def __init__(self, fractions: Any) -> None:
        self.ones = bytearray(len(fractions))
        self.start: i64 = 0
        """Where the row that is being written begins."""
        self._fractions = fractions

    def mark(self, place: i64) -> None:
        """Set a number to 1."""
        self.ones[self.start + place] = 1

    def put(self, place: i64, number: float) -> None:
        if number == 1:
            self.mark(place)
        elif number != 0:
            self._fractions[self.start + place] = number
