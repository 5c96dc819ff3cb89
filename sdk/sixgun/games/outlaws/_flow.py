"""The course of a game, in the order in which it runs.

Each function plays on until a seat is asked or the game is over. The public ones answer a question,
and take the table, the seat and the move's id.
"""

from sixgun.games.outlaws import _cards as cards
from sixgun.games.outlaws import _choices as choices
from sixgun.games.outlaws import _duels as duels
from sixgun.games.outlaws import _moves as moves
from sixgun.games.outlaws import _poker as poker
from sixgun.games.outlaws._choices import ask, ask_again
from sixgun.games.outlaws._data import (
    ANSWER,
    BANK_JOB,
    BET,
    BUY,
    CHIP,
    DRAFT,
    DUEL,
    FAST_HORSE,
    HOLDUP,
    MONEY_TO_STAY,
    OVER,
    PARDON,
    PICK,
    ROW,
    SHERIFF,
    STARTING_MONEY,
    UP_THE_SLEEVE,
    WANTED_DECK,
    WANTED_FOR,
)
from sixgun.games.outlaws._table import Table

# The draft


def set_up(table: Table) -> None:
    table.reward_deck = cards.shuffled(table, "rewards/0", table.tables.reward_deck)
    table.wanted_deck = cards.shuffled(table, "wanted/0", WANTED_DECK)
    _next_draft(table, table.order)


def _next_draft(table: Table, seats: tuple[int, ...]) -> None:
    if not seats:
        _start_round(table)
        return
    table.waiting = seats[1:]
    ask(table, DRAFT, seats[0], choices.gangs(table, seats[0]))


def pick_gang(table: Table, seat: int, move: int) -> None:
    gang, first = move - moves.PICK_GANG, ROW * seat
    speeds = cards.shuffled(table, f"gang/{seat}", table.tables.gangs[gang])
    table.gangs[seat] = gang
    table.speeds[first : first + ROW] = speeds[:ROW]
    table.put_away[seat] = tuple(sorted(speeds[ROW:]))
    table.living[seat] = tuple(range(first, first + ROW))
    table.money[first : first + ROW] = [STARTING_MONEY] * ROW
    table.bank -= ROW * STARTING_MONEY
    if table.narrator is not None:
        table.narrator.gang_picked(seat, gang, speeds[:ROW], table.put_away[seat])
    _next_draft(table, table.waiting)


# Poker


def _start_round(table: Table) -> None:
    table.round += 1
    after_dealer = table.order.index(table.dealer) + 1
    table.order = table.order[after_dealer:] + table.order[:after_dealer]
    table.clear_hand()
    if table.narrator is not None:
        table.narrator.round_started(table.round, table.dealer)
    _next_pick(table, table.order)


def _next_pick(table: Table, seats: tuple[int, ...]) -> None:
    if not seats:
        poker.deal(table)
        _next_bet(table, table.order)
        return
    seat, table.waiting = seats[0], seats[1:]
    players = choices.players(table, seat)
    if not players:
        table.played[ROW * seat : ROW * seat + ROW] = [False] * ROW
        players = choices.players(table, seat)
    ask(table, PICK, seat, players)


def pick_outlaw(table: Table, seat: int, move: int) -> None:
    outlaw = table.playing[seat] = ROW * seat + move - moves.PICK_OUTLAW
    table.played[outlaw] = True
    if table.narrator is not None:
        table.narrator.outlaw_picked(outlaw)
    _next_pick(table, table.waiting)


def _next_bet(table: Table, seats: tuple[int, ...]) -> None:
    if seats:
        seat, table.waiting = seats[0], seats[1:]
        ask(table, BET, seat, choices.bets(table, seat))
        return
    table.waiting = ()
    poker.pay_out_pot(table)
    if not _ends_suddenly(table):
        _send_sheriff(table)


def call(table: Table, seat: int, move: int) -> None:
    poker.bet(table, seat, table.stake)
    _next_bet(table, table.waiting)


def raise_to(table: Table, seat: int, move: int) -> None:
    poker.bet(table, seat, CHIP * (move - moves.RAISE_TO))
    contenders = table.contenders
    at = contenders.index(seat)
    _next_bet(table, contenders[at + 1 :] + contenders[:at])


def fold(table: Table, seat: int, move: int) -> None:
    # The last raiser is never waiting, so nobody is once the others have all folded.
    poker.fold(table, seat)
    _next_bet(table, table.waiting)


# Sheriffs


def _send_sheriff(table: Table) -> None:
    wanted = WANTED_FOR[table.shared]
    if wanted in table.wanted_deck or wanted in table.wanted_discards:
        _next_buyer(table, table.order)
        return
    outlaw = next(outlaw for outlaw, held in enumerate(table.wanted) if wanted in held)
    duels.face_sheriff(table, outlaw, wanted)
    if table.rewards[outlaw]:
        seat = outlaw // ROW
        ask(table, SHERIFF, seat, choices.cards_against_sheriff(table, seat))
    else:
        _shoot_at_sheriff(table)


def _shoot_at_sheriff(table: Table) -> None:
    duels.shoot(table)
    if not _ends_suddenly(table):
        _next_buyer(table, table.order)


# Rewards


