import asyncio
from csv import DictReader
from itertools import pairwise
from random import Random

import pytest

from sixgun.support.spreadsheet import leaderboard_csv
from sixgun_server.config import LadderConfig
from sixgun_server.errors import DatabaseAway, NotFound
from sixgun_server.hosting import standings as rating
from sixgun_server.hosting.standings import Rater
from sixgun_server.ratings.board import Board
from sixgun_server.ratings.fit import SETTLED_MATCHES
from sixgun_server.ratings.totals import ResultTotals
from sixgun_server.store.accounts import accounts, sanctions
from sixgun_server.store.ladders import ladders, standings
from tests.server.cluster.helpers import take_lease
from tests.server.manual_bot import until
from tests.server.ratings.results import ended_ms, store_results


class Ladder:
    def __init__(self, database, name="main", seats=2, **settings):
        self.db, self.name = database, name
        self.config = LadderConfig(game="gunslingers", seats=seats, **settings)
        database.transact(ladders.declare, {name: self.config})
        self.epoch = take_lease(database, name)
        self.restart()

    def restart(self):
        self.rater = Rater(self.db, self.name, self.config, self.epoch)

    async def play(self, tables, **details):
        await self.db.write(store_results, tables, ladder=self.name, **details)
        return await self.board()

    async def board(self):
        await self.rater.refit()
        return self.read(standings.leaderboard)

    def read(self, query, *args):
        return self.db.transact(query, self.name, *args)

    def records(self, bot, version=""):
        found = self.read(standings.head_to_head, bot, version)
        return [(met.opponent, met.wins, met.ties, met.losses) for met in found]


@pytest.fixture
def ladder(database):
    return Ladder(database)


def random_tables(count, seats, seed=0):
    rng = Random(seed)
    return [
        [f"{bot}@{rng.randint(1, 3)}" for bot in rng.sample("abcdefg", seats)] for _ in range(count)
    ]


def ratings(board):
    return [(row.bot, row.rating, row.low, row.high, row.matches) for row in board.rows]


async def test_a_ladder_with_no_matches_has_an_empty_board(ladder):
    assert ladder.read(standings.leaderboard).ladder == "main"
    assert not (await ladder.board()).rows
    ladder.read(standings.rebuild, ladder.config)
    assert not ladder.read(standings.leaderboard).rows
    assert ladder.rater.estimate("ann", "1") == (0, 350)


async def test_a_fit_in_another_process_gives_the_same_standings(database, monkeypatch):
    here, there = Ladder(database, "here"), Ladder(database, "there")
    expected = await here.play(random_tables(60, 2))
    monkeypatch.setattr(rating, "VERSIONS_FITTED_HERE", 0)
    monkeypatch.setattr(Board, "__init__", None)
    assert ratings(await there.play(random_tables(60, 2))) == ratings(expected)
    assert there.records("a") == here.records("a") != []


async def test_a_row_shows_the_latest_settled_version_with_newer_ones_beside_it(ladder):
    await ladder.play([("bob", "ann@old")] * SETTLED_MATCHES)
    await ladder.play([("ann@good", "bob")] * SETTLED_MATCHES)
    board = await ladder.play([("ann@try", "bob"), ("ann@new", "bob"), *[("cal", "ann@new")] * 28])
    assert [(row.rank, row.bot, row.version, row.provisional) for row in board.rows] == [
        (1, "ann", "good", False),
        (2, "bob", "1", False),
        (0, "cal", "1", True),
    ]
    ann, _, cal = board.rows
    assert [(newer.version, newer.matches) for newer in ann.newer] == [("new", 29), ("try", 1)]
    assert cal.rating > 0 and not cal.newer
    assert (board.matches, board.last_match_time.ToMilliseconds()) == (90, ended_ms(90))

    for version, table in (("new", ("ann@new", "bob")), ("good", ("ann@good", "bob"))):
        (ann,) = [row for row in (await ladder.play([table])).rows if row.bot == "ann"]
        assert (ann.version, list(ann.newer)) == (version, [])


async def test_a_bots_page_has_its_versions_faults_and_records(ladder):
    await ladder.play([("ann@1", "bob@1"), ("ann@1", "bob@2"), ("cal", "ann@1")])
    await ladder.play([("ann@2", "bob")], ranks=(1, 1), faults={"ann": {"timeouts": 1}})
    await ladder.play([("bob", "ann@2")], faults={"ann": {"timeouts": 3, "forfeited": True}})
    ann = ladder.read(standings.bot_standing, "ann")
    assert (ann.owner, ann.matches, ann.timeouts, ann.forfeits) == ("ann-owner", 5, 4, 1)
    assert [(v.version, v.matches, v.timeouts) for v in ann.versions] == [("2", 2, 4), ("1", 3, 0)]
    assert ann.versions[0].first_match_time.ToMilliseconds() == ended_ms(4)
    assert ladder.records("ann") == [("bob", 2, 1, 1), ("cal", 0, 0, 1)]
    assert ladder.records("ann", "2") == [("bob", 0, 1, 1)]
    assert ladder.records("cal") == [("ann", 1, 0, 0)]
    history = ladder.read(standings.rating_history, "ann")
    assert [(point.version, point.matches) for point in history] == [("1", 3), ("2", 4), ("2", 5)]
    assert history[-1].rating == ann.versions[0].rating


