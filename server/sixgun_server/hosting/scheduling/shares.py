"""Chooses submitted bots' tables so that each gets an even share. docs/submitting.md has the rules.

This is stride scheduling: each match moves a bot forward by its stride, and the bot that is
furthest behind plays next.
"""

from collections.abc import Mapping, Sequence
from math import inf
from random import Random

from sixgun_server.hosting.scheduling.matchmaking import Candidate, Matchmaker

NEW_MATCHES = 30
NEW_SHARE = 3
"""A version gets this many shares until it has played `NEW_MATCHES`."""

_OPPONENTS_WEIGHED = 12
_ROUNDING = 1e-6
_MOST_AHEAD = 2


def stride(matches: int) -> float:
    return 1 / NEW_SHARE if matches < NEW_MATCHES else 1


class Shares:
    def __init__(self, seats: int, rng: Random) -> None:
        self._seats = seats
        self._rng = rng
        self._matchmaker = Matchmaker(seats, rng)
        self._positions: dict[str, float] = {}
        self._now = 0.0
        """Where the bot that was furthest behind has got to. A newcomer starts here."""

    def choose(
        self,
        free: Sequence[Candidate],
        strides: Mapping[str, float],
        slots: int,
        cannot_wait: bool,
    ) -> tuple[str, ...] | None:
        """Return a table in seat order, and count it as played.

        `strides` has the submitted bots, and any other candidate can only be an opponent. Unless
        it `cannot_wait`, it returns None rather than a rematch or a bot that has had its share.
        """
        positions, queue = self._positions, list(free)
        for each in queue:
            # Time away earns no more than one match, and a forced match is not owed for long.
            position = positions.get(each.bot, self._now)
            positions[each.bot] = min(max(position, self._now - 1), self._now + _MOST_AHEAD)
        self._rng.shuffle(queue)
        queue.sort(key=lambda each: round(positions[each.bot], 6))
        if (first := next((each for each in queue if each.bot in strides), None)) is None:
            return None
        others = [each for each in queue if each.owner != first.owner]
        if slots < self._seats:
            left_out = [each for each in others if each.bot in strides][slots - 1 :]
            others = [each for each in others if each not in left_out]
        # Each attempt has how many matches ahead an opponent may be, and whether a rematch will do.
        attempts = [(1, False), (2, False), *([(inf, False), (inf, True)] if cannot_wait else [])]
        for lead, rematch in attempts:
            start = positions[first.bot] - _ROUNDING
            due = [it for it in others if positions[it.bot] < start + lead * strides.get(it.bot, 1)]
            if table := self._matchmaker.complete(first, self._of_first_owners(due), rematch):
                self._now = max(self._now, positions[first.bot])
                for bot in table:
                    positions[bot] += strides.get(bot, 1)
                return table
        return None

    def _of_first_owners(self, candidates: list[Candidate]) -> list[Candidate]:
        """Keep one bot for each of the first few owners, so that weighing them costs little."""
        firsts: dict[str, Candidate] = {}
        for each in candidates:
            firsts.setdefault(each.owner, each)
        return list(firsts.values())[: _OPPONENTS_WEIGHED + self._seats]
