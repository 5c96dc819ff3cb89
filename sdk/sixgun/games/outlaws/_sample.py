"""A playable table from a view alone."""

from random import Random

from sixgun.games.chance import RandomChance
from sixgun.games.outlaws._aids import unseen_cards, unseen_rewards, unseen_speeds, without
from sixgun.games.outlaws._choices import ask_again
from sixgun.games.outlaws._data import DRAFT, ROW, WANTED_DECK, Reward
from sixgun.games.outlaws._guesses import check_guesses
from sixgun.games.outlaws._poker import higher_first
from sixgun.games.outlaws._records import number, read_duel, read_showdown
from sixgun.games.outlaws._state import OutlawsState
from sixgun.games.outlaws._table import Table
from sixgun.games.outlaws._variants import card_tables
from sixgun.games.state import State
from sixgun.v1.outlaws_pb2 import OutlawsView as View


def sample(view: View, rng: Random) -> OutlawsState:
    tables = card_tables(view)
    check_guesses(view, tables)
    chance = RandomChance(rng)
    table = OutlawsState(tables, len(view.seats), view.options.max_rounds, chance)
    _copy_what_is_public(table, view)
    for seat in range(len(view.seats)):
        if view.seats[seat].HasField("gang"):
            _stand_gang(table, view, seat, chance)
    if view.shared:
        _deal_poker_cards(table, view, chance)
    _deal_rewards(table, view, chance)
    held = [card for cards in table.wanted for card in cards]
    table.wanted_deck = without(WANTED_DECK, [*held, *table.wanted_discards])
    chance.shuffle(table.wanted_deck)
    if view.HasField("actor"):
        ask_again(table, view.actor)
    return table


def redeals(state: OutlawsState, rng: Random, count: int) -> list[State[View]]:
    """Copies that keep all that some seat has seen, and draw all other luck afresh."""
    chance = RandomChance(rng)
    twins = [state.copy() for _ in range(count)]
    for twin in twins:
        twin.chance = chance
        chance.shuffle(twin.poker_deck)
        chance.shuffle(twin.reward_deck)
        chance.shuffle(twin.wanted_deck)
    return list(twins)


def _copy_what_is_public(table: Table, view: View) -> None:
    table.phase = view.phase
    table.waiting = tuple(view.waiting)
    table.round = view.round
    table.dealer = view.dealer
    table.bank = view.bank
    table.pot = view.pot
    table.stake = view.stake
    table.shared = view.shared
    table.reward_discards = tuple(view.reward_discards)
    table.reward_rebuilds = view.reward_rebuilds
    table.wanted_discards = tuple(view.wanted_discards)
    table.out_in_round = [seat.out_in_round for seat in view.seats]
    table.bets = [seat.bet for seat in view.seats]
    table.betting = tuple((bet.seat, bet.kind, bet.stake) for bet in view.betting)
    if view.phase != DRAFT:
        order = table.order[view.dealer + 1 :] + table.order[: view.dealer + 1]
        table.order = tuple(seat for seat in order if not table.out_in_round[seat])
    if view.HasField("holdup"):
        table.holdup = (number(view.holdup.robber), number(view.holdup.rival))
    if view.HasField("duel"):
        table.duel = read_duel(view.duel)
    if view.HasField("showdown"):
        table.showdown = read_showdown(view.showdown)


def _stand_gang(table: Table, view: View, seat: int, chance: RandomChance) -> None:
    seen, unseen = view.seats[seat], unseen_speeds(view, seat)
    chance.shuffle(unseen)
    table.gangs[seat] = seen.gang
    table.put_away[seat] = tuple(sorted(speed or unseen.pop() for speed in seen.put_away))
    if seen.HasField("playing"):
        table.playing[seat] = ROW * seat + seen.playing
    for at, outlaw in enumerate(seen.outlaws, ROW * seat):
        if outlaw.alive:
            table.living[seat] += (at,)
        table.speeds[at] = outlaw.speed or unseen.pop()
        table.speed_shown[at] = outlaw.speed_shown
        table.money[at] = outlaw.money
        table.played[at] = outlaw.played
        table.wanted[at] = tuple(outlaw.wanted)


def _deal_poker_cards(table: Table, view: View, chance: RandomChance) -> None:
    deck = table.poker_deck = unseen_cards(view)
    chance.shuffle(deck)
    for seat, seen in enumerate(view.seats):
        if seen.cards:
            table.hands[seat] = higher_first(*(card or deck.pop() for card in seen.cards))
            table.set_aside[seat] = tuple(card or deck.pop() for card in seen.set_aside)
    # A seat that goes out in the last round keeps its place in that round's hand.
    dealt = sorted(range(len(view.seats)), key=lambda seat: seat <= view.dealer)
    table.contenders = tuple(
        seat for seat in dealt if table.hands[seat] and not view.seats[seat].folded
    )


def _deal_rewards(table: Table, view: View, chance: RandomChance) -> None:
    holders = [
        (at, outlaw)
        for seat, seen in enumerate(view.seats)
        for at, outlaw in enumerate(seen.outlaws, ROW * seat)
        if outlaw.has_reward
    ]
    # A card that is held over from an earlier deck is one of those left from that deck.
    pools: dict[int, list[Reward]] = {}
    for _, outlaw in holders:
        if outlaw.reward_among:
            pool = pools.get(outlaw.reward_deck, outlaw.reward_among)
            pools[outlaw.reward_deck] = without(pool, [outlaw.reward])
    held_over = [card for pool in pools.values() for card in pool]
    table.reward_deck = pools[view.reward_rebuilds] = without(unseen_rewards(view), held_over)
    for pool in pools.values():
        chance.shuffle(pool)
    for at, outlaw in holders:
        table.rewards[at] = outlaw.reward or pools[outlaw.reward_deck].pop()
        table.drawn_from[at] = outlaw.reward_deck
