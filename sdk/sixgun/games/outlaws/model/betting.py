"""The solved betting of a hand between two seats.

A line is the stake, in chips, after each answer so far, with FOLD for a fold. The tables are by
the shared card's rank, by hand with the shared suit as clubs, and by the line that a bet leads to.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

from sixgun import cards
from sixgun.cards import Card
from sixgun.games.outlaws import GAME, POKER_DECK, Action, View
from sixgun.games.outlaws.model.files import arrays

Line = tuple[int, ...]

FOLD = -1
CHIP = 10
PARTS = 250
"""The tables count probabilities in these parts, and losses in half dollars."""
_MOST_CHIPS = 5
_SAFE = 160
"""With this much at the deal, a gang still has the $100 that it needs after any hand."""


def answers(line: Line) -> list[int]:
    """None once the betting is over."""
    stake = line[-1] if line else 0
    if stake == FOLD or line[-2:] == (stake, stake):
        return []
    return [FOLD] * (stake > 0) + list(range(stake, _MOST_CHIPS + 1))


def _lines_after(line: Line) -> Iterator[Line]:
    for answer in answers(line):
        yield (*line, answer)
        yield from _lines_after((*line, answer))


LINES = {line: number for number, line in enumerate(_lines_after(()))}
SHARED = [card for card in POKER_DECK if cards.suit(card) == cards.CLUBS]
HANDS: list[list[tuple[Card, Card]]] = [
    list(combinations([card for card in POKER_DECK[::-1] if card != shared], 2))
    for shared in SHARED
]


def is_solved(view: View, legal: Sequence[int]) -> bool:
    """Whether two seats are betting, neither can be put out by it, and any bet may be made."""
    if view.phase != View.PHASE_BET:
        return False
    dealt = [seat for seat in view.seats if seat.cards]
    safe = all(seat.money + seat.bet + CHIP >= _SAFE for seat in dealt)
    return len(dealt) == 2 and safe and solution(view).keys() <= set(legal)


def solution(view: View) -> dict[int, tuple[float, float]]:
    """For each bet: how often to make it, and the dollars that it loses beside the best one."""
    turn = cards.suit(view.shared) or 0
    low, high = sorted(
        cards.card(cards.rank(card), ((cards.suit(card) or 0) - turn) % 4)
        for card in view.seats[view.seat].cards
    )
    rank = cards.rank(view.shared) - 10
    hand, tables = HANDS[rank].index((high, low)), arrays("outlaws-betting")
    line = tuple(bet.stake // CHIP for bet in view.betting)
    found = {}
    for answer in answers(line):
        at = rank, hand, LINES[*line, answer]
        found[_move(view, answer)] = int(tables["mix"][at]) / PARTS, int(tables["loss"][at]) / 2
    return found


def _move(view: View, answer: int) -> int:
    if answer == FOLD:
        return GAME.action_id(Action(fold=Action.Fold()))
    if answer * CHIP == view.stake:
        return GAME.action_id(Action(call=Action.Call()))
    return GAME.action_id(Action(raise_to=Action.RaiseTo(stake=answer * CHIP)))
