"""25 Outlaws for analysis."""

from collections.abc import Sequence
from random import Random
from typing import Any

from sixgun.analysis._learned import Draws, Features, LearnedModel
from sixgun.analysis._model import Model
from sixgun.games import AnyGame, State
from sixgun.games.outlaws import GAME, Event, View
from sixgun.games.outlaws._sample import redeals
from sixgun.games.outlaws.model import betting, last_round
from sixgun.games.outlaws.model.choices import Choices
from sixgun.games.outlaws.model.files import arrays
from sixgun.games.outlaws.model.gangs import Town
from sixgun.games.outlaws.model.standings import Standings

_DRAWS = {
    "duel_ended": Draws(32, by_scores=True),
    "gang_picked": Draws(8),
    "dealt": Draws(3),
    "reward_bought": Draws(2),
}
"""The first that a move has counts. No luck comes before a duel within one move."""
_KINDS = {
    "pick_gang": "picking a gang",
    "pick_outlaw": "picking an outlaw",
    "fold": "folding",
    "raise_to": "raising",
    "buy": "buying a card",
    "cower": "cowering",
    "fight": "fighting",
    "use_card": "using a card",
    "hold_up": "holding up",
}
_TIE = 1e-9
_DECLINED = {View.PHASE_BUY: "not buying a card", View.PHASE_HOLDUP: "not holding up"}


def load(game: AnyGame) -> Model:
    return OutlawsModel(game)


class OutlawsModel(LearnedModel):
    def __init__(self, game: AnyGame) -> None:
        super().__init__(game, arrays("outlaws"), Features(Choices, Standings))
        arrays("outlaws-betting")

    def policy(self, view: View, legal: Sequence[int]) -> dict[int, float]:
        if values := last_round.values(view, legal):
            return {self._last_move(view, legal, values): 1.0}
        if not betting.is_solved(view, legal):
            return super().policy(view, legal)
        solved = betting.solution(view)
        if len(legal) > len(solved) and (card := self._likeliest(view, legal)) not in solved:
            return {card: 1.0}
        whole = sum(share for share, _ in solved.values())
        return {move: share / whole for move, (share, _) in solved.items() if share}

    def best(self, view: View, legal: Sequence[int], played: int) -> tuple[int, float]:
        if values := last_round.values(view, legal):
            better = self._last_move(view, legal, values)
            if played in values and better in values:
                return better, values[better] - values[played]
            return played, 0.0
        if not betting.is_solved(view, legal):
            return super().best(view, legal, played)
        solved = betting.solution(view)
        if played not in solved or self._likeliest(view, legal) not in solved:
            return super().best(view, legal, played)
        if solved[played][0]:
            return played, 0.0
        better = max(solved, key=lambda move: solved[move][0])
        return better, (solved[played][1] - solved[better][1]) * _chance_per_dollar(view)

    def chances(self, views: Sequence[View]) -> list[list[float]]:
        learned = super().chances(views)
        return [last_round.shares(view) or each for view, each in zip(views, learned, strict=True)]

    def horizon(self, view: View) -> int | None:
        if last_round.is_last(view):
            return -1
        # A gang goes out at the end of a round. That is seldom more than this many moves away.
        return None if view.phase in (View.PHASE_DRAFT, View.PHASE_PICK) else 8 * len(view.seats)

    def has_lost(self, state: State[Any], seat: int) -> bool:
        return state.is_out(seat) or super().has_lost(state, seat)

    def _last_move(self, view: View, legal: Sequence[int], values: dict[int, float]) -> int:
        """The network settles ties, and says when to use a card that moves no money."""
        best = max(values.values()) - _TIE
        return self._likeliest(view, [move for move in legal if values.get(move, best) >= best])

    def _likeliest(self, view: View, legal: Sequence[int]) -> int:
        """The network's likeliest move. The solved betting leaves free cards to it."""
        odds = super().policy(view, legal)
        return max(odds, key=odds.__getitem__)

    def is_mixed(self, view: View) -> bool:
        return view.phase == View.PHASE_BET

    def kind(self, view: View, move: int) -> str:
        kind = GAME.action(move).WhichOneof("kind") or ""
        if kind == "call":
            return "calling" if view.stake > view.seats[view.seat].bet else "checking"
        return _KINDS.get(kind) or _DECLINED.get(view.phase, "keeping a card in a duel")

    def draws(self, events: Sequence[Event]) -> Draws:
        kinds = {event.WhichOneof("kind") for event in events}
        return next((draws for kind, draws in _DRAWS.items() if kind in kinds), Draws(0))

    def redeals(self, state: Any, rng: Random, count: int) -> Sequence[State[Any]]:
        return redeals(state, rng, count)


def _chance_per_dollar(view: View) -> float:
    town, chip = Town(view), betting.CHIP
    rival = town.chief_rival(view.seat)
    won = {view.seat: town.gangs[view.seat].power_with(chip)}
    lost = {rival: town.gangs[rival].power_with(chip)}
    return (town.share(view.seat, won) - town.share(view.seat, lost)) / chip
