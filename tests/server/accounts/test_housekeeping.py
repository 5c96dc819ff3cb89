"""Voiding a range, pruning and erasing, on a running node."""

import asyncio
import gzip
import json
from contextlib import closing
from datetime import UTC, datetime, timedelta
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest
from sqlalchemy import select

from sixgun.match import read_logs
from sixgun.v1.admin_service_pb2 import AccountName
from sixgun_server.hosting.standings import REST_S
from sixgun_server.services import housekeeping
from sixgun_server.store.accounts import storage
from sixgun_server.store.db.database import Database
from sixgun_server.store.db.schema import metadata
from sixgun_server.store.ladders import standings
from sixgun_server.store.maintenance import erasing, pruning
from sixgun_server.store.maintenance.rebuilding import rebuild_results
from tests.server.manual_bot import until
from tests.server.nodes import command, refused, running_node

DAY = timedelta(days=1)


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(pruning, "BATCH", 2)
    monkeypatch.setattr(erasing, "BATCH", 2)
    monkeypatch.setattr(housekeeping, "_VOIDS_AT_ONCE", 2)


async def season(here):
    """Six matches among three authors, oldest first, and the authors by name."""
    authors = {name: await here.author(name) for name in ("ann", "bob", "Zelda")}
    ann, bob, zelda = authors.values()
    for pair in [(ann, zelda), (ann, bob), (bob, zelda)] * 2:
        await here.play_match(*pair)
    await here.leaderboard()
    return (await here.admin.matches())[::-1], authors


def ended(match):
    return match.end_time.ToDatetime(UTC)


def every_row(connection):
    return {table.name: connection.execute(select(table)).all() for table in metadata.sorted_tables}


async def records(here):
    """All that a dry run must leave alone."""
    rows = await here.node.db.read(every_row)
    return [rows[name] for name in ("logs", "matches", "seats", "sanctions", "owners", "tokens")]


def rebuild(config):
    with closing(Database.open(config.data, config.database)) as db:
        db.transact(rebuild_results, pytest.fail)
        db.transact(standings.rebuild, "main", config.ladders["main"])


def fetch(here, path):
    with build_opener(ProxyHandler({})).open(here.node.site_url + path) as response:
        return response.read().decode()


def ratings(board):
    return sorted((row.rating, row.matches) for row in board.rows)


async def test_a_range_of_matches_is_voided(server_config):
    async with running_node(server_config) as here:
        played, _ = await season(here)
        await here.admin.void(played[2].match_id, "earlier")
        span, before = (ended(played[1]), ended(played[5])), await records(here)
        expected = [played[number].match_id for number in (4, 3, 1)]
        assert await here.admin.void_range(*span, "outage", dry_run=True) == expected
        assert await records(here) == before

        assert await here.admin.void_range(*span, "outage", ladder="main") == expected
        reasons = [match.void_reason for match in await here.admin.matches()]
        assert reasons == ["", "outage", "outage", "earlier", "outage", ""]
        assert (await here.leaderboard()).matches == 2
        assert len(await here.admin.sanctions()) == 4
        assert await here.admin.void_range(*span, "again") == []


