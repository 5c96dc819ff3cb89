"""What a run of many matches found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sixgun.lab._arena.statistics import Verdict
from sixgun.lab._local.faults import Fault


@dataclass(frozen=True, slots=True)
class Adjusted:
    """A win share with the luck taken out, and its 95% interval.

    It is unbiased, and so it can stray a little past 0 or 1.
    """

    win_share: float
    low: float
    high: float


@dataclass(frozen=True, slots=True)
class Standing:
    name: str
    win_share: float
    """From 0 to 1. Tied winners share a win."""
    low: float
    high: float
    """With `low`, the win share's 95% interval."""
    think_ms: float
    """The mean over its turns."""
    slowest_ms: float
    faults: int
    forfeits: int
    adjusted: Adjusted | None = None
    """Only in a run with `adjust`."""
    rank: int | None = None
    """Only in a league. 1 is best, and bots with equal shares have one rank."""
    plays_like: Sequence[str] | None = None
    """Only in a league with `against`: the entries and bundled bots that it decides like."""


@dataclass(frozen=True, slots=True)
class FaultReport:
    """One kind of fault in one bot."""

    first: Fault
    command: str
    """Plays the match of the first one again."""
    count: int

    def __str__(self) -> str:
        return f"{self.first}\nTo see it again: {self.command}"


@dataclass(frozen=True, slots=True)
class Report:
    matches: int
    decisions: int
    seed: int
    bots: Sequence[Standing]
    """In the order given."""
    faults: Sequence[FaultReport]


@dataclass(frozen=True, slots=True)
class Comparison:
    verdict: Verdict
    report: Report
    """Its bots are the new one and the old one, whose share is the mean over its seats."""
    reason: str = ""
    """Why the verdict is "undecided", if that is because of faults."""


@dataclass(frozen=True, slots=True)
class Pairing:
    bots: tuple[str, str]
    """The one that ranks higher is first, or with `against` the baseline is second."""
    matches: int
    win_share: float
    """The first bot's, with its 95% interval in `low` and `high`."""
    low: float
    high: float
    adjusted: Adjusted | None = None


@dataclass(frozen=True, slots=True)
class Likeness:
    """Two bots that nearly always decide alike. It is evidence to look at, not a verdict."""

    bots: tuple[str, str]
    agreement: float
    """The share of `decisions` in which they made the same move."""
    decisions: int
    """How many unforced decisions they were both given."""


@dataclass(frozen=True, slots=True)
class LeagueReport:
    matches: int
    decisions: int
    seed: int
    bots: Sequence[Standing]
    """Best first, by the adjusted share if there is one."""
    pairings: Sequence[Pairing]
    failed: Mapping[str, str]
    """The error of each bot that could not be built or loaded, by name."""
    faults: Sequence[FaultReport]
    likenesses: Sequence[Likeness] = ()
    """Only with `against`. The most alike are first."""
