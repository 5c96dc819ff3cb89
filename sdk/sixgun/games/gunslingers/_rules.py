"""What each move and each card does."""

from collections.abc import Callable
from typing import Final

from sixgun.cards import ACE, JACK, KING, QUEEN
from sixgun.games.gunslingers._data import (
    DISCARD,
    HOLSTER,
    KEEP_OR_REPLACE,
    RANKS,
    REVEAL,
    SURRENDER,
)
from sixgun.games.gunslingers._match import MatchState
from sixgun.games.gunslingers._moves import MOVES, NONE, Kind, Move

Rule = Callable[[MatchState, int, Move], None]


def draw_two(state: MatchState, seat: int, move: Move) -> None:
    state.table.draw(seat, 2)


def others_discard(state: MatchState, seat: int, move: Move) -> None:
    hands = state.table.hands
    state.ask(DISCARD, move, [other for other in state.after(seat) if hands[other]])


def replace_street_card(state: MatchState, seat: int, move: Move) -> None:
    state.table.replace(move.place, face_up=False)


def others_reveal(state: MatchState, seat: int, move: Move) -> None:
    hidden = state.table.hidden
    hiding = [other for other in state.after(seat) if hidden & HOLSTER[other]]
    state.ask(REVEAL, move, hiding)


def peek_in_holster(state: MatchState, seat: int, move: Move) -> None:
    state.table.peek(seat, move.place)


def draw_two_discard_one(state: MatchState, seat: int, move: Move) -> None:
    state.table.draw(seat, 2)
    state.ask(DISCARD, move, [seat] if state.table.hands[seat] else [])


def trade_with_street(state: MatchState, seat: int, move: Move) -> None:
    state.table.swap(seat, move.own, move.place)


def hide_and_draw(state: MatchState, seat: int, move: Move) -> None:
    state.table.turn_down(move.place)
    state.table.draw(seat, 1)


def peek_and_draw(state: MatchState, seat: int, move: Move) -> None:
    state.table.peek(seat, move.place)
    state.table.draw(seat, 1)


def all_surrender(state: MatchState, seat: int, move: Move) -> None:
    holsters = state.table.holsters
    armed = [each for each in (seat, *state.after(seat)) if holsters[each]]
    state.ask(SURRENDER, move, armed)


def peek_then_choose(state: MatchState, seat: int, move: Move) -> None:
    state.table.peek(seat, move.place)
    state.ask(KEEP_OR_REPLACE, move, [seat])


def take_two_more_turns(state: MatchState, seat: int, move: Move) -> None:
    # The end of the Ace's own turn counts one off.
    state.extra_turns = 3


_CARD_RULES: Final[dict[int, Rule]] = {
    2: draw_two,
    3: others_discard,
    4: replace_street_card,
    5: others_reveal,
    6: peek_in_holster,
    7: draw_two_discard_one,
    8: trade_with_street,
    9: hide_and_draw,
    10: peek_and_draw,
    JACK: all_surrender,
    QUEEN: peek_then_choose,
    KING: draw_two,
    ACE: take_two_more_turns,
}


def flip(state: MatchState, seat: int, move: Move) -> None:
    state.table.flip(seat, move.place)
    state.table.draw(seat, 1)


def play(state: MatchState, seat: int, move: Move) -> None:
    table, card = state.table, move.card
    table.hands[seat].remove(card)
    state.in_play = card
    if table.tell is not None:
        table.tell.played(seat, card)
    _CARD_RULES[RANKS[card]](state, seat, move)


def holster_face_down(state: MatchState, seat: int, move: Move) -> None:
    if move.own != NONE:
        state.table.discard_from_holster(seat, move.own)
    state.table.holster(seat, move.card, face_up=False)


def holster_face_up(state: MatchState, seat: int, move: Move) -> None:
    if move.own != NONE:
        state.table.discard_from_holster(seat, move.own)
    state.table.holster(seat, move.card, face_up=True)
    _CARD_RULES[RANKS[move.card]](state, seat, move)


def discard(state: MatchState, seat: int, move: Move) -> None:
    state.table.discard_from_hand(seat, move.card)


def reveal(state: MatchState, seat: int, move: Move) -> None:
    state.table.reveal(seat, move.own)


def surrender(state: MatchState, seat: int, move: Move) -> None:
    state.table.discard_from_holster(seat, move.own)


def keep(state: MatchState, seat: int, move: Move) -> None:
    if state.table.tell is not None:
        state.table.tell.kept(seat, state.resolving_position)
    state.table.draw(seat, 1)


def replace(state: MatchState, seat: int, move: Move) -> None:
    state.table.replace(state.resolving_position, face_up=False)
    state.table.draw(seat, 1)


_MOVE_RULES: Final[dict[Kind, Rule]] = {
    Kind.FLIP: flip,
    Kind.PLAY: play,
    Kind.HOLSTER_DOWN: holster_face_down,
    Kind.HOLSTER_UP: holster_face_up,
    Kind.DISCARD: discard,
    Kind.REVEAL: reveal,
    Kind.SURRENDER: surrender,
    Kind.KEEP: keep,
    Kind.REPLACE: replace,
}

RULES: Final = tuple(_MOVE_RULES[move.kind] for move in MOVES)
"""By move id."""
