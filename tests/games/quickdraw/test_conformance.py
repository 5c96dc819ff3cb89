from collections import Counter
from itertools import product

from sixgun.games import EVERYTHING
from sixgun.games.chance import KeyedChance
from sixgun.games.quickdraw import ACTION_DECK, DICE, GAME, GUNSLINGERS, View
from tests.games.conformance import Conformance, Subject


def check(state):
    view = state.view(EVERYTHING)
    gunslingers, cards = [], []
    for seat, side, rival in zip(state.seats, view.seats, view.seats[::-1], strict=True):
        owned = [one.number for one in (side.out, *side.reserve, *side.dead) if one.number]
        assert len(owned) == 3
        assert len(side.cards) + len(side.played) == 3 * view.options.action_cards
        gunslingers += owned
        cards += [*side.cards, *side.played]
        if view.duel:
            assert seat.shown.bit_count() == 9
            assert all(face in die for face, die in zip(side.faces, DICE, strict=True))
        if view.phase == View.PHASE_DUEL:
            assert len(side.locked) < len(rival.out.hand)
            assert all(side.faces[d] in rival.out.hand or side.faces[d] > 52 for d in side.locked)
    assert len(set(gunslingers)) == 6
    assert Counter(cards) <= Counter(ACTION_DECK)


def scramble(state, viewer, rng):
    """Deal the other hands again, redo or undo their sealed answers, and change all future luck."""
    others = [seat for seat in state.seats if seat.number != viewer]
    gunslingers, cards = set(GUNSLINGERS), Counter(ACTION_DECK)
    for seat in state.seats:
        gunslingers -= {seat.out, *seat.dead, *(() if seat in others else seat.reserve)}
        cards -= Counter(seat.played + (() if seat in others else seat.cards))
    gunslingers = rng.sample(sorted(gunslingers), len(gunslingers))
    cards = rng.sample(sorted(cards.elements()), cards.total())
    for seat in others:
        seat.reserve = tuple(sorted(gunslingers.pop() for _ in seat.reserve))
        seat.cards = tuple(sorted(cards.pop() for _ in seat.cards))

    state.chance = KeyedChance(rng.randbytes(32), [])
    for seat in state.seats:
        seat.luck = state.chance.stream(str(seat.number))

    own = [(seat, seat.sealed) for seat in state.seats if seat not in others and seat.sealed >= 0]
    state.ask(*(seat.asked for seat in state.seats))
    is_sealed = state.options.pace == state.options.PACE_BEATS or not state.duel
    if own:
        state.seal(*own[0])
    elif len(state.actors) == 2 and is_sealed and rng.random() < 0.5:
        early = rng.choice(others)
        state.seal(early, rng.choice(early.moves))


class TestQuickdraw(Conformance):
    subject = Subject(
        GAME,
        [
            (2, {"pace": pace, "fouls": fouls, "action_cards": cards})
            for pace, fouls, cards in product(
                ("beats", "live"), ("refused", "called"), ("on", "off")
            )
        ],
        check,
        scramble,
    )
