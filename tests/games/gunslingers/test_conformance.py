from sixgun.games.chance import KeyedChance
from sixgun.games.gunslingers import GAME
from tests.games.conformance import Conformance, Subject

SEEN_BY_ALL = 1 << 6


def check(state):
    table = state.table
    places = [table.deck, table.pile, table.street, *table.hands, *table.holsters]
    cards = [card for place in places for card in place] + [state.in_play] * bool(state.in_play)
    assert sorted(cards) == list(range(1, 55))
    assert len(table.street) == 5
    assert not table.reshuffled or table.reshuffled >= set(table.deck)
    assert all(len(holster) <= 2 for holster in table.holsters)
    hidden = [cards[at] for _, cards, at in face_down(table)]
    assert len(hidden) == table.hidden.bit_count()
    assert set(table.seen) <= set(hidden)
    assert sum(state.scores()) == 60 * (state.round - bool(state.actors))


def face_down(table):
    """The owner, row and position of each face-down card."""
    rows = [(None, table.street, 0)]
    rows += [(seat, holster, 5 + 2 * seat) for seat, holster in enumerate(table.holsters)]
    return [
        (owner, cards, at)
        for owner, cards, start in rows
        for at in range(len(cards))
        if table.hidden >> start + at & 1
    ]


def scramble(state, viewer, rng):
    """A seat knows its own cards, those that it has looked at, and those that a 9 turned down."""
    table = state.table
    remembered = SEEN_BY_ALL | (1 << viewer if viewer >= 0 else 0)
    unknown = [
        (cards, at)
        for owner, cards, at in face_down(table)
        if owner != viewer and not table.seen.get(cards[at], 0) & remembered
    ]
    for cards in [table.deck, *(hand for seat, hand in enumerate(table.hands) if seat != viewer)]:
        unknown += [(cards, at) for at in range(len(cards))]
    # Everyone saw which cards were reshuffled, so those change places only with one another.
    becomes = {}
    for reshuffled in (False, True):
        old = [cards[at] for cards, at in unknown if (cards[at] in table.reshuffled) == reshuffled]
        becomes |= zip(old, rng.sample(old, len(old)), strict=True)
    table.predating = frozenset(becomes.get(card, card) for card in table.predating)
    for cards, at in unknown:
        cards[at] = becomes[cards[at]]
    table.seen = {becomes.get(card, card): seats for card, seats in table.seen.items()}
    for hand in table.hands:
        hand.sort()
    state.chance = KeyedChance(rng.randbytes(32), [])
    table.luck = state.chance.stream("scrambled")
    state._legal = ()


class TestGunslingers(Conformance):
    subject = Subject(
        GAME,
        [(2, {}), (3, {}), (4, {}), (5, {}), (6, {}), (2, {"rounds": 3}), (6, {"rounds": 2})],
        check,
        scramble,
    )
