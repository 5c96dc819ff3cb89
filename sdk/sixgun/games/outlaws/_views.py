"""What each viewer knows of a table."""

from sixgun.games._event_forms import EVERYTHING
from sixgun.games.outlaws._data import BET, OVER, ROW
from sixgun.games.outlaws._records import NOBODY, who
from sixgun.games.outlaws._table import NO_GANG, Table
from sixgun.support.native import i64
from sixgun.v1 import _encode_outlaws as encode


def encode_view(table: Table, viewer: i64) -> bytes:
    holdup = table.holdup
    return encode.view(
        seat=viewer if viewer >= 0 else None,
        options=encode.options(table.max_rounds),
        seats=[_seat(table, seat, viewer) for seat in range(len(table.gangs))],
        phase=table.phase,
        actor=table.actors[0] if table.actors else None,
        waiting=table.waiting,
        round=table.round,
        dealer=table.dealer,
        bank=table.bank,
        pot=table.pot,
        stake=table.stake,
        shared=table.shared,
        holdup=None if holdup is None else encode.view_holdup(who(holdup[0]), who(holdup[1])),
        duel=None if table.duel is None else table.duel.encoded(),
        showdown=None if table.showdown is None else table.showdown.encoded(),
        reward_deck_size=len(table.reward_deck),
        reward_discards=table.reward_discards,
        reward_rebuilds=table.reward_rebuilds,
        wanted_deck_size=len(table.wanted_deck),
        wanted_discards=table.wanted_discards,
        betting=[encode.view_bet(seat, kind, stake) for seat, kind, stake in table.betting],
        tables=table.tables.encoded,
    )


def _seat(table: Table, seat: i64, viewer: i64) -> bytes:
    if table.gangs[seat] == NO_GANG:
        return b""
    own = viewer in (seat, EVERYTHING)
    hand, set_aside, playing = table.hands[seat], table.set_aside[seat], table.playing[seat]
    contending = seat in table.contenders
    shown = contending and table.phase != BET and len(table.contenders) > 1
    return encode.view_seat(
        gang=table.gangs[seat],
        outlaws=[_outlaw(table, ROW * seat + place, own) for place in range(ROW)],
        put_away=table.put_away[seat] if own else (0, 0),
        money=table.purse(seat),
        out_in_round=table.out_in_round[seat],
        playing=None if playing == NOBODY else playing % ROW,
        cards=hand if own or shown else [0] * len(hand),
        set_aside=set_aside if own else [0] * len(set_aside),
        bet=table.bets[seat],
        folded=len(hand) > 0 and not contending,
        rank=table.ranks()[seat] if table.phase == OVER else 0,
    )


def _outlaw(table: Table, outlaw: i64, own: bool) -> bytes:
    speed_shown, reward = table.speed_shown[outlaw], table.rewards[outlaw]
    return encode.view_outlaw(
        alive=outlaw in table.living[outlaw // ROW],
        speed=table.speeds[outlaw] if own or speed_shown else 0,
        speed_shown=speed_shown,
        money=table.money[outlaw],
        played=table.played[outlaw],
        wanted=table.wanted[outlaw],
        has_reward=reward != 0,
        reward=reward if own else 0,
        reward_deck=table.drawn_from[outlaw],
        reward_among=_reward_among(table, table.drawn_from[outlaw]) if reward else (),
    )


def _reward_among(table: Table, deck: int) -> list[int]:
    """A deck that was used up is no secret: its cards were all discarded face up, but for these."""
    if deck == table.reward_rebuilds:
        return []
    held = enumerate(table.rewards)
    return sorted([card for outlaw, card in held if card and table.drawn_from[outlaw] == deck])