async def test_a_bot_with_no_rated_match_has_an_empty_page_and_a_stranger_has_none(ladder):
    await ladder.db.write(accounts.ensure_bot, "dee", "fresh")
    await ladder.play([("ann", "bob")])
    board = await ladder.play([("cal", "bob")], rated=False)
    assert board.matches == 1
    for bot, owner in (("fresh", "dee"), ("cal", "cal-owner")):
        standing = ladder.read(standings.bot_standing, bot)
        assert (standing.owner, list(standing.versions)) == (owner, [])
        assert ladder.records(bot) == ladder.read(standings.rating_history, bot) == []
    for bot, version in (("nobody", ""), ("a\0", ""), ("ann", "9")):
        with pytest.raises(NotFound):
            ladder.records(bot, version)


@pytest.mark.parametrize("seats", [2, 4])
async def test_steps_a_restart_and_a_rebuild_all_give_one_board(database, monkeypatch, seats):
    monkeypatch.setattr(standings, "_BATCH", 70)
    ladder, tables = Ladder(database, seats=seats), random_tables(600, seats)
    for start in range(0, 600, 100):
        if start == 300:
            ladder.restart()
        board = await ladder.play(tables[start : start + 100])
    bots, records = ladder.read(standings.all_bots), ladder.records("a")
    assert board.matches == 600
    assert sum(sum(counts) for _, *counts in records) == (seats - 1) * sum(
        name[0] == "a" for table in tables for name in table
    )

    ladder.read(standings.rebuild, ladder.config)
    assert ladder.read(standings.leaderboard) == board
    assert (ladder.read(standings.all_bots), ladder.records("a")) == (bots, records)
    assert len(ladder.read(standings.rating_history, "a")) == 25


async def test_a_void_and_a_ban_refit_as_if_those_matches_had_not_been_played(database):
    ladder, tables = Ladder(database, seats=3), random_tables(200, 3)
    await ladder.play(tables)
    await database.write(sanctions.void, "main-1", "a mistake")
    voided = await ladder.board()
    assert ratings(voided) == ratings(await Ladder(database, "other", 3).play(tables[1:]))

    await database.write(sanctions.ban, "bot", "a", "collusion")
    clean = [table for table in tables[1:] if not any(name[0] == "a" for name in table)]
    assert ratings(await ladder.board()) == ratings(await Ladder(database, "clean", 3).play(clean))
    assert ladder.records("a") == []
    assert "a" not in [opponent for opponent, *_ in ladder.records("b")]

    await database.write(sanctions.unban, "bot", "a")
    assert await ladder.board() == voided


async def test_a_void_refits_only_its_own_ladder(database, monkeypatch):
    ladder, other = Ladder(database), Ladder(database, "other")
    before = await ladder.play([("ann", "bob")] * 3)
    await other.play([("ann", "bob")] * 3)
    await database.write(sanctions.void, "other-1", "a mistake")
    assert (await other.board()).matches == 2
    monkeypatch.delattr(standings, "add_batch")
    assert await ladder.board() == before


def days_later(monkeypatch, days):
    monkeypatch.setattr(rating, "wall_ms", lambda: ended_ms(0) + int(days * 86_400_000))


def ranks(board):
    return [(row.bot, row.rank, row.inactive) for row in board.rows]


async def test_a_bot_that_stops_playing_loses_its_rank_until_it_plays(database, monkeypatch):
    ladder = Ladder(database, inactive_days=1)
    days_later(monkeypatch, 1)
    await ladder.play([("ann", "bob")] * 30 + [("bob", "cal"), ("cal", "bob"), ("bob", "cal")] * 30)
    assert ranks(await ladder.board()) == [("ann", 1, False), ("bob", 2, False), ("cal", 3, False)]
    days_later(monkeypatch, 1 + 60 / 86_400)
    idle = [("bob", 1, False), ("cal", 2, False), ("ann", 0, True)]
    assert ranks(await ladder.board()) == idle
    assert ladder.read(standings.bot_standing, "ann").inactive
    # Another version's matches do not hold the rank for the one that earned it.
    assert ranks(await ladder.play([("ann@2", "bob")])) == idle
    assert ranks(await ladder.play([("ann@1", "bob")]))[0] == ("ann", 1, False)


