"""Monster Gunslingers by rule of thumb: holster the best two cards, then hurry the showdown."""

from collections.abc import Sequence
from itertools import combinations

from sixgun.cards import is_joker
from sixgun.games import gunslingers
from sixgun.games.gunslingers import Action, View, hand_strength, holster_after, known_cards

__all__ = ["Gunslinger"]


class Gunslinger(gunslingers.Bot):
    def act(self, turn: gunslingers.Turn) -> Action:
        view = turn.view
        if view.phase == View.PHASE_SURRENDER:
            return max(turn.legal, key=lambda action: _worth(view, holster_after(view, action)))
        me = view.seats[view.seat]
        holster = known_cards(me.holster)
        cards = [*holster, *me.hand]
        wanted = max(combinations(cards, min(2, len(cards))), key=lambda two: _worth(view, two))
        if view.phase == View.PHASE_DISCARD:
            return next((a for a in turn.legal if a.discard.card not in wanted), turn.default)
        missing = [card for card in wanted if card not in holster]
        if view.phase != View.PHASE_TURN or not missing:
            return turn.default
        card = max(missing, key=lambda card: _worth(view, [card]))
        spare = [position for position, held in enumerate(holster) if held not in wanted]
        give_up = min(spare, key=holster.__getitem__) if len(holster) == 2 else None
        return Action(holster=Action.Holster(card=card, give_up=give_up))


def _worth(view: View, holster: Sequence[int]) -> tuple[int, int]:
    """A Joker comes before any hand made so far, as it also fits the cards still to come."""
    return sum(map(is_joker, holster)), hand_strength(view, holster)
