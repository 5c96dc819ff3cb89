"""A playable world from a view alone."""

from collections.abc import Iterable
from random import Random

from sixgun.errors import BadSetup
from sixgun.games.chance import RandomChance
from sixgun.games.gunslingers._aids import unseen_cards
from sixgun.games.gunslingers._data import HAND_SIZES, HOLSTER_START, RANKS, TURNED_DOWN, View
from sixgun.games.gunslingers._showdown import Showdown
from sixgun.games.gunslingers._state import GunslingersState
from sixgun.games.gunslingers._table import Table


def sample(view: View, rng: Random) -> GunslingersState:
    if len(view.seats) not in HAND_SIZES:
        raise BadSetup(f"cannot sample from a view with {len(view.seats)} seats")
    chance = RandomChance(rng)
    state = GunslingersState(view.options.rounds, len(view.seats), chance)
    state.table = _sample_table(view, chance)
    state.points = [seat.points for seat in view.seats]
    state.round = view.round
    state.turn_seat = view.turn_seat
    state.turns_taken = view.turns_taken
    state.extra_turns = view.extra_turns
    state.phase = view.phase
    to_act = view.to_act[:]
    state.actors, state.waiting = tuple(to_act[:1]), to_act[1:]
    state.resolving = view.resolving
    state.in_play = view.resolving if RANKS[view.resolving] >= 7 else 0
    if view.HasField("resolving_position"):
        state.resolving_position = view.resolving_position
    if view.HasField("last_showdown"):
        last = view.last_showdown
        holsters: list[list[int]] = [list(hand.holster) for hand in last.hands]
        state.showdown = Showdown(last.round, list(last.street), holsters)
    return state


def _sample_table(view: View, chance: RandomChance) -> Table:
    deck = list(map(int, unseen_cards(view)))
    chance.shuffle(deck)
    hidden = 0
    seen: dict[int, int] = {}

    def lay_out(shown: Iterable[View.TableCard], start: int) -> list[int]:
        nonlocal hidden
        cards = []
        for place, each in enumerate(shown, start):
            card = each.card or deck.pop()
            cards.append(card)
            if not each.face_up:
                hidden |= 1 << place
                seen_by = TURNED_DOWN * each.turned_down
                for seat in each.peeked_by:
                    seen_by |= 1 << seat
                if seen_by:
                    seen[card] = seen_by
        return cards

    street = lay_out(view.street, 0)
    holsters = [lay_out(each.holster, HOLSTER_START[seat]) for seat, each in enumerate(view.seats)]
    hands = [sorted([card or deck.pop() for card in seat.hand[:]]) for seat in view.seats]
    return Table(deck, list(view.discards[:]), street, hands, holsters, hidden, seen, chance)
