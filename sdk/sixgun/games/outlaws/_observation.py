"""`Game.observe`: what `encode` gives, but straight from the state, which is many times quicker."""

from functools import cache
from typing import Final

from sixgun.games._rows import Rows
from sixgun.games.outlaws._aids import without
from sixgun.games.outlaws._data import (
    ALL_MONEY,
    ANTE,
    BET,
    DUEL,
    MAX_SEATS,
    MAX_STAKE,
    POKER_DECK,
    REWARD_COUNTS,
    ROW,
    SHERIFF,
    TOP_DUEL_SPEED,
    TOP_SPEED,
    WANTED_DECK,
)
from sixgun.games.outlaws._encoding import HORIZON, START
from sixgun.games.outlaws._strength import strength
from sixgun.games.outlaws._table import NO_GANG, Table

_FIRST_CARD: Final = int(POKER_DECK[0])
_ALL_CARDS: Final = sum([1 << card for card in POKER_DECK])
_REWARDS: Final = len(REWARD_COUNTS)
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


def observe(table: Table, viewer: int, row: Rows) -> None:
    seats = len(table.gangs)
    row.mark(_SEAT + viewer)
    row.mark(_PHASE + table.phase - 1)
    row.put(_ROUNDS_LEFT, min(table.max_rounds - table.round, HORIZON) / HORIZON)
    row.put(_BANK, table.bank / ALL_MONEY)
    row.put(_POT, table.pot / (MAX_SEATS * (ANTE + MAX_STAKE)))
    row.put(_STAKE, table.stake / MAX_STAKE)
    row.mark(_DEALER + (table.dealer - viewer) % seats)
    for seat in table.waiting:
        row.mark(_WAITING + (seat - viewer) % seats)
    _poker_cards(table, viewer, row)
    _discards(table, row)
    _duel(table, viewer, row)
    for seat in range(seats):
        if not table.out_in_round[seat]:
            _seat(table, seat, (seat - viewer) % seats, row)


def _poker_cards(table: Table, viewer: int, row: Rows) -> None:
    hand, unseen = table.hands[viewer], _ALL_CARDS & ~(1 << table.shared)
    if table.shared:
        row.mark(_SHARED + table.shared - _FIRST_CARD)
    for card in hand:
        row.mark(_CARDS + card - _FIRST_CARD)
        unseen &= ~(1 << card)
    for card in table.set_aside[viewer]:
        row.mark(_SET_ASIDE + card - _FIRST_CARD)
        unseen &= ~(1 << card)
    if table.phase != BET and len(table.contenders) > 1:
        for seat in table.contenders:
            for card in table.hands[seat]:
                unseen &= ~(1 << card)
    if hand:
        row.put(_STRENGTH, strength(hand[0], hand[1], table.shared, unseen))


def _discards(table: Table, row: Rows) -> None:
    discards, copies = table.reward_discards, table.tables.reward_counts
    for reward in discards:
        row.put(_REWARD_DISCARDS + reward - 1, discards.count(reward) / copies[reward])
    for wanted in table.wanted_discards:
        row.mark(_WANTED_DISCARDS + wanted - 1)


def _duel(table: Table, viewer: int, row: Rows) -> None:
    duel, first, outlaws = table.duel, ROW * viewer, len(table.speeds)
    if duel is not None and table.phase in (SHERIFF, DUEL):
        row.put(_DUEL, (duel.attacker.speed + duel.attacker.bonus) / TOP_DUEL_SPEED)
        row.put(_DUEL + 1, (duel.defender.speed + duel.defender.bonus) / TOP_DUEL_SPEED)
        if table.phase == SHERIFF:
            row.mark(_DEFENDER + (duel.defender.outlaw - first) % outlaws)
    if table.holdup is not None:
        robber, rival = table.holdup
        row.mark(_ATTACKER + (robber - first) % outlaws)
        row.mark(_DEFENDER + (rival - first) % outlaws)


def _seat(table: Table, seat: int, at: int, row: Rows) -> None:
    """Write a seat that is `at` places from the viewer."""
    row.mark(_IN + at)
    if table.gangs[seat] == NO_GANG:
        return
    row.mark(_GANG + MAX_SEATS * at + table.gangs[seat])
    if table.hands[seat] and seat not in table.contenders:
        row.mark(_FOLDED + at)
    if table.set_aside[seat]:
        row.mark(_SWAPPED + at)
    if table.bets[seat]:
        row.put(_BET + at, table.bets[seat] / MAX_STAKE)
    chances = _speed_chances(table, seat) if at else ()
    for outlaw in table.living[seat]:
        slot, reward = ROW * at + outlaw % ROW, table.rewards[outlaw]
        row.mark(_ALIVE + slot)
        row.put(_MONEY + slot, table.money[outlaw] / ALL_MONEY)
        if table.played[outlaw]:
            row.mark(_PLAYED + slot)
        if table.playing[seat] == outlaw:
            row.mark(_PLAYING + slot)
        if reward:
            row.mark(_HAS_REWARD + slot)
        if reward and at == 0:
            row.mark(_OWN_REWARDS + _REWARDS * slot + reward - 1)
        if table.speed_shown[outlaw]:
            row.mark(_SPEED_SHOWN + slot)
        if table.speed_shown[outlaw] or at == 0:
            row.mark(_SPEED + TOP_SPEED * slot + table.speeds[outlaw] - 1)
        else:
            for speed, chance in chances:
                row.put(_SPEED + TOP_SPEED * slot + speed - 1, chance)
        for wanted in table.wanted[outlaw]:
            row.mark(_WANTED + len(WANTED_DECK) * slot + wanted - 1)


def _speed_chances(table: Table, seat: int) -> tuple[tuple[int, float], ...]:
    """Each speed that the seat's outlaws may have if they have shown none, with its chance."""
    shown: tuple[int, ...] = ()
    for outlaw in range(ROW * seat, ROW * seat + ROW):
        if table.speed_shown[outlaw]:
            shown += (table.speeds[outlaw],)
    return _chances(table.tables.gangs[table.gangs[seat]], shown)


@cache
def _chances(gang: tuple[int, ...], shown: tuple[int, ...]) -> tuple[tuple[int, float], ...]:
    left = without(gang, shown)
    return tuple([(speed, left.count(speed) / len(left)) for speed in set(left)])