@pytest.mark.slow
async def test_pruning_keeps_results_ratings_and_downloads(server_config, tmp_path):
    async with running_node(server_config) as here:
        played, authors = await season(here)
        ann, board = here.client(authors["ann"].owner_token), await here.leaderboard()
        await here.admin.download("main", tmp_path / "old", shard_size=2)
        for late in sorted((tmp_path / "old").iterdir())[1:]:
            late.unlink()
        before = await records(here)
        counted = await here.admin.prune(ended(played[3]), dry_run=True)
        assert await records(here) == before

        assert await here.admin.prune(ended(played[3])) == counted
        assert [(batch.logs, batch.notes) for batch in counted] == [(2, 2), (1, 1)]
        listed = await here.admin.matches()
        assert [match.pruned for match in listed] == [False] * 3 + [True] * 3
        assert [match.result for match in listed] == [match.result for match in played[::-1]]
        gone = played[0].match_id
        for call in (ann.log, ann.events):
            async with refused("NOT_FOUND", "pruned"):
                await call(gone)
        assert await ann.notes(gone) == [] and await ann.notes(played[3].match_id)
        page = await asyncio.to_thread(fetch, here, f"/matches/{gone}")
        assert "has no replay" in page and "match.js" not in page
        for path in (f"/matches/{gone}/log", f"/api/matches/{gone}/replay"):
            with pytest.raises(HTTPError, match="404"):
                await asyncio.to_thread(fetch, here, path)
        for folder in ("old", "new"):
            (shard,) = await here.admin.download("main", tmp_path / folder)
            assert (shard.first, shard.last, len(list(read_logs(shard.path)))) == (4, 6, 3)

        await here.admin.prune(datetime.now(UTC), notes_only=True)
        assert await ann.notes(played[3].match_id) == [] and await ann.log(played[3].match_id)
        assert await here.node.db.read(storage.used, "ann") == 0
        await here.admin.prune(datetime.now(UTC))
        listed = await here.admin.matches()
        await command("sixgun-server", "backup", tmp_path / "backup", "--data", server_config.data)

    rebuild(server_config)
    restored = server_config.model_copy(update={"data": tmp_path / "restored", "database": None})
    await command("sixgun-server", "restore", tmp_path / "backup", "--data", restored.data)
    for config in (server_config, restored):
        async with running_node(config) as here:
            assert await here.admin.matches() == listed
            assert ratings(await here.leaderboard()) == ratings(board)
            match_id = await here.play_match(authors["ann"], authors["bob"])
            assert (await here.admin.match(match_id)).number == 7


def mentions(connection, name):
    """The columns that hold a name, looking inside compressed values too."""

    def text(value):
        packed = isinstance(value, bytes) and value.startswith(b"\x1f\x8b")
        return str(gzip.decompress(value) if packed else value).lower()

    return {
        f"{table}.{column}"
        for table, rows in every_row(connection).items()
        for row in rows
        for column, value in row._mapping.items()
        if name in text(value)
    }


async def test_an_erased_owner_is_left_only_in_the_logs(server_config):
    async with running_node(server_config) as here:
        played, authors = await season(here)
        ann, _, zelda = authors.values()
        now = datetime.now(UTC)
        await here.admin.create_tournament(
            "cup", "main", matches_per_pairing=1, opens=now + DAY, closes=now + 2 * DAY
        )
        await here.client(zelda.owner_token).enter_tournament("cup", "Zelda-bot")
        await here.admin.ban(AccountName(bot="Zelda-bot"), "Zelda cheats")
        await here.admin.unban(AccountName(bot="Zelda-bot"))
        board = await here.leaderboard()
        live_id, (anns, _) = await here.start_match(ann, zelda)
        before = await records(here)
        counted = await here.admin.erase_owner("zelda", dry_run=True)
        assert (counted.bots, counted.matches, counted.live_matches) == (["Zelda-bot"], 4, 1)
        assert await records(here) == before

        pseudonym = (await here.admin.erase_owner("zelda")).pseudonym
        assert (await anns.next("end")).ending.result.voided
        after = await here.leaderboard()
        assert ratings(after) == ratings(board)
        assert {row.owner for row in after.rows} == {"ann", "bob", pseudonym}
        assert await here.node.db.read(mentions, "zelda") == {"logs.log"}
        assert len(await here.admin.matches(owner=pseudonym)) == 5
        assert [row.owner for row in (await here.admin.tournament_standings("cup")).rows] == [
            pseudonym
        ]
        await here.log(live_id)
        first = played[0]
        notes = await here.client(ann.owner_token).notes(first.match_id)
        assert {first.players[note.seat].owner for note in notes} == {"ann"}
        assert await here.node.db.read(thoughts, first.match_id) == len(notes)
        async with refused("BAD_TOKEN"):
            await here.client(zelda.owner_token).whoami()
        async with refused("TAKEN"):
            await here.admin.create_owner("ZELDA")
        async with refused("TAKEN"):
            await here.admin.create_bot("ann", "zelda-bot")
        async with refused("NOT_NOW"):
            await here.admin.erase_owner(pseudonym)
        listed = await here.admin.matches()

    rebuild(server_config)
    async with running_node(server_config) as here:
        assert await here.admin.matches() == listed
        assert await here.node.db.read(mentions, "zelda") == {"logs.log"}
        await here.admin.ban(AccountName(owner=pseudonym))
        assert (await here.leaderboard()).matches == 2


