"""What a seat may do when it is asked. The default move always comes first.

The choices may rest on the seat's own secrets. Whether it is asked never does.
"""

from collections.abc import Callable
from functools import cache
from typing import Final

from sixgun.games.outlaws import _data as data
from sixgun.games.outlaws import _moves as move
from sixgun.games.outlaws._data import (
    BANK_JOB,
    BET,
    CHIP,
    DUEL_BONUSES,
    FAST_HORSE,
    MAX_SEATS,
    MAX_STAKE,
    PARDON,
    REWARD_PRICE,
    ROW,
    UP_THE_SLEEVE,
    Phase,
)
from sixgun.games.outlaws._duels import duellist
from sixgun.games.outlaws._table import Table

Moves = tuple[int, ...]

_RAISES: Final = {
    stake: tuple(move.RAISE_TO + chips for chips in range(stake // CHIP + 1, MAX_STAKE // CHIP + 1))
    for stake in range(0, MAX_STAKE + 1, CHIP)
}
_CHECK_OR_RAISE: Final = {stake: (move.CALL, *raises) for stake, raises in _RAISES.items()}
_FOLD_CALL_OR_RAISE: Final = {
    stake: (move.FOLD, move.CALL, *raises) for stake, raises in _RAISES.items()
}


def gangs(table: Table, seat: int) -> Moves:
    return tuple([move.PICK_GANG + gang for gang in range(MAX_SEATS) if gang not in table.gangs])


def players(table: Table, seat: int) -> Moves:
    moves: Moves = ()
    for outlaw in table.living[seat]:
        if not table.played[outlaw]:
            moves += (move.PICK_OUTLAW + outlaw % ROW,)
    return moves


def bets(table: Table, seat: int) -> Moves:
    stake = table.stake
    return _FOLD_CALL_OR_RAISE[stake] if stake > table.bets[seat] else _CHECK_OR_RAISE[stake]


def purchases(table: Table, seat: int) -> Moves:
    moves: Moves = (move.DECLINE,)
    for outlaw in table.living[seat]:
        if not table.rewards[outlaw] and table.money[outlaw] >= REWARD_PRICE:
            moves += (move.BUY_REWARD + outlaw % ROW,)
    return moves


def holdups(table: Table, seat: int) -> Moves:
    moves: Moves = (move.DECLINE,)
    for other in table.order:
        if other != seat:
            moves += _pairings(table.living[seat], table.living[other])
    return moves


def answers(table: Table, seat: int) -> Moves:
    assert table.holdup is not None
    _, rival = table.holdup
    if table.rewards[rival] == FAST_HORSE:
        return (move.COWER, move.FIGHT, _use(table, rival))
    return (move.COWER, move.FIGHT)


def cards_against_sheriff(table: Table, seat: int) -> Moves:
    outlaw = duellist(table, seat)
    if table.rewards[outlaw] == FAST_HORSE:
        return (move.DECLINE, _use(table, outlaw))
    return duel_cards(table, seat)


def duel_cards(table: Table, seat: int) -> Moves:
    outlaw = duellist(table, seat)
    if table.rewards[outlaw] in DUEL_BONUSES:
        return (move.DECLINE, _use(table, outlaw))
    return (move.DECLINE,)


CHOICES: Final[dict[Phase, Callable[[Table, int], Moves]]] = {
    data.DRAFT: gangs,
    data.PICK: players,
    data.BET: bets,
    data.SHERIFF: cards_against_sheriff,
    data.BUY: purchases,
    data.HOLDUP: holdups,
    data.ANSWER: answers,
    data.DUEL: duel_cards,
}


def ask(table: Table, phase: Phase, seat: int, moves: Moves) -> None:
    """Open a question, adding the seat's free cards to its own choices."""
    rewards = table.rewards
    for outlaw in table.living[seat]:
        card = rewards[outlaw]
        if card < PARDON:
            continue
        if card == UP_THE_SLEEVE:
            if phase == BET and table.playing[seat] == outlaw:
                moves += (_use(table, outlaw), move.SLEEVE_SECOND_CARD + outlaw % ROW)
        elif table.bank if card == BANK_JOB else table.wanted[outlaw]:
            moves += (_use(table, outlaw),)
    table.phase = phase
    table.actors = (seat,)
    table.moves = moves


def ask_again(table: Table, seat: int) -> None:
    ask(table, table.phase, seat, CHOICES[table.phase](table, seat))


def _use(table: Table, outlaw: int) -> int:
    return move.USE_CARD + ROW * table.rewards[outlaw] + outlaw % ROW


@cache
def _pairings(robbers: tuple[int, ...], rivals: tuple[int, ...]) -> Moves:
    return tuple(
        move.HOLD_UP + ROW * rival + robber % ROW for rival in rivals for robber in robbers
    )
