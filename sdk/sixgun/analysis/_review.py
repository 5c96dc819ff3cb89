"""A finished match, judged move by move."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sixgun.analysis._model import Model, win_shares
from sixgun.analysis._models import model_of
from sixgun.analysis._sure_losses import safe_best
from sixgun.engine import unwrap
from sixgun.errors import BadSetup
from sixgun.match import MatchLog, Moment
from sixgun.v1 import log_pb2

_NEGLIGIBLE = 0.001


@dataclass(frozen=True, slots=True)
class Mistake:
    """A decision that is estimated to have cost its seat something, by what that seat knew."""

    seat: int
    move: int
    """Its number in the replay, where the opening is 0."""
    turn: int
    """Its number among the seat's turns, from 1."""
    kind: str
    """The sort of decision, such as "folding"."""
    played: str
    better: str
    cost: float
    """The chance of winning that it gave up."""


@dataclass(frozen=True, slots=True)
class Review:
    """All but `win_shares` are estimates."""

    chances: Sequence[Sequence[float]]
    """After each move from the opening on, each seat's chance, with all the seats' cards known."""
    win_shares: Sequence[float]
    """By seat. Empty if the match is void."""
    luck: Sequence[float]
    """By seat: what the deals, draws and rolls added to its win share."""
    mistakes: Sequence[Mistake]
    """The costliest first."""


def review(log: MatchLog, seats: Iterable[int] | None = None, *, voided: bool = False) -> Review:
    """Review a match. Only the decisions of `seats` are judged, by default those of every seat.

    A log does not record that a server voided its match later, so `voided` must say so.
    """
    count = len(log.header.players)
    judged = set(range(count) if seats is None else seats)
    for seat in judged.difference(range(count)):
        raise BadSetup(f"match {log.header.match_id} has seats 0 to {count - 1}, not {seat}")
    model, moments = model_of(log.game), list(log.moments())
    ranks = [seat.rank for seat in log.result.seats]
    chances = model.chances_at([moment._state for moment in moments])
    # A forfeit ends a match that the rules would have gone on with.
    chances[-1] = win_shares(ranks) or chances[-1]
    shares = [] if voided else win_shares(ranks)
    mistakes = [
        mistake
        for number, moment in enumerate(moments)
        if (mistake := _judge(model, number, moment, judged))
    ]
    mistakes.sort(key=lambda mistake: -mistake.cost)
    return Review(chances, shares, model.luck(log, moments), mistakes)


def _judge(model: Model, number: int, moment: Moment, seats: set[int]) -> Mistake | None:
    decision = moment.decision
    if decision is None or decision.seat not in seats or decision.cause == log_pb2.CAUSE_FORFEIT:
        return None
    turn = moment.turn
    if turn is None or len(turn.moves) == 1:
        return None
    game = turn.match.game
    played = game.action_id(unwrap(game, decision.action))
    better, cost = safe_best(model, turn.view, turn.moves, played)
    if cost < _NEGLIGIBLE:
        return None
    answered = decision.cause == log_pb2.CAUSE_BOT
    kind = model.kind(turn.view, played) if answered else "failing to answer"
    words = [game.describe_action(game.action(move)) for move in (played, better)]
    return Mistake(decision.seat, number, turn.id, kind, words[0], words[1], min(cost, 1.0))
