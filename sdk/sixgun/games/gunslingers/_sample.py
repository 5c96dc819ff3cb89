"""A playable world from a view alone."""

from random import Random

from sixgun.errors import BadSetup
from sixgun.games.chance import RandomChance
from sixgun.games.gunslingers._data import HAND_SIZES, HOLSTER_START, RANKS, TURNED_DOWN, View
from sixgun.games.gunslingers._secrets import Secrets
from sixgun.games.gunslingers._showdown import Showdown
from sixgun.games.gunslingers._state import GunslingersState
from sixgun.games.gunslingers._table import Table
from sixgun.games.state import State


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
    dealt = Secrets(view, chance)
    hidden = 0
    seen: dict[int, int] = {}
    predating = []
    rows = [(view.street, dealt.street, 0)]
    for seat, each in enumerate(view.seats):
        rows.append((each.holster, dealt.holsters[seat], HOLSTER_START[seat]))
    for places, cards, start in rows:
        for at, place in enumerate(places):
            if not place.face_up:
                hidden |= 1 << start + at
                seen_by = TURNED_DOWN * place.turned_down
                for seat in place.peeked_by:
                    seen_by |= 1 << seat
                if seen_by:
                    seen[cards[at]] = seen_by
                if place.predates_reshuffle:
                    predating.append(cards[at])
    hands = [sorted(hand) for hand in dealt.hands]
    pile: list[int] = list(view.discards[:])
    table = Table(dealt.deck, pile, dealt.street, hands, dealt.holsters, hidden, seen, chance)
    if view.reshuffled:
        table.reshuffled, table.predating = frozenset(view.reshuffled), frozenset(predating)
    return table


def redeals(state: GunslingersState, rng: Random, count: int) -> list[State[View]]:
    """Copies that keep each card that some seat has seen, and draw all other luck afresh.

    Each is a fair shuffle. Together they put cards of evenly spaced ranks in every place, so a mean
    over them is closer to the truth than one over independent shuffles.
    """
    table, chance = state.table, RandomChance(rng)
    unseen = [
        at
        for at, card in enumerate(table.street)
        if table.hidden >> at & 1 and card not in table.seen and card not in table.predating
    ]
    cards = sorted(table.deck + [table.street[at] for at in unseen])
    order = list(range(len(cards)))
    chance.shuffle(order)
    twins = []
    for number in range(count):
        cut = number * len(cards) // count
        shifted = cards[cut:] + cards[:cut]
        twin = state.copy()
        twin.chance = twin.table.luck = chance
        twin.table.deck = [shifted[at] for at in order]
        for at in unseen:
            twin.table.street[at] = twin.table.deck.pop()
        twins.append(twin)
    return list(twins)
