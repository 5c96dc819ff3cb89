"""What each viewer knows of a table."""

from functools import lru_cache

from sixgun.cards import UNKNOWN
from sixgun.games.outlaws._records import NOBODY, duel_message, showdown_message, who
from sixgun.games.outlaws._table import NO_GANG, Table
from sixgun.games.outlaws._tables import BET, NO_REWARD, OVER, ROW, Reward, Wanted
from sixgun.games.story import EVERYTHING
from sixgun.v1.outlaws_pb2 import OutlawsOptions as Options
from sixgun.v1.outlaws_pb2 import OutlawsView as View


def build_view(table: Table, viewer: int) -> View:
    holdup = table.holdup
    view = View(
        seat=viewer if viewer >= 0 else None,
        options=Options(max_rounds=table.max_rounds),
        seats=[
            _seat(table, seat, viewer in (seat, EVERYTHING)) for seat in range(len(table.gangs))
        ],
        phase=table.phase,
        actor=table.actors[0] if table.actors else None,
        waiting=table.waiting,
        round=table.round,
        dealer=table.dealer,
        bank=table.bank,
        pot=table.pot,
        stake=table.stake,
        shared=table.shared,
        holdup=View.Holdup(robber=who(holdup[0]), rival=who(holdup[1])) if holdup else None,
        duel=duel_message(table.duel) if table.duel else None,
        showdown=showdown_message(table.showdown) if table.showdown else None,
        reward_deck_size=len(table.reward_deck),
        reward_discards=table.reward_discards,
        reward_rebuilds=table.reward_rebuilds,
        wanted_deck_size=len(table.wanted_deck),
        wanted_discards=table.wanted_discards,
    )
    if table.phase == OVER:
        for seat, rank in zip(view.seats, table.ranks(), strict=True):
            seat.rank = rank
    return view


def _seat(table: Table, seat: int, own: bool) -> View.Seat:
    if table.gangs[seat] == NO_GANG:
        return View.Seat()
    living, rewards, speed_shown = table.living[seat], table.rewards, table.speed_shown
    outlaws = [
        _outlaw(
            outlaw in living,
            table.speeds[outlaw] if own or speed_shown[outlaw] else 0,
            speed_shown[outlaw],
            table.money[outlaw],
            table.played[outlaw],
            table.wanted[outlaw],
            rewards[outlaw] != NO_REWARD,
            rewards[outlaw] if own else NO_REWARD,
            table.drawn_from[outlaw],
            _reward_among(table, outlaw) if table.reward_rebuilds else (),
        )
        for outlaw in range(ROW * seat, ROW * seat + ROW)
    ]
    hand, set_aside, playing = table.hands[seat], table.set_aside[seat], table.playing[seat]
    contending = seat in table.contenders
    shown = contending and table.phase != BET and len(table.contenders) > 1
    return View.Seat(
        gang=table.gangs[seat],
        outlaws=outlaws,
        put_away=table.put_away[seat] if own else (0, 0),
        money=table.purse(seat),
        out_in_round=table.out_in_round[seat],
        playing=None if playing == NOBODY else playing % ROW,
        cards=hand if own or shown else (UNKNOWN,) * len(hand),
        set_aside=set_aside if own else (UNKNOWN,) * len(set_aside),
        bet=table.bets[seat],
        folded=bool(hand) and not contending,
    )


def _reward_among(table: Table, outlaw: int) -> tuple[Reward, ...]:
    """A deck that was used up is no secret: its cards were all discarded face up, but for these."""
    deck = table.drawn_from[outlaw]
    if not table.rewards[outlaw] or deck == table.reward_rebuilds:
        return ()
    held = zip(table.rewards, table.drawn_from, strict=True)
    return tuple(sorted(card for card, source in held if card and source == deck))


# Outlaws look alike from turn to turn and match to match. Each seat's message takes its own copy.
@lru_cache(maxsize=4096)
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
) -> View.Outlaw:
    return View.Outlaw(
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
