"""What each viewer knows of a table.

Protobuf merges messages whose bytes are joined, and parses far faster than it takes keywords. So a
view is joined from parts, each cached by exactly the facts that it shows.
"""

from functools import lru_cache

from sixgun.cards import UNKNOWN, Card
from sixgun.games.outlaws._data import BET, NO_REWARD, OVER, ROW, Phase, Reward, Wanted
from sixgun.games.outlaws._records import (
    NOBODY,
    Bet,
    Duel,
    Showdown,
    duel_message,
    showdown_message,
    who,
)
from sixgun.games.outlaws._table import NO_GANG, Table
from sixgun.games.story import EVERYTHING
from sixgun.v1.outlaws_pb2 import OutlawsOptions as Options
from sixgun.v1.outlaws_pb2 import OutlawsView as View

_part = lru_cache(maxsize=4096)


def build_view(table: Table, viewer: int) -> View:
    view = View.FromString(
        _question(viewer, table.max_rounds, table.phase, table.actors, table.waiting, table.dealer)
        + _poker(table.shared, table.pot, table.stake)
        + b"".join(map(_bet, table.betting))
        + _piles(
            len(table.reward_deck),
            table.reward_discards,
            table.reward_rebuilds,
            len(table.wanted_deck),
            table.wanted_discards,
        )
        + _holdup(table.holdup)
        + _duel(table.duel)
        + _showdown(table.showdown)
    )
    view.round = table.round
    view.bank = table.bank
    add_seat = view.seats.add
    for seat, gang in enumerate(table.gangs):
        seen = add_seat()
        if gang != NO_GANG:
            seen.MergeFromString(_seat(table, seat, viewer in (seat, EVERYTHING)))
            seen.money = table.purse(seat)
    if table.phase == OVER:
        for seen, rank in zip(view.seats, table.ranks(), strict=True):
            seen.rank = rank
    return view


def _seat(table: Table, seat: int, own: bool) -> bytes:
    hand, set_aside = table.hands[seat], table.set_aside[seat]
    contending = seat in table.contenders
    shown = contending and table.phase != BET and len(table.contenders) > 1
    parts = _gang(
        table.gangs[seat],
        table.put_away[seat] if own else (0, 0),
        table.out_in_round[seat],
        table.playing[seat],
    ) + _hand(
        hand if own or shown else (UNKNOWN,) * len(hand),
        set_aside if own else (UNKNOWN,) * len(set_aside),
        table.bets[seat],
        bool(hand) and not contending,
    )
    for outlaw in range(ROW * seat, ROW * seat + ROW):
        speed_shown, reward = table.speed_shown[outlaw], table.rewards[outlaw]
        parts += _outlaw(
            outlaw in table.living[seat],
            table.speeds[outlaw] if own or speed_shown else 0,
            speed_shown,
            table.money[outlaw],
            table.played[outlaw],
            table.wanted[outlaw],
            reward != NO_REWARD,
            reward if own else NO_REWARD,
            table.drawn_from[outlaw],
            _reward_among(table, table.drawn_from[outlaw]) if reward else (),
        )
    return parts


def _reward_among(table: Table, deck: int) -> tuple[Reward, ...]:
    """A deck that was used up is no secret: its cards were all discarded face up, but for these."""
    if deck == table.reward_rebuilds:
        return ()
    held = zip(table.rewards, table.drawn_from, strict=True)
    return tuple(sorted(card for card, source in held if card and source == deck))


@_part
def _question(
    viewer: int,
    max_rounds: int,
    phase: Phase,
    actors: tuple[int, ...],
    waiting: tuple[int, ...],
    dealer: int,
) -> bytes:
    return View(
        seat=viewer if viewer >= 0 else None,
        options=Options(max_rounds=max_rounds),
        phase=phase,
        actor=actors[0] if actors else None,
        waiting=waiting,
        dealer=dealer,
    ).SerializeToString()


@_part
def _poker(shared: Card, pot: int, stake: int) -> bytes:
    return View(shared=shared, pot=pot, stake=stake).SerializeToString()


@_part
def _bet(bet: Bet) -> bytes:
    message = View.Bet(seat=bet.seat, kind=bet.kind, stake=bet.stake)
    return View(betting=[message]).SerializeToString()


@_part
def _piles(
    rewards: int,
    reward_discards: tuple[Reward, ...],
    reward_rebuilds: int,
    wanted: int,
    wanted_discards: tuple[Wanted, ...],
) -> bytes:
    return View(
        reward_deck_size=rewards,
        reward_discards=reward_discards,
        reward_rebuilds=reward_rebuilds,
        wanted_deck_size=wanted,
        wanted_discards=wanted_discards,
    ).SerializeToString()


@_part
def _holdup(holdup: tuple[int, int] | None) -> bytes:
    if holdup is None:
        return b""
    return View(holdup=View.Holdup(robber=who(holdup[0]), rival=who(holdup[1]))).SerializeToString()


@_part
def _duel(duel: Duel | None) -> bytes:
    return View(duel=duel_message(duel)).SerializeToString() if duel else b""


@_part
def _showdown(showdown: Showdown | None) -> bytes:
    return View(showdown=showdown_message(showdown)).SerializeToString() if showdown else b""


@_part
def _gang(gang: int, put_away: tuple[int, ...], out_in_round: int, playing: int) -> bytes:
    return View.Seat(
        gang=gang,
        put_away=put_away,
        out_in_round=out_in_round,
        playing=None if playing == NOBODY else playing % ROW,
    ).SerializeToString()


@_part
def _hand(cards: tuple[Card, ...], set_aside: tuple[Card, ...], bet: int, folded: bool) -> bytes:
    return View.Seat(cards=cards, set_aside=set_aside, bet=bet, folded=folded).SerializeToString()


@_part
def _outlaw(
    alive: bool,
    speed: int,
    speed_shown: bool,
    money: int,
    played: bool,
    wanted: tuple[Wanted, ...],
    has_reward: bool,
    reward: Reward,
    reward_deck: int,
    reward_among: tuple[Reward, ...],
) -> bytes:
    outlaw = View.Outlaw(
        alive=alive,
        speed=speed,
        speed_shown=speed_shown,
        money=money,
        played=played,
        wanted=wanted,
        has_reward=has_reward,
        reward=reward,
        reward_deck=reward_deck,
        reward_among=reward_among,
    )
    return View.Seat(outlaws=[outlaw]).SerializeToString()
