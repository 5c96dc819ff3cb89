"""Drawing and discarding reward and wanted cards, and what the free cards do."""

from collections.abc import Iterable
from typing import TypeVar

from sixgun.games.outlaws._data import (
    BANK_JOB_LOOT,
    NO_REWARD,
    NO_WANTED,
    REWARD_PRICE,
    ROW,
    Reward,
    Wanted,
)
from sixgun.games.outlaws._poker import higher_first
from sixgun.games.outlaws._table import Table

T = TypeVar("T", bound=int)


def shuffled(table: Table, label: str, cards: Iterable[T]) -> list[T]:
    deck = sorted(cards)
    table.chance.stream(label).shuffle(deck)
    return deck


def buy_reward(table: Table, outlaw: int) -> None:
    # Every deck has a card for each outlaw, so there is always one to draw.
    if not table.reward_deck:
        table.reward_rebuilds += 1
        label = f"rewards/{table.reward_rebuilds}"
        table.reward_deck = shuffled(table, label, table.reward_discards)
        table.reward_discards = ()
        if table.narrator is not None:
            table.narrator.rewards_rebuilt(len(table.reward_deck))
    table.money[outlaw] -= REWARD_PRICE
    table.bank += REWARD_PRICE
    table.rewards[outlaw] = table.reward_deck.pop()
    table.drawn_from[outlaw] = table.reward_rebuilds
    if table.narrator is not None:
        table.narrator.reward_bought(outlaw, table.rewards[outlaw])


def draw_wanted(table: Table, outlaw: int) -> None:
    if not table.wanted_deck and table.wanted_discards:
        table.wanted_rebuilds += 1
        label = f"wanted/{table.wanted_rebuilds}"
        table.wanted_deck = shuffled(table, label, table.wanted_discards)
        table.wanted_discards = ()
        if table.narrator is not None:
            table.narrator.wanted_rebuilt(len(table.wanted_deck))
    card = NO_WANTED
    if table.wanted_deck:
        card = table.wanted_deck.pop()
        table.wanted[outlaw] = tuple(sorted((*table.wanted[outlaw], card)))
    if table.narrator is not None:
        table.narrator.wanted_drawn(outlaw, card)


def discard_reward(table: Table, outlaw: int) -> Reward:
    card = table.rewards[outlaw]
    if card:
        table.rewards[outlaw] = NO_REWARD
        table.drawn_from[outlaw] = 0
        table.reward_discards += (card,)
    return card


def discard_wanted(table: Table, outlaw: int) -> tuple[Wanted, ...]:
    cards = table.wanted[outlaw]
    table.wanted[outlaw] = ()
    table.wanted_discards += cards
    return cards


def show_reward(table: Table, outlaw: int) -> Reward:
    card = discard_reward(table, outlaw)
    if table.narrator is not None:
        table.narrator.card_used(outlaw, card)
    return card


def pardon(table: Table, outlaw: int) -> None:
    discard_reward(table, outlaw)
    forgiven = discard_wanted(table, outlaw)
    if table.narrator is not None:
        table.narrator.pardoned(outlaw, forgiven)


def swap_private_card(table: Table, outlaw: int, index: int) -> None:
    """Up the Sleeve."""
    discard_reward(table, outlaw)
    seat = outlaw // ROW
    hand, drawn = table.hands[seat], table.poker_deck.pop()
    table.set_aside[seat] = (hand[index],)
    table.hands[seat] = higher_first(hand[1 - index], drawn)
    if table.narrator is not None:
        table.narrator.card_swapped(outlaw, hand[index], drawn)


def rob_bank(table: Table, outlaw: int) -> None:
    """Bank Job."""
    discard_reward(table, outlaw)
    loot = min(BANK_JOB_LOOT, table.bank)
    table.bank -= loot
    table.money[outlaw] += loot
    if table.narrator is not None:
        table.narrator.bank_robbed(outlaw, loot)
    draw_wanted(table, outlaw)
