"""Writes a seat's encoded view straight from the state. A test holds it equal to `encode`."""

from typing import Any, Final

from sixgun.games.outlaws._data import (
    ALL_MONEY,
    ANTE,
    BET,
    DUEL,
    GANGS,
    MAX_SEATS,
    MAX_STAKE,
    POKER_DECK,
    REWARD_COUNTS,
    ROW,
    SHERIFF,
    WANTED_DECK,
)
from sixgun.games.outlaws._encoding import HORIZON, START, TOP_DUEL_SPEED, TOP_SPEED
from sixgun.games.outlaws._strength import strength
from sixgun.games.outlaws._table import NO_GANG, Table

_FIRST_CARD: Final = int(POKER_DECK[0])
_ALL_CARDS: Final = sum([1 << card for card in POKER_DECK])
_COPIES: Final = [0, *REWARD_COUNTS.values()]
_SEAT: Final = START["seat"]
_PHASE: Final = START["phase"]
_ROUNDS_LEFT: Final = START["rounds_left"]
_BANK: Final = START["bank"]
_POT: Final = START["pot"]
_STAKE: Final = START["stake"]
_SHARED: Final = START["shared"]
_CARDS: Final = START["cards"]
_SET_ASIDE: Final = START["set_aside"]
_STRENGTH: Final = START["strength"]
_DUEL: Final = START["duel"]
_REWARD_DISCARDS: Final = START["reward_discards"]
_WANTED_DISCARDS: Final = START["wanted_discards"]
_OWN_REWARDS: Final = START["own_rewards"]
_IN: Final = START["in"]
_DEALER: Final = START["dealer"]
_WAITING: Final = START["waiting"]
_FOLDED: Final = START["folded"]
_SWAPPED: Final = START["swapped"]
_BET: Final = START["bet"]
_GANG: Final = START["gang"]
_ALIVE: Final = START["alive"]
_MONEY: Final = START["money"]
_PLAYED: Final = START["played"]
_PLAYING: Final = START["playing"]
_HAS_REWARD: Final = START["has_reward"]
_SPEED_SHOWN: Final = START["speed_shown"]
_ATTACKER: Final = START["attacker"]
_DEFENDER: Final = START["defender"]
_SPEED: Final = START["speed"]
_WANTED: Final = START["wanted"]


def observe(table: Table, viewer: int, row: Any) -> None:
    seats = len(table.gangs)
    row[_SEAT + viewer] = 1.0
    row[_PHASE + table.phase - 1] = 1.0
    row[_ROUNDS_LEFT] = min(table.max_rounds - table.round, HORIZON) / HORIZON
    row[_BANK] = table.bank / ALL_MONEY
    row[_POT] = table.pot / (MAX_SEATS * (ANTE + MAX_STAKE))
    row[_STAKE] = table.stake / MAX_STAKE
    row[_DEALER + (table.dealer - viewer) % seats] = 1.0
    for seat in table.waiting:
        row[_WAITING + (seat - viewer) % seats] = 1.0
    _poker_cards(table, viewer, row)
    _discards(table, row)
    _duel(table, viewer, row)
    for seat in range(seats):
        if not table.out_in_round[seat]:
            _seat(table, seat, (seat - viewer) % seats, row)


def _poker_cards(table: Table, viewer: int, row: Any) -> None:
    hand, unseen = table.hands[viewer], _ALL_CARDS & ~(1 << table.shared)
    if table.shared:
        row[_SHARED + table.shared - _FIRST_CARD] = 1.0
    for card in hand:
        row[_CARDS + card - _FIRST_CARD] = 1.0
        unseen &= ~(1 << card)
    for card in table.set_aside[viewer]:
        row[_SET_ASIDE + card - _FIRST_CARD] = 1.0
        unseen &= ~(1 << card)
    if table.phase != BET and len(table.contenders) > 1:
        for seat in table.contenders:
            for card in table.hands[seat]:
                unseen &= ~(1 << card)
    if hand:
        row[_STRENGTH] = strength(hand[0], hand[1], table.shared, unseen)


def _discards(table: Table, row: Any) -> None:
    counts = [0] * len(_COPIES)
    for reward in table.reward_discards:
        counts[reward] += 1
    for card in range(1, len(counts)):
        if counts[card]:
            row[_REWARD_DISCARDS + card - 1] = counts[card] / _COPIES[card]
    for wanted in table.wanted_discards:
        row[_WANTED_DISCARDS + wanted - 1] = 1.0


def _duel(table: Table, viewer: int, row: Any) -> None:
    duel, first, outlaws = table.duel, ROW * viewer, len(table.speeds)
    if duel is not None and table.phase in (SHERIFF, DUEL):
        row[_DUEL] = (duel.attacker.speed + duel.attacker.bonus) / TOP_DUEL_SPEED
        row[_DUEL + 1] = (duel.defender.speed + duel.defender.bonus) / TOP_DUEL_SPEED
        if table.phase == SHERIFF:
            row[_DEFENDER + (duel.defender.outlaw - first) % outlaws] = 1.0
    if table.holdup is not None:
        robber, rival = table.holdup
        row[_ATTACKER + (robber - first) % outlaws] = 1.0
        row[_DEFENDER + (rival - first) % outlaws] = 1.0


def _seat(table: Table, seat: int, at: int, row: Any) -> None:
    """Write a seat that is `at` places from the viewer."""
    row[_IN + at] = 1.0
    if table.gangs[seat] == NO_GANG:
        return
    row[_GANG + len(GANGS) * at + table.gangs[seat]] = 1.0
    if table.hands[seat] and seat not in table.contenders:
        row[_FOLDED + at] = 1.0
    row[_SWAPPED + at] = len(table.set_aside[seat])
    row[_BET + at] = table.bets[seat] / MAX_STAKE
    for outlaw in table.living[seat]:
        slot, reward = ROW * at + outlaw % ROW, table.rewards[outlaw]
        row[_ALIVE + slot] = 1.0
        row[_MONEY + slot] = table.money[outlaw] / ALL_MONEY
        if table.played[outlaw]:
            row[_PLAYED + slot] = 1.0
        if table.playing[seat] == outlaw:
            row[_PLAYING + slot] = 1.0
        if reward:
            row[_HAS_REWARD + slot] = 1.0
        if reward and at == 0:
            row[_OWN_REWARDS + (len(_COPIES) - 1) * slot + reward - 1] = 1.0
        if table.speed_shown[outlaw]:
            row[_SPEED_SHOWN + slot] = 1.0
        if table.speed_shown[outlaw] or at == 0:
            row[_SPEED + TOP_SPEED * slot + table.speeds[outlaw] - 1] = 1.0
        else:
            speeds = _unshown_speeds(table, seat)
            for speed in speeds:
                row[_SPEED + TOP_SPEED * slot + speed - 1] = speeds.count(speed) / len(speeds)
        for wanted in table.wanted[outlaw]:
            row[_WANTED + len(WANTED_DECK) * slot + wanted - 1] = 1.0


def _unshown_speeds(table: Table, seat: int) -> list[int]:
    speeds = list(GANGS[table.gangs[seat]])
    for outlaw in range(ROW * seat, ROW * seat + ROW):
        if table.speed_shown[outlaw]:
            speeds.remove(table.speeds[outlaw])
    return speeds