def thoughts(connection, match_id):
    logs = metadata.tables["logs"]
    packed = connection.scalar(select(logs.c.notes).filter_by(match_id=match_id))
    return gzip.decompress(packed).count(b"a thought")


@pytest.mark.parametrize("database_url", [None])
async def test_an_interrupted_erasure_can_be_run_again(server_config):
    async with running_node(server_config) as here:
        await season(here)
        await here.node.db.write(erasing.begin, "Zelda")
        await here.node.db.write(erasing.erase_from_matches, "Zelda")
        pseudonym = (await here.admin.erase_owner("Zelda")).pseudonym
        assert len(await here.admin.matches(owner=pseudonym)) == 4


@pytest.mark.parametrize("database_url", [None])
async def test_mistakes_are_refused(server_config):
    async with running_node(server_config) as here:
        now, author = datetime.now(UTC), here.client((await here.author("ann")).owner_token)
        for reason, words, call in [
            ("INVALID", "end after", lambda: here.admin.void_range(now, now - DAY, "why")),
            ("INVALID", "reason", lambda: here.admin.void_range(now - DAY, now, " ")),
            ("INVALID", "future", lambda: here.admin.prune(now + DAY)),
            ("NOT_FOUND", "no ladder", lambda: here.admin.prune(now, ladder="mian")),
            ("NOT_FOUND", "no owner", lambda: here.admin.erase_owner("house")),
            ("FORBIDDEN", "admin", lambda: author.erase_owner("ann")),
            ("FORBIDDEN", "admin", lambda: author.prune(now)),
            ("FORBIDDEN", "admin", lambda: author.void_range(now - DAY, now, "why")),
        ]:
            async with refused(reason, words):
                await call()


@pytest.mark.parametrize("database_url", [None])
async def test_the_commands_say_what_they_do(server_config):
    def admin(*words):
        return command("sixgun-server", "admin", *words, "--data", server_config.data)

    async with running_node(server_config) as here:
        await here.play_match(await here.author("ann"), await here.author("bob"))
        now = datetime.now(UTC).isoformat()
        span = "--since", "2020-01-01", "--until", now
        void, prune, erase = await asyncio.gather(
            admin("void-range", *span, "--reason", "outage", "--dry-run"),
            admin("prune", "--before", now, "--dry-run", "--json"),
            admin("erase-owner", "ann", "--dry-run"),
        )
        assert void == "Would void 1 match.\n"
        assert json.loads(prune).items() >= {"dry_run": True, "logs": 1, "notes": 1}.items()
        assert erase.startswith("Would erase ann and its bots (ann-bot), void 0 live matches")
        assert (await admin("prune", "--before", now)).startswith("Deleted 1 log and the notes")


async def test_the_time_of_the_last_backup_outlasts_a_restart(server_config):
    async with running_node(server_config) as here:
        assert here.metric("last_backup_timestamp_seconds") == 0
        began = datetime.now(UTC).timestamp()
        await here.admin.backup()
        await here.stop()
        await here.start()
        assert began - 1 < here.metric("last_backup_timestamp_seconds") < began + 300


@pytest.mark.parametrize("database_url", [None])
async def test_the_ratings_lag_grows_while_refits_fail(server_config, monkeypatch):
    async with running_node(server_config) as here:

        def lag():
            return here.metric("ratings_lag_seconds", ladder="main")

        with monkeypatch.context() as patch:
            patch.setattr(standings, "add_batch", None)
            await here.play_match(await here.author("ann"), await here.author("bob"))
            # Longer than the rest between two refits, so a failed one has not reset it.
            await until(lambda: lag() > 2 * REST_S)
        await until(lambda: lag() == 0)
        assert (await here.admin.leaderboard("main")).matches == 1
