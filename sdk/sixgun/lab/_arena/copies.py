"""Finds bots that decide alike, whatever their code looks like.

Bots that play the same deals against the same baseline meet the same positions until they first
differ, and have the same `turn.rng` there. Only unforced decisions count: those with several legal
moves, which the bot itself made.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations

from sixgun.engine import unwrap
from sixgun.errors import SixgunError
from sixgun.games import AnyGame, AnyTurn
from sixgun.lab._arena.report import Likeness
from sixgun.lab._local.bots import Limits, LocalBot, find_bot, lined_up
from sixgun.lab._local.processes import ProcessPool
from sixgun.match import MatchLog
from sixgun.runtime.project import registered_names
from sixgun.v1.log_pb2 import CAUSE_BOT

MOST_MATCHES = 200
"""How many of a bot's matches against one baseline are looked at."""

_WITH_REGISTERED = 0.9
"""The least agreement that is reported. `champion` with other luck agrees with itself on 94%."""
_WITH_ENTRY = 0.95
"""Two entries share mostly early positions, where unrelated bots were seen to agree on 92%."""
LEAST_DECISIONS = 30
_MOST_DECISIONS = 1000
"""A bot's matches are looked at until they hold this many."""
_MOST_ASKED = 300
"""How many of them are put to each registered bot, which may be slow."""

_Position = int
"""A hash of the deal, the seat, the turn's number and the view."""
_Tallies = dict[tuple[str, str], tuple[int, int]]
"""For each pair of bots, how many decisions they agreed on, and how many were compared."""


class Copies:
    def __init__(self, game: AnyGame, names: Sequence[str]) -> None:
        self.references: list[str] = []
        """The registered bots that `likenesses` could compare with."""
        self._game = game
        self._moves: dict[str, dict[_Position, int]] = {name: {} for name in names}
        self._matches: dict[str, list[tuple[MatchLog, int]]] = {name: [] for name in names}

    def add(self, name: str, log: MatchLog, seat: int) -> None:
        moves = self._moves[name]
        if len(moves) < _MOST_ASKED:
            self._matches[name].append((log, seat))
        if len(moves) < _MOST_DECISIONS:
            moves.update((position, move) for position, _, move in _unforced(log, seat))

    def likenesses(self) -> list[Likeness]:
        """Return the pairs that nearly always agree, the most alike first."""
        found, self.references = [], []
        for reference in registered_names():
            if reference != "human":  # It would wait for typing.
                with suppress(SixgunError):  # It does not play this game, or lacks its extra.
                    found += _alike(self._tallies_with(reference), _WITH_REGISTERED)
                    self.references.append(reference)
        tallies = {}
        for first, second in combinations([n for n in self._moves if n not in self.references], 2):
            mine, theirs = self._moves[first], self._moves[second]
            shared = mine.keys() & theirs.keys()
            tallies[first, second] = sum(mine[at] == theirs[at] for at in shared), len(shared)
        return sorted(found + _alike(tallies, _WITH_ENTRY), key=lambda each: -each.agreement)

    def _tallies_with(self, reference: str) -> _Tallies:
        bot = find_bot(reference, self._game)
        answers: dict[_Position, int] = {}
        with ProcessPool() as pool:
            return {
                (name, reference): _tally(matches, bot, pool, answers)
                for name, matches in self._matches.items()
                if name not in self.references and name != reference
            }


def _alike(tallies: _Tallies, least: float) -> list[Likeness]:
    return [
        Likeness(pair, agreed / decisions, decisions)
        for pair, (agreed, decisions) in tallies.items()
        if decisions >= LEAST_DECISIONS and agreed >= least * decisions
    ]


def _tally(
    matches: Sequence[tuple[MatchLog, int]],
    reference: LocalBot,
    pool: ProcessPool,
    answers: dict[_Position, int],
) -> tuple[int, int]:
    """Put a bot's own turns to a registered one, and count the agreements and the decisions.

    It stops once they plainly differ. `answers` holds those that the registered bot has given.
    """
    agreed = decisions = 0
    for log, seat in matches:
        deal = int.from_bytes(log.header.commitment)
        with lined_up([reference], log.game, pool, Limits(), deal) as lineup:
            asked = lineup.seat(0, log.header, seat, lambda _: None)
            for position, turn, move in _unforced(log, seat) if asked.start() else ():
                if position not in answers:
                    answers[position] = asked.ask_again(turn, False)
                agreed, decisions = agreed + (answers[position] == move), decisions + 1
                if _plainly_differ(agreed, decisions):
                    break
            if asked.wants_end:
                asked.end(log.result, [])
        if _plainly_differ(agreed, decisions):
            break
    return agreed, decisions


def _plainly_differ(agreed: int, decisions: int) -> bool:
    """Whether the agreement is over three standard errors short of the least that is reported."""
    spread = math.sqrt(decisions * _WITH_REGISTERED * (1 - _WITH_REGISTERED))
    return agreed + 1 < _WITH_REGISTERED * decisions - 3 * spread


def _unforced(log: MatchLog, seat: int) -> Iterator[tuple[_Position, AnyTurn, int]]:
    game = log.game
    for turn, decision in log.turns(seat):
        if decision and decision.cause == CAUSE_BOT and len(turn.moves) > 1:
            view = turn.view.SerializeToString(deterministic=True)
            move = game.action_id(unwrap(game, decision.action))
            yield hash((log.header.nonces[seat], turn.id, view)), turn, move