@pytest.mark.parametrize("reason", ["closed", "paused", "switched off"])
async def test_nobody_goes_inactive_on_a_ladder_that_is(database, monkeypatch, reason):
    ladder = Ladder(database, inactive_days=0 if reason == "switched off" else 14)
    await ladder.play([("ann", "bob")] * 31)
    if reason == "closed":
        await database.write(ladders.set_closed, "main", ended_ms(40))
    if reason == "paused":
        await database.write(ladders.set_paused, "main", True)
    days_later(monkeypatch, 100)
    assert ranks(await ladder.board()) == [("ann", 1, False), ("bob", 2, False)]
    await database.write(sanctions.void, "main-1", "a mistake")
    assert ranks(await ladder.board()) == [("ann", 1, False), ("bob", 2, False)]


async def test_an_idle_rater_marks_bots_inactive(database, monkeypatch):
    monkeypatch.setattr(rating, "REST_S", 0.01)
    monkeypatch.setattr(rating, "_INACTIVITY_CHECK_S", 0.01)
    ladder = Ladder(database)
    await ladder.play([("ann", "bob")])
    running = asyncio.create_task(ladder.rater.run())
    await ladder.board()
    days_later(monkeypatch, 15)
    await until(lambda: ladder.read(standings.leaderboard).rows[0].inactive)
    running.cancel()


@pytest.mark.parametrize("closed", [False, True])
async def test_standings_without_scores_get_them_unless_they_are_final(ladder, closed):
    if closed:
        await ladder.db.write(ladders.set_closed, "main", ended_ms(30))
    scored = await ladder.play([("ann", "bob")] * 30)
    old, bots = ladder.read(standings.leaderboard), ladder.read(standings.all_bots)
    for message in (*old.rows, *(version for bot in bots.bots for version in bot.versions)):
        message.ClearField("score")
    ladder.db.transact(standings.save_ranks, old, bots)
    ladder.restart()
    assert await ladder.board() == (old if closed else scored)
    cells = [row["score"] for row in DictReader(leaderboard_csv(await ladder.board()).splitlines())]
    assert cells == ["" if closed else str(row.score) for row in scored.rows]


async def test_closing_freezes_the_standings_and_reopening_thaws_them(ladder):
    final = await ladder.play([("ann", "bob")] * 3)
    await ladder.db.write(ladders.set_closed, "main", ended_ms(3))
    assert await ladder.play([("bob", "ann")] * 5) == final
    ladder.read(standings.rebuild, ladder.config)
    assert await ladder.board() == final
    await ladder.db.write(ladders.set_closed, "main", None)
    assert (await ladder.board()).rows[0].bot == "bob"


async def test_a_restart_with_nothing_new_reads_no_results(ladder, monkeypatch):
    row = (await ladder.play([("ann", "bob")] * 3)).rows[0]
    ladder.restart()
    monkeypatch.delattr(standings, "add_batch")
    await ladder.rater.refit()
    rating, error = ladder.rater.estimate("ann", "1")
    assert (rating, rating + 1.96 * error) == pytest.approx((row.rating, row.high), abs=0.1)


async def test_the_rater_follows_play_and_outlasts_a_failing_database(ladder, monkeypatch):
    monkeypatch.setattr(rating, "REST_S", 0.01)
    failures, save_board = [], standings.save_board

    def flaky(*args):
        if failures:
            raise failures.pop()
        save_board(*args)

    monkeypatch.setattr(standings, "save_board", flaky)
    running = asyncio.create_task(ladder.rater.run())
    await until(lambda: ladder.read(standings.stored_position))
    failures.append(DatabaseAway("disk full"))
    await ladder.db.write(store_results, [("ann", "bob")] * 2)
    ladder.rater.notify()
    await until(lambda: ladder.read(standings.leaderboard).matches == 2)
    running.cancel()
    assert not failures
    assert [point.matches for point in ladder.read(standings.rating_history, "ann")] == [2]


def test_history_is_thinned_evenly_and_keeps_its_ends(ladder, monkeypatch):
    monkeypatch.setattr("sixgun_server.ratings.board.HISTORY_POINTS", 10)
    ladder.db.transact(store_results, [("ann", "bob")] * 40)
    exclusions = ladder.read(standings.current_position, ladder.config).exclusions
    totals, points = ResultTotals(2), []
    for number in range(1, 41):
        ladder.read(standings.add_batch, totals, standings.Position(exclusions, number))
        points = Board("main", totals).history("ann", points)
    counts = [point.matches for point in points]
    assert (len(counts), counts[0], counts[-1]) == (10, 1, 40)
    assert max(later - earlier for earlier, later in pairwise(counts)) <= 8
