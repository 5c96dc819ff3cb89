"""`Game.observe`: what `encode` gives, but straight from the state, which is many times quicker."""

from typing import Final

from sixgun.games._rows import Rows
from sixgun.games.outlaws._data import (
    ALL_MONEY,
    ANTE,
    BET,
    CHIP,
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
from sixgun.support.native import i64

_FIRST_CARD: Final = int(POKER_DECK[0])
_HORIZON: Final = HORIZON
_ALL_CARDS: Final = sum([1 << card for card in POKER_DECK])
_REWARDS: Final = len(REWARD_COUNTS)
_WANTED_CARDS: Final = len(WANTED_DECK)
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


def observe(table: Table, viewer: i64, row: Rows) -> None:
    seats: i64 = len(table.gangs)
    row.mark(_SEAT + viewer)
    row.mark(_PHASE + table.phase - 1)
    row.ratio(_ROUNDS_LEFT, min(table.max_rounds - table.round, _HORIZON), _HORIZON)
    row.ratio(_BANK, table.bank // CHIP, ALL_MONEY // CHIP)
    row.ratio(_POT, table.pot // CHIP, MAX_SEATS * (ANTE + MAX_STAKE) // CHIP)
    row.ratio(_STAKE, table.stake, MAX_STAKE)
    row.mark(_DEALER + (table.dealer - viewer) % seats)
    for seat in table.waiting:
        row.mark(_WAITING + (seat - viewer) % seats)
    _poker_cards(table, viewer, row)
    _discards(table, row)
    _duel(table, viewer, row)
    for each in range(seats):
        if not table.out_in_round[each]:
            _seat(table, each, (each - viewer) % seats, row)


def _poker_cards(table: Table, viewer: i64, row: Rows) -> None:
    hand = table.hands[viewer]
    shared: i64 = table.shared
    seen: i64 = 1 << shared
    card: i64
    if shared:
        row.mark(_SHARED + shared - _FIRST_CARD)
    for card in hand:
        row.mark(_CARDS + card - _FIRST_CARD)
        seen |= 1 << card
    for card in table.set_aside[viewer]:
        row.mark(_SET_ASIDE + card - _FIRST_CARD)
        seen |= 1 << card
    if table.phase != BET and len(table.contenders) > 1:
        for seat in table.contenders:
            for card in table.hands[seat]:
                seen |= 1 << card
    if hand:
        row.put(_STRENGTH, strength(hand[0], hand[1], shared, _ALL_CARDS & ~seen))


def _discards(table: Table, row: Rows) -> None:
    discards, copies = table.reward_discards, table.tables.reward_counts
    for reward in discards:
        row.ratio(_REWARD_DISCARDS + reward - 1, _count(discards, reward), copies[reward])
    for wanted in table.wanted_discards:
        row.mark(_WANTED_DISCARDS + wanted - 1)


def _duel(table: Table, viewer: i64, row: Rows) -> None:
    duel, first, outlaws = table.duel, ROW * viewer, len(table.speeds)
    if duel is not None and table.phase in (SHERIFF, DUEL):
        row.ratio(_DUEL, duel.attacker.speed + duel.attacker.bonus, TOP_DUEL_SPEED)
        row.ratio(_DUEL + 1, duel.defender.speed + duel.defender.bonus, TOP_DUEL_SPEED)
        if table.phase == SHERIFF:
            row.mark(_DEFENDER + (duel.defender.outlaw - first) % outlaws)
    if table.holdup is not None:
        robber, rival = table.holdup
        row.mark(_ATTACKER + (robber - first) % outlaws)
        row.mark(_DEFENDER + (rival - first) % outlaws)


def _seat(table: Table, seat: i64, at: i64, row: Rows) -> None:
    """Write a seat that is `at` places from the viewer."""
    row.mark(_IN + at)
    gang: i64 = table.gangs[seat]
    if gang == NO_GANG:
        return
    row.mark(_GANG + MAX_SEATS * at + gang)
    if table.hands[seat] and not _count(table.contenders, seat):
        row.mark(_FOLDED + at)
    if table.set_aside[seat]:
        row.mark(_SWAPPED + at)
    row.ratio(_BET + at, table.bets[seat], MAX_STAKE)
    playing: i64 = table.playing[seat]
    unplaced = _unplaced_speeds(table, seat) if at else 0
    outlaw: i64
    for outlaw in table.living[seat]:
        slot = outlaw + ROW * (at - seat)
        reward: i64 = table.rewards[outlaw]
        row.mark(_ALIVE + slot)
        row.ratio(_MONEY + slot, table.money[outlaw] // CHIP, ALL_MONEY // CHIP)
        if table.played[outlaw]:
            row.mark(_PLAYED + slot)
        if playing == outlaw:
            row.mark(_PLAYING + slot)
        if reward:
            row.mark(_HAS_REWARD + slot)
        if reward and at == 0:
            row.mark(_OWN_REWARDS + _REWARDS * slot + reward - 1)
        is_shown = table.speed_shown[outlaw]
        if is_shown:
            row.mark(_SPEED_SHOWN + slot)
        if is_shown or at == 0:
            row.mark(_SPEED + TOP_SPEED * slot + table.speeds[outlaw] - 1)
        else:
            _speed_chances(unplaced, _SPEED + TOP_SPEED * slot, row)
        for wanted in table.wanted[outlaw]:
            row.mark(_WANTED + _WANTED_CARDS * slot + wanted - 1)


def _unplaced_speeds(table: Table, seat: i64) -> i64:
    """Count the gang's cards that a rival cannot place, in hexadecimal digits.

    The last digit counts them all, and those before it each speed from 1.
    """
    counts: i64 = 0
    speed: i64
    for speed in table.tables.gangs[table.gangs[seat]]:
        counts += (1 << 4 * speed) + 1
    for outlaw in range(ROW * seat, ROW * seat + ROW):
        if table.speed_shown[outlaw]:
            speed = table.speeds[outlaw]
            counts -= (1 << 4 * speed) + 1
    return counts


def _speed_chances(unplaced: i64, place: i64, row: Rows) -> None:
    cards = unplaced & 15
    while unplaced := unplaced >> 4:
        if unplaced & 15:
            row.ratio(place, unplaced & 15, cards)
        place += 1


def _count(items: tuple[int, ...], wanted: i64) -> int:
    """As `tuple.count`, which the compiler leaves to the interpreter."""
    found = 0
    for item in items:
        if item == wanted:
            found += 1
    return found
