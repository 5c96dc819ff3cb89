"""25 Outlaws for analysis."""

from collections.abc import Sequence
from random import Random
from typing import Any

from sixgun.analysis._files import arrays
from sixgun.analysis._learned import Draws, Features, LearnedModel
from sixgun.analysis._outlaws import betting
from sixgun.analysis._outlaws.choices import Choices
from sixgun.analysis._outlaws.gangs import Town
from sixgun.analysis._outlaws.standings import Standings
from sixgun.games import State
from sixgun.games.outlaws import GAME, Event, View
from sixgun.games.outlaws._sample import redeals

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
_DECLINED = {View.PHASE_BUY: "not buying a card", View.PHASE_HOLDUP: "not holding up"}


class OutlawsModel(LearnedModel):
    def __init__(self) -> None:
        super().__init__("outlaws", Features(Choices, Standings))
        arrays("outlaws-betting")

    def policy(self, view: View, legal: Sequence[int]) -> dict[int, float]:
        if not betting.is_solved(view):
            return super().policy(view, legal)
        solved = betting.solution(view)
        if len(legal) > len(solved) and (card := self._likeliest(view, legal)) not in solved:
            return {card: 1.0}
        whole = sum(share for share, _ in solved.values())
        return {move: share / whole for move, (share, _) in solved.items() if share}

    def best(self, view: View, legal: Sequence[int], played: int) -> tuple[int, float]:
        if not betting.is_solved(view):
            return super().best(view, legal, played)
        solved = betting.solution(view)
        if played not in solved or self._likeliest(view, legal) not in solved:
            return super().best(view, legal, played)
        if solved[played][0]:
            return played, 0.0
        better = max(solved, key=lambda move: solved[move][0])
        return better, (solved[played][1] - solved[better][1]) * _chance_per_dollar(view)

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
