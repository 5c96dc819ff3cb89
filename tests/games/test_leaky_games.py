"""The conformance suite must catch a game that gives a secret away, however it does so."""

import pytest

from sixgun.games import EVERYTHING
from sixgun.games.gunslingers._state import GunslingersState
from sixgun.games.story import Story
from tests.games.conformance import check_secrecy
from tests.games.gunslingers import test_conformance

SUBJECT = test_conformance.TestGunslingers.subject


def in_the_view(patch):
    view = GunslingersState.view
    patch(GunslingersState, "view", lambda state, viewer: view(state, EVERYTHING))


def in_an_event(patch):
    def retell(story, told):
        story.tell(told.seen_by(EVERYTHING))

    patch(Story, "retell", retell)


def in_the_order_of_legal_moves(patch):
    legal = GunslingersState.legal

    def telling(state, seat):
        return sorted(legal(state, seat), reverse=state.table.street[4] % 2 == 1)

    patch(GunslingersState, "legal", telling)


def in_who_is_asked(patch):
    play = GunslingersState.play

    def telling(state, seat, move):
        play(state, seat, move)
        hands = state.table.hands
        state.waiting = [s for s in state.waiting if any(card % 4 == 1 for card in hands[s])]

    patch(GunslingersState, "play", telling)


@pytest.mark.parametrize(
    ("leak", "caught"),
    [
        (in_the_view, "a position leaks"),
        (in_an_event, "an event leaks"),
        (in_the_order_of_legal_moves, "a position leaks"),
        (in_who_is_asked, "a question leaks"),
    ],
)
def test_a_leaky_game_fails(monkeypatch, leak, caught):
    leak(monkeypatch.setattr)
    with pytest.raises(AssertionError, match=caught):
        check_secrecy(SUBJECT, 4, {})
