"""MatchService, through the SDK's client, on matches that bots really played."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from sixgun.client import ServerError
from sixgun.errors import BadSetup
from sixgun.games import PUBLIC
from sixgun.match import read_logs
from sixgun.v1 import errors_pb2
from sixgun.v1 import match_service_pb2 as pb
from sixgun_server.config import LadderConfig, Limits
from sixgun_server.rpc import matches
from sixgun_server.services.paging import page_token
from tests.client.real import Noter, arena_of
from tests.client.script import until

pytestmark = pytest.mark.quick


@pytest.fixture
async def arena(server_config):
    ladder = LadderConfig(game="gunslingers", house_bots=[], clock="600+600")
    changes = {"ladders": {"main": ladder}, "limits": Limits(page_size=3, spectators=1)}
    async with arena_of(server_config.model_copy(update=changes), "ann", "bob", "cat") as arena:
        yield arena


def listing(**filters):
    return lambda client: list(client.matches(**filters))


async def refusal(arena, query, name=""):
    with pytest.raises(ServerError) as caught:
        await arena.ask(query, name)
    return errors_pb2.ErrorReason.Name(caught.value.reason).removeprefix("ERROR_REASON_")


async def test_finished_matches_are_listed_newest_first_across_pages(arena):
    await arena.play(5, "ann", "bob")
    await arena.play(2, "ann", "cat", version="v2")

    async def numbers(**filters):
        return [match.number for match in await arena.ask(listing(**filters))]

    assert await numbers() == [7, 6, 5, 4, 3, 2, 1]
    assert await numbers(ladder="main", game="gunslingers", bot="bob") == [5, 4, 3, 2, 1]
    assert await numbers(owner="owner-cat", rated=True, voided=False) == [7, 6]
    assert await numbers(opponent="CAT") == await numbers(bot="cat") != []
    assert await numbers(bot="Ann", lost=True) == await numbers(bot="ann", lost=True)
    assert await numbers(bot="ann", version="v2") == await numbers(bot="ann", opponent="cat")
    tomorrow = datetime.now(UTC) + timedelta(days=1)
    assert len(await numbers(until=tomorrow)) == 7
    for nothing in (
        {"since": tomorrow},
        {"live": True},
        {"rated": False},
        {"voided": True},
        {"game": "outlaws"},
        {"tournament": "cup"},
    ):
        assert await numbers(**nothing) == []


async def test_live_matches_are_filtered_and_paged(arena):
    started = set()

    class Waits(Noter):
        def on_start(self, match):
            started.add(match.id)

        async def act(self, turn):
            await asyncio.Event().wait()

    for name in ("ann", "bob"):
        arena.start(name, Waits, concurrency=7)
    await until(lambda: len(started) == 7)
    live = await arena.ask(listing(live=True, owner="owner-bob"))
    assert sorted(match.match_id for match in live) == sorted(started)
    assert not any(match.HasField("result") for match in live)
    assert await arena.ask(listing(live=True, bot="ann", opponent="cat")) == []
    assert await arena.ask(listing()) == []


async def test_a_log_comes_whole_in_chunks_with_its_events_and_notes(arena, monkeypatch):
    monkeypatch.setattr(matches, "_CHUNK_BYTES", 100)
    await arena.play(1, "ann", "bob")
    (summary,) = await arena.ask(listing())
    match_id = summary.match_id
    assert await arena.ask(lambda client: client.match(match_id)) == summary
    log = await arena.ask(lambda client: client.log(match_id))
    log.verify()
    assert log.result == summary.result

    seat = [player.bot for player in summary.players].index("ann")
    for name, viewer in (("ann", seat), ("cat", PUBLIC), ("owner-ann", PUBLIC), ("", PUBLIC)):
        seen = [event for moment in log.moments() for event in moment.events(viewer)]
        assert (
            await arena.ask(lambda client: list(client.events(match_id, skip=1)), name) == seen[1:]
        )

    turns = [turn.id for turn, _ in log.turns(seat)]
    for name in ("ann", "owner-ann"):
        notes = await arena.ask(lambda client: client.notes(match_id), name)
        assert [note.text for note in notes] == [f"note of ann on turn {each}" for each in turns]
    for name in ("", "cat", "owner-cat"):
        assert await arena.ask(lambda client: client.notes(match_id), name) == []

    (only,) = await arena.ask(lambda client: list(client.watch(match_id)))
    assert only.match == summary


async def test_a_spectator_gets_every_public_event_to_the_end(arena):
    match_id, finish = await arena.hold()
    updates = []

    def watch(client):
        for update in client.watch(match_id):
            updates.append(update)

    watching = asyncio.create_task(arena.ask(watch))
    await until(lambda: updates)
    before = await arena.ask(lambda client: list(client.events(match_id)))
    assert await refusal(arena, watch) == "LIMIT"
    assert await refusal(arena, lambda client: client.log(match_id)) == "NOT_NOW"
    await finish()
    await watching

    log = await arena.ask(lambda client: client.log(match_id))
    watched = [event.gunslingers for update in updates for event in update.events]
    assert before + watched == [each for moment in log.moments() for each in moment.events(PUBLIC)]
    assert updates[-1].match.result == log.result


async def test_a_spectator_who_leaves_frees_its_place(arena):
    match_id, _ = await arena.hold()
    places = 0
    async with asyncio.timeout(60):
        while places < 3:
            try:
                await arena.ask(lambda client: next(client.watch(match_id)))
                places += 1
            except ServerError:
                pass  # The server has yet to hear that the last one left.


async def test_a_download_resumes_and_fills_gaps(arena, tmp_path):
    folder = tmp_path / "logs"

    async def download(**options):
        shards = await arena.ask(lambda c: c.download("main", folder, shard_size=2, **options))
        return [(shard.first, shard.last) for shard in shards]

    def interrupt(_):
        raise InterruptedError

    assert await download() == []
    await arena.play(5, "ann", "bob")
    with pytest.raises(InterruptedError):
        await download(on_shard=interrupt)
    assert [path.name for path in folder.iterdir()] == ["main-000000001-000000002.sglog.gz"]
    assert await download() == [(3, 4), (5, 5)]
    assert await download() == []

    await arena.play(1, "ann", "bob")
    (folder / "main-000000003-000000004.sglog.gz").unlink()
    assert await download(after=4) == [(6, 6)]
    assert await download() == [(3, 4)]
    listed = [match.match_id for match in reversed(await arena.ask(listing()))]
    assert [log.header.match_id for log in read_logs(folder)] == listed


async def test_a_download_does_not_mix_two_servers_logs(arena, tmp_path):
    await arena.play(2, "ann", "bob")
    one, two = await arena.ask(lambda client: client.download("main", tmp_path, shard_size=1))
    one.path.replace(two.path)
    with pytest.raises(BadSetup, match="does not end with match 2 of main"):
        await arena.ask(lambda client: client.download("main", tmp_path))


async def test_bad_requests_are_refused_with_their_reason(arena, tmp_path):
    def raw(method, request):
        return lambda client: client._call(getattr(client._match_service, method), request)

    def page(token, **fields):
        return raw("ListMatches", pb.ListMatchesRequest(page_token=token, **fields))

    for query in (
        listing(game="chess"),
        listing(version="v1"),
        raw("ListMatches", pb.ListMatchesRequest(opponent="bob", won=True)),
        listing(bot="a\0b"),
        listing(owner="x" * 100_000),
        lambda client: client.match("\0"),
        raw("ListMatches", pb.ListMatchesRequest(since={"seconds": 1 << 62})),
        page("not a token"),
        page("é"),
        page(page_token(1, "main")),
        page(page_token(1, "main", 1), live=True),
        page(page_token(1 << 70, "main", 1)),
        page(page_token(1, "\0", 1)),
        page(page_token(1, "\ud800", 1)),
        raw("ListEvents", pb.ListEventsRequest(page_token=page_token(-1))),
    ):
        assert await refusal(arena, query) == "INVALID"
    for query in (
        listing(ladder="nowhere"),
        lambda client: client.download("nowhere", tmp_path / "logs"),
        lambda client: client.match("nothing"),
        lambda client: client.log("nothing"),
        lambda client: client.notes("nothing"),
        lambda client: list(client.events("nothing")),
        lambda client: list(client.watch("nothing")),
    ):
        assert await refusal(arena, query, "ann") == "NOT_FOUND"
    assert await refusal(arena, raw("GetNotes", pb.GetNotesRequest(match_id="x"))) == "BAD_TOKEN"
    assert await arena.ask(lambda c: c.download("main", tmp_path, after=(1 << 64) - 1)) == []
    assert not (tmp_path / "logs").exists()
