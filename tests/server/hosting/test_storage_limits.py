"""Limits on what one author can make the server store."""

import asyncio
import gzip
from random import Random

import pytest
from sqlalchemy import select

from sixgun.v1.match_pb2 import Challenge
from sixgun_server.callers import Caller
from sixgun_server.errors import OverLimit
from sixgun_server.store.accounts import storage
from sixgun_server.store.db.schema.matches import logs
from sixgun_server.store.matches import history
from sixgun_server.store.matches.compression import PIECE_BYTES, GrowingGzip
from tests.server.cluster.helpers import come_back
from tests.server.hosting.test_fair_play import challenging
from tests.server.manual_bot import seat
from tests.server.nodes import running_node


async def play_with_notes(bot, note):
    while not (message := await bot.next()).HasField("end"):
        assert not message.HasField("refusal")
        if message.HasField("turn"):
            await bot.answer(message.turn, note=note)
    assert not any(seat.timeouts for seat in message.end.ending.result.seats)


async def notes(here, bot):
    summary = await here.admin.match(bot.match_id)
    owner = summary.players[bot.start.seat].owner
    return [note.text for note in await here.node.db.read(history.notes, summary, owner)]


async def test_a_challenge_is_limited_by_its_matches_times_their_length(here):
    for name in ("one", "two"):
        await (await here.bot(name, "ann")).connect(concurrency=0)
    asked = {"bots": ["one", "two"], "options": {"gunslingers": {"rounds": 1000}}}
    with pytest.raises(OverLimit, match=r"128,000 ladder matches.*limits\.challenge_size"):
        await anext(here.host().challenge(Caller("ann"), Challenge(matches=128, **asked)))
    async with challenging(here, "ann", matches=20, **asked):
        assert here.host().activity.challenges == 1


async def test_moves_still_play_past_the_limit_on_notes_which_outlasts_a_restart(server_config):
    limits = {"note_bytes_per_match": 2500}
    async with running_node(server_config, limits, options={"rounds": 3}) as here:
        first, second = await here.table()
        turn = await first.expect("turn")
        await first.answer(turn, note="x" * 1000)
        await first.be_heard(turn)
        await here.stop()
        await here.start()
        for bot in (first, second):
            await come_back(bot)
        await asyncio.gather(play_with_notes(first, "x" * 1000), play_with_notes(second, "short"))
        *kept, last = await notes(here, first)
        assert kept == ["x" * 1000] * 2 and "limits.note_bytes_per_match" in last
        assert set(await notes(here, second)) == {"short"}


async def test_a_full_owner_gets_no_challenges_or_notes_and_plays_on(server_config):
    async with running_node(server_config, {"stored_bytes_per_owner": 500}) as here:
        db = here.node.db
        ann, bob = [await (await here.bot(n)).connect(unrated=True) for n in ("ann", "bob")]
        matches = here.host().challenge(Caller("ann"), Challenge(bots=["ann", "bob"], matches=9))
        started = asyncio.ensure_future(anext(matches))
        await seat([ann, bob])
        await asyncio.gather(ann.play_out(), play_with_notes(bob, "short"))
        charged = (await started).match_id
        log, written = await db.read(lambda c: c.execute(select(logs.c.log, logs.c.notes)).one())
        assert await db.read(storage.used, "ann") == len(log) + len(written)
        assert await db.read(storage.used, "bob") == 0
        with pytest.raises(OverLimit, match=r"limits\.stored_bytes_per_owner"):
            async for _ in matches:
                pass
        with pytest.raises(OverLimit, match="ann has no room left"):
            await anext(here.host().challenge(Caller("ann"), Challenge(bots=["ann", "bob"])))

        await seat([await bot.connect() for bot in (ann, bob)])
        await asyncio.gather(play_with_notes(ann, "short"), play_with_notes(bob, "short"))
        (only,) = await notes(here, ann)
        assert "limits.stored_bytes_per_owner" in only
        assert set(await notes(here, bob)) == {"short"}
        assert await db.read(storage.used, "bob") > 0

        await db.write(storage.refund, storage.LOG, [charged])
        await db.read(storage.require_room, "ann", here.config.limits)
        with pytest.raises(OverLimit):
            await db.read(storage.require_room, "ann", here.config.limits, 500)


def test_a_log_that_is_compressed_as_it_grows_is_one_gzip_member():
    rng, data, growing = Random(0), bytearray(), GrowingGzip()
    while len(data) < 3.5 * PIECE_BYTES:
        data += rng.randbytes(rng.randrange(2000))
        growing.keep_up(data)
    packed = growing.finish(data)
    assert gzip.decompress(packed) == data
    assert int.from_bytes(packed[-4:], "little") == len(data)
