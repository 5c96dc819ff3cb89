"""Where encoded views are written, a row after another."""

from sixgun.support.native import i64


class Rows:
    """Rows that start as zeros. Each number is a numerator over a denominator, or in `others`.

    Nearly all are ratios of small counts, and compiled code sets a byte far sooner than a float.
    """

    def __init__(self, numbers: int) -> None:
        self.numerators = bytearray(numbers)
        self.denominators = bytearray(b"\1") * numbers
        self.others: dict[int, float] = {}
        self.start: i64 = 0
        """Where the row that is being written begins."""

    def mark(self, place: i64) -> None:
        """Set a number to 1."""
        self.numerators[self.start + place] = 1

    def ratio(self, place: i64, numerator: i64, denominator: i64) -> None:
        if 0 <= numerator < 256 and denominator < 256:
            place += self.start
            self.numerators[place] = numerator
            self.denominators[place] = denominator
        else:
            self.put(place, float(numerator) / float(denominator))

    def put(self, place: i64, number: float) -> None:
        if number == 1:
            self.mark(place)
        elif number != 0:
            self.others[self.start + place] = number