def _next_buyer(table: Table, seats: tuple[int, ...]) -> None:
    while seats:
        seat, seats = seats[0], seats[1:]
        purchases = choices.purchases(table, seat)
        if len(purchases) > 1:
            table.waiting = seats
            ask(table, BUY, seat, purchases)
            return
    table.waiting = ()
    if table.living[table.dealer]:
        ask(table, HOLDUP, table.dealer, choices.holdups(table, table.dealer))
    else:
        _end_round(table)


def buy(table: Table, seat: int, move: int) -> None:
    cards.buy_reward(table, ROW * seat + move - moves.BUY_REWARD)
    if not _ends_suddenly(table):
        _next_buyer(table, table.waiting)


# The holdup


def hold_up(table: Table, seat: int, move: int) -> None:
    rival, place = divmod(move - moves.HOLD_UP, ROW)
    table.holdup = (ROW * seat + place, rival)
    if table.narrator is not None:
        table.narrator.holdup(*table.holdup)
    ask(table, ANSWER, rival // ROW, choices.answers(table, rival // ROW))


def cower(table: Table, seat: int, move: int) -> None:
    robber, rival = _holdup(table)
    half = table.money[rival] // (2 * CHIP) * CHIP
    table.money[rival] -= half
    table.money[robber] += half
    if table.narrator is not None:
        table.narrator.cowered(rival, half)
    _end_holdup(table)


def fight(table: Table, seat: int, move: int) -> None:
    robber, rival = _holdup(table)
    duels.face_rival(table, robber, rival)
    _next_duellist(table, (robber, rival))


def _next_duellist(table: Table, outlaws: tuple[int, ...]) -> None:
    for outlaw in outlaws:
        if table.rewards[outlaw]:
            ask(table, DUEL, outlaw // ROW, choices.duel_cards(table, outlaw // ROW))
            return
    duels.shoot(table)
    _end_holdup(table)


def _holdup(table: Table) -> tuple[int, int]:
    assert table.holdup is not None
    return table.holdup


def _end_holdup(table: Table) -> None:
    robber, _ = _holdup(table)
    table.holdup = None
    if _ends_suddenly(table):
        return
    if robber in table.living[table.dealer]:
        cards.draw_wanted(table, robber)
    _end_round(table)


# Answers to several questions


def decline(table: Table, seat: int, move: int) -> None:
    phase = table.phase
    if table.narrator is not None:
        table.narrator.declined(seat, phase)
    if phase == BUY:
        _next_buyer(table, table.waiting)
    elif phase == HOLDUP:
        _end_round(table)
    else:
        _go_on_with_duel(table, seat)


def use_card(table: Table, seat: int, move: int) -> None:
    outlaw = ROW * seat + (move - moves.USE_CARD) % ROW
    card = table.rewards[outlaw]
    if card == PARDON:
        cards.pardon(table, outlaw)
        ask_again(table, seat)
    elif card == UP_THE_SLEEVE:
        cards.swap_private_card(table, outlaw, int(move >= moves.SLEEVE_SECOND_CARD))
        ask_again(table, seat)
    elif card == BANK_JOB:
        cards.rob_bank(table, outlaw)
        ask_again(table, seat)
    elif card == FAST_HORSE:
        _ride_away(table, outlaw)
    else:
        duels.add_bonus(table, outlaw)
        _go_on_with_duel(table, seat)


def _ride_away(table: Table, outlaw: int) -> None:
    """Fast Horse."""
    cards.show_reward(table, outlaw)
    if table.phase == SHERIFF:
        duels.escape_sheriff(table)
        _next_buyer(table, table.order)
    else:
        _end_holdup(table)


def _go_on_with_duel(table: Table, asked: int) -> None:
    if table.phase == SHERIFF:
        _shoot_at_sheriff(table)
    else:
        _, rival = _holdup(table)
        _next_duellist(table, (rival,) if asked == table.dealer else ())


# The end of a round, and of the game


def _end_round(table: Table) -> None:
    staying: tuple[int, ...] = ()
    for seat in table.order:
        if table.purse(seat) >= MONEY_TO_STAY:
            staying += (seat,)
        else:
            _go_out(table, seat)
    table.order = staying
    if table.round == table.max_rounds:
        _end_game(table)
        return
    table.dealer = staying[-2] if staying[-1] == table.dealer else staying[-1]
    _start_round(table)


def _go_out(table: Table, seat: int) -> None:
    money, living = table.purse(seat), table.living[seat]
    table.out_in_round[seat] = table.round
    table.bank += money
    table.money[ROW * seat : ROW * seat + ROW] = [0] * ROW
    rewards = [card for outlaw in living if (card := cards.discard_reward(table, outlaw))]
    wanted = [card for outlaw in living for card in cards.discard_wanted(table, outlaw)]
    if table.narrator is not None:
        table.narrator.seat_out(seat, money, rewards, wanted)


def _ends_suddenly(table: Table) -> bool:
    """End the game if one seat alone has $100.

    One always has: a pot's winner gets back what it paid, and each later step costs one seat only.
    """
    solvent = 0
    for seat in table.order:
        if table.purse(seat) >= MONEY_TO_STAY:
            solvent += 1
            if solvent == 2:
                return False
    _end_game(table)
    return True


def _end_game(table: Table) -> None:
    table.phase = OVER
    table.actors = table.moves = table.waiting = ()
    if table.narrator is not None:
        table.narrator.game_over(table.ranks(), table.scores())
