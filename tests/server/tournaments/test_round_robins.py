import asyncio

import pytest

from sixgun.v1.game_pb2 import GameOptions
from sixgun.v1.log_pb2 import TimeControl
from sixgun.v1.tournament_service_pb2 import Tournament
from sixgun_server.callers import Caller
from sixgun_server.errors import Forbidden, Invalid, NotFound, NotNow, OverLimit, Taken
from sixgun_server.hosting.scheduling.bookings import Fixture
from sixgun_server.hosting.scheduling.tournaments import Tournaments
from sixgun_server.store.accounts import accounts, sanctions
from sixgun_server.store.ladders import ladders
from sixgun_server.store.tournaments import entries, tournaments
from sixgun_server.times import wall_ms
from tests.server.ratings.results import store_results

pytestmark = pytest.mark.quick

OPENS = wall_ms() + 3_600_000
CLOSES = OPENS + 3_600_000
BOTS = {"ann", "bob", "cal"}


@pytest.fixture
def cup(database, server_config):
    """Runs a function of the store on a tournament of two matches a pairing."""
    terms = {"opens_ms": OPENS, "closes_ms": CLOSES, "matches_per_pairing": 2, "now_ms": 0}
    database.transact(ladders.declare, server_config.ladders)
    database.transact(tournaments.create, "cup", "main", **terms)
    for bot in BOTS:
        database.transact(accounts.ensure_bot, f"{bot}-owner", bot)
        database.transact(entries.enter, "cup", f"{bot}-owner", bot, 0)
    return lambda work, *args: database.transact(work, "cup", *args)


def play(database, *tables, **details):
    return database.transact(store_results, tables, tournament="cup", rated=False, **details)


def due(host, present=BOTS, underway=(), now_ms=OPENS):
    room = dict.fromkeys(present, 10)
    tables = [tuple(Caller(bot=bot) for bot in bots) for bots in underway]
    busy = [Fixture(table, GameOptions(), TimeControl(), tournament="cup") for table in tables]
    return [it.bots for it in host.due(lambda entry: room.get(entry.bot), busy, now_ms)]


def table(standings):
    return [(r.rank, r.bot, r.points, r.wins, r.ties, r.losses, r.unplayed) for r in standings.rows]


async def test_a_pair_is_due_while_it_is_open_and_both_are_present(database, cup):
    host = Tournaments(database, "main", GameOptions())
    await host.refresh()
    assert len(due(host)) == 6
    assert due(host, now_ms=OPENS - 1) == due(host, now_ms=CLOSES) == due(host, {"ann", "x"}) == []
    pair = {"ann", "bob"}
    assert due(host, pair, [("ann", "bob")]) == [("bob", "ann")]
    assert due(host, pair, [("ann", "bob"), ("bob", "ann")]) == []
    cup(tournaments.cancel, OPENS)
    await host.refresh()
    assert due(host) == []


async def test_a_match_counts_once_however_its_end_and_a_reload_fall(database, cup, monkeypatch):
    host, pair = Tournaments(database, "main", GameOptions()), {"ann", "bob"}
    (first,) = play(database, ("ann", "bob"))
    await host.refresh()
    host.ended(first)
    assert due(host, pair) == [("bob", "ann")]

    read = database.read

    async def overtaken(*args):
        stale = await read(*args)
        host.ended(*await asyncio.to_thread(play, database, ("bob", "ann")))
        return stale

    monkeypatch.setattr(database, "read", overtaken)
    await host.refresh()
    assert due(host, pair) == []


async def test_a_void_match_is_played_again_and_a_banned_bot_drops_out(database, cup):
    host = Tournaments(database, "main", GameOptions())
    play(database, ("ann", "bob"), ("bob", "ann"), ("cal", "ann"))
    database.transact(sanctions.void, "main-1", "a mistake")
    database.transact(sanctions.ban, "owner", "cal-owner", "")
    await host.refresh()
    assert due(host) == [("ann", "bob")]
    assert table(cup(tournaments.standings, OPENS)) == [
        (1, "bob", 1, 1, 0, 0, 1),
        (2, "ann", 0, 0, 0, 1, 1),
    ]
    assert cup(tournaments.get, OPENS).entries == 3


def test_what_is_unplayed_at_the_close_scores_for_nobody(database, cup):
    play(database, ("ann", "cal"), ("bob", "cal"))
    play(database, ("bob", "ann"), ranks=(1, 1))
    database.transact(store_results, [("cal", "ann")])
    standings = cup(tournaments.standings, CLOSES)
    assert standings.tournament.state == Tournament.STATE_CLOSED
    assert table(standings) == [
        (1, "ann", 1.5, 1, 1, 0, 2),
        (1, "bob", 1.5, 1, 1, 0, 2),
        (3, "cal", 0, 0, 0, 2, 2),
    ]
    assert [(p.bot, p.opponent, p.wins, p.ties, p.losses) for p in standings.pairings] == [
        ("ann", "bob", 0, 1, 0),
        ("ann", "cal", 1, 0, 0),
        ("bob", "cal", 1, 0, 0),
    ]


def test_an_owner_has_one_entry_which_is_fixed_once_play_opens(database, cup):
    database.transact(accounts.ensure_bot, "ann-owner", "ann2")
    assert cup(entries.enter, "ann-owner", "ann", 0).entries == 3
    with pytest.raises(Taken, match="already entered ann"):
        cup(entries.enter, "ann-owner", "ann2", 0)
    with pytest.raises(NotNow):
        cup(entries.withdraw, "ann-owner", OPENS)
    assert cup(entries.withdraw, "ann-owner", OPENS - 1).entries == 2
    with pytest.raises(NotFound):
        cup(entries.withdraw, "ann-owner", 0)
    for bot, refusal in (("bob", Forbidden), ("nobody", NotFound), ("a\0", Invalid)):
        with pytest.raises(refusal):
            cup(entries.enter, "ann-owner", bot, 0)
    with pytest.raises(NotNow, match="closed"):
        cup(entries.enter, "ann-owner", "ann2", CLOSES)
    assert cup(entries.enter, "ann-owner", "ann2", CLOSES - 1).entries == 3


def test_a_full_a_closed_and_an_unknown_tournament_refuse(database, cup, monkeypatch):
    monkeypatch.setattr(entries, "MOST_ENTRIES", 3)
    database.transact(accounts.ensure_bot, "dee-owner", "dee")
    with pytest.raises(OverLimit, match="at most 3"):
        cup(entries.enter, "dee-owner", "dee", 0)
    with pytest.raises(NotNow, match="final"):
        cup(tournaments.cancel, CLOSES)
    with pytest.raises(NotFound):
        database.transact(tournaments.standings, "c\0p", 0)
