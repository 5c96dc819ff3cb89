"""The cards and chips of one hand of poker."""

from typing import Final

from sixgun.cards import Card
from sixgun.games.outlaws._data import ANTE, CHIP, POKER_DECK
from sixgun.games.outlaws._hands import value_of
from sixgun.games.outlaws._records import Showdown, ShownHand
from sixgun.games.outlaws._table import Table
from sixgun.v1.outlaws_pb2 import OutlawsView as View

_CHECK: Final = View.Bet.KIND_CHECK
_CALL: Final = View.Bet.KIND_CALL
_RAISE: Final = View.Bet.KIND_RAISE
_FOLD: Final = View.Bet.KIND_FOLD


def higher_first(one: Card, other: Card) -> tuple[Card, ...]:
    return (one, other) if one > other else (other, one)


def deal(table: Table) -> None:
    deck = list(POKER_DECK)
    table.chance.stream(f"poker/{table.round}").shuffle(deck)
    table.shared = deck.pop()
    # Seats that are out have their cards passed over, so that the others' do not depend on it.
    for seat, out in enumerate(table.out_in_round):
        hand = higher_first(deck.pop(), deck.pop())
        if out:
            deck[:0] = hand
        else:
            table.hands[seat] = hand
            pay_into_pot(table, seat, ANTE)
    table.poker_deck = deck
    table.contenders = table.order
    if table.narrator is not None:
        for seat in table.order:
            table.narrator.dealt(seat, table.hands[seat])
        table.narrator.shared_turned(table.shared)


def pay_into_pot(table: Table, seat: int, amount: int) -> None:
    money, player = table.money, table.playing[seat]
    table.pot += amount
    short = amount - money[player]
    if short <= 0:
        money[player] = -short
        return
    money[player] = 0
    for _ in range(short // CHIP):
        richest = max(table.living[seat], key=money.__getitem__)
        money[richest] -= CHIP


def bet(table: Table, seat: int, stake: int) -> None:
    owed = stake - table.bets[seat]
    if table.narrator is not None:
        table.narrator.bet(seat, owed, stake, raised=stake > table.stake)
    kind = _RAISE if stake > table.stake else _CALL if owed else _CHECK
    table.betting += ((seat, kind, stake),)
    table.stake = table.bets[seat] = stake
    pay_into_pot(table, seat, owed)


def fold(table: Table, seat: int) -> None:
    contenders = table.contenders
    at = contenders.index(seat)
    table.contenders = contenders[:at] + contenders[at + 1 :]
    table.betting += ((seat, _FOLD, table.stake),)
    if table.narrator is not None:
        table.narrator.folded(seat)


def pay_out_pot(table: Table) -> None:
    contenders, shared = table.contenders, table.shared
    results: list[ShownHand] = []
    if len(contenders) == 1:
        results.append((table.playing[contenders[0]], (), table.pot))
    else:
        hands = table.hands
        values = [value_of(hands[seat][0], hands[seat][1], shared) for seat in contenders]
        best = max(values)
        chips_each, odd_chips = divmod(table.pot // CHIP, values.count(best))
        for at, seat in enumerate(contenders):
            won = 0
            if values[at] == best:
                won = CHIP * (chips_each + (odd_chips > 0))
                odd_chips -= 1
            results.append((table.playing[seat], hands[seat], won))
    for outlaw, _, won in results:
        table.money[outlaw] += won
    table.pot = 0
    table.showdown = Showdown(table.round, shared, results)
    if table.narrator is not None:
        table.narrator.showdown(table.showdown)
