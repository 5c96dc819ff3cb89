"""Monster Gunslingers: rollouts run to the showdown, against holsters that were chosen well."""

from collections.abc import Sequence
from functools import cache, lru_cache

from sixgun.cards import DECK, JOKERS, Card, rank
from sixgun.games import State, gunslingers
from sixgun.games.gunslingers import GAME, Action, View, known_cards, unseen_cards
from sixgun.poker import best_hand
from sixgun_bots.search.core import Guide, search

__all__ = ["GunslingersSearch"]

_RANKS = {card: rank(card) for card in DECK}
_ROUND_POINTS = 60


class GunslingersSearch(gunslingers.Bot):
    budget = 640

    def act(self, turn: gunslingers.Turn) -> Action:
        return turn.action(search(GunslingersGuide(turn), self.budget))


class GunslingersGuide(Guide[View]):
    def candidates(self) -> Sequence[int]:
        view, turn = self.view, self.turn
        if view.phase != View.PHASE_TURN:
            spare = [m for m in turn.moves if turn.action(m).discard.card not in _wanted(view)]
            return spare or turn.moves
        # Moves that come to the same thing share an idea, and one of them stands for it.
        ideas: dict[object, int] = {}
        for move, action in zip(turn.moves, turn.legal, strict=True):
            if idea := _idea(view, action):
                ideas.setdefault(idea, move)
        return list(dict.fromkeys([_holster_wanted(view) or turn.default_move, *ideas.values()]))

    def imagine(self) -> State[View]:
        """Deal the rivals their hidden cards ourselves, with the best ones in the holster."""
        guess = View()
        guess.CopyFrom(self.view)
        unseen = unseen_cards(guess)
        self.turn.rng.shuffle(unseen)
        street = tuple(place.card for place in guess.street if place.face_up)
        for seat in guess.seats:
            if hidden := [place for place in seat.holster if not place.card]:
                cards = [unseen.pop() for _ in range(len(hidden) + len(seat.hand))]
                # The newest card in a hand may not have had its chance to be holstered.
                choice = tuple(cards[: max(len(hidden), len(cards) - 1)])
                for place, card in zip(hidden, _best_two(choice, street), strict=False):
                    place.card = card
                    cards.remove(card)
                seat.hand[:] = sorted(cards)
        return self.turn.match.game.sample(guess, self.turn.rng)

    def policy(self, world: State[View], view: View) -> int:
        move = _holster_wanted(view) if view.phase == View.PHASE_TURN else None
        return move or world.default(view.seat)

    def is_far_enough(self, view: View) -> bool:
        return view.round > self.view.round

    def worth(self, world: State[View]) -> float:
        return (world.scores()[self.seat] - self.view.seats[self.seat].points) / _ROUND_POINTS


def _idea(view: View, action: Action) -> object:
    """What an action is for, or None if it is not worth a try."""
    if action.HasField("flip"):
        return "flip", view.street[action.flip.position].card
    if action.HasField("play"):
        card, target = action.play.card, action.play.target
        if _RANKS[card] == 8:
            # The card that is traded away still counts for us, but it counts for the rivals too.
            return 8, target.street, target.holster
        return _RANKS[card], target.HasField("street")
    put = action.holster
    holster = known_cards(view.seats[view.seat].holster)
    wanted = _wanted(view)
    if put.HasField("give_up") and holster[put.give_up] in wanted:
        return None
    if put.face_up:
        return ("fire", _RANKS[put.card], put.target.street) if _RANKS[put.card] in (2, 4) else None
    return ("holster", put.card) if put.card in wanted else None


def _wanted(view: View) -> tuple[Card, ...]:
    me = view.seats[view.seat]
    street = [card for place in view.street if (card := place.card) and card not in JOKERS]
    return _best_two((*[place.card for place in me.holster], *me.hand), tuple(street))


def _holster_wanted(view: View) -> int | None:
    """The move that brings the holster closer to the best two cards, unless it has them."""
    holster = [place.card for place in view.seats[view.seat].holster]
    wanted = _wanted(view)
    for card in wanted:
        if card not in holster:
            if len(holster) < 2:
                return _holstering(card, None)
            return _holstering(card, int(holster[0] in wanted))
    return None


@cache
def _holstering(card: Card, give_up: int | None) -> int:
    return GAME.action_id(Action(holster=Action.Holster(card=card, give_up=give_up)))


@lru_cache(maxsize=4096)
def _best_two(cards: tuple[Card, ...], street: tuple[Card, ...]) -> tuple[Card, ...]:
    """A quick guess: a Joker or the commonest rank, and then whatever goes best with it."""
    if len(cards) < 2:
        return cards
    ranks = [_RANKS[card] for card in cards + street]
    first = max(cards, key=lambda card: (card in JOKERS, ranks.count(_RANKS[card]), card))
    rest = [card for card in cards if card != first]
    return first, max(rest, key=lambda card: (card in JOKERS, best_hand((*street, first, card))))
