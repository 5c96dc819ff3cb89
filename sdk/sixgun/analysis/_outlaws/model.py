"""25 Outlaws for analysis."""

from collections.abc import Sequence
from random import Random
from typing import Any

from sixgun.analysis._learned import Draws, Features, LearnedModel
from sixgun.analysis._outlaws.choices import Choices
from sixgun.analysis._outlaws.standings import Standings
from sixgun.games import State
from sixgun.games.outlaws import GAME, Event, View
from sixgun.games.outlaws._sample import redeals

_DRAWS = {
    "duel_ended": Draws(48, by_scores=True),
    "gang_picked": Draws(10),
    "dealt": Draws(4),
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
