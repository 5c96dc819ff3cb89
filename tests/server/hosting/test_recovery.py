import asyncio
import threading
from functools import partial

import pytest
from sqlalchemy import Connection, func, select, update

from sixgun.errors import BadLog
from sixgun.games import gunslingers
from sixgun.games.gunslingers._state import GunslingersState
from sixgun.v1.match_pb2 import Challenge
from sixgun.v1.play_service_pb2 import Goodbye
from sixgun_server.callers import Caller
from sixgun_server.errors import DatabaseAway, Refused
from sixgun_server.hosting import commit
from sixgun_server.hosting.restoring import Restorer
from sixgun_server.store.db.schema import matches as schema
from sixgun_server.store.matches import journal, journal_pieces
from tests import two_versions
from tests.server.manual_bot import seat, until
from tests.server.manual_clock import ManualClock
from tests.server.nodes import running_node


async def come_back(bot):
    await bot.connect(live_match_ids=[bot.match_id], concurrency=0)
    assert await bot.expect("start") == bot.start


async def test_a_match_resumes_after_a_restart_and_leaves_no_rows(server_config):
    async with running_node(server_config) as here:
        first, second = await here.table()
        await first.answer(await first.expect("turn"), note="kept")
        turn = await second.expect("turn")
        await here.stop()
        await here.start()
        await come_back(first)
        await come_back(second)
        again = await second.expect("turn")
        assert (again.turn_id, again.view, again.events) == (1, turn.view, turn.events)
        await second.answer(again)
        await asyncio.gather(first.play_out(), second.play_out())
        await here.log(first.match_id)
        read = here.node.db.read
        assert await read(lambda c: c.scalar(select(func.count()).select_from(schema.journal))) == 0
        assert await read(lambda c: c.scalar(select(schema.logs.c.notes)))


async def test_a_stream_that_asks_for_ids_only_gets_the_same_turn_without_its_actions(
    server_config,
):
    async with running_node(server_config) as here:
        first, second = await here.table(ids_only=True)
        short = await first.expect("turn")
        assert not short.legal and not short.HasField("default_action")
        await come_back(first)
        full = await first.expect("turn")
        assert [gunslingers.GAME.action(move) for move in short.legal_ids] == [
            action.gunslingers for action in full.legal
        ]
        assert (short.view, short.default_id) == (full.view, full.default_id)
        await first.answer(full, action=None, action_id=short.default_id)
        assert not (await second.expect("turn")).legal


async def test_nothing_is_told_before_it_is_on_disk(server_config, monkeypatch):
    async with running_node(server_config) as here:
        first, second = await here.table()
        turn = await first.expect("turn")
        writing, proceed, write = threading.Event(), threading.Event(), journal.write

        def held(connection, entries):
            writing.set()
            assert proceed.wait(60)
            write(connection, entries)

        monkeypatch.setattr(journal, "write", held)
        monkeypatch.setattr(commit, "QUICK_S", 0)
        await first.answer(turn)
        await until(writing.is_set)
        await first.answer(turn, turn_id=9)
        host = here.host()
        watching = host.watch(first.match_id)
        told = [
            asyncio.ensure_future(each)
            for each in (
                second.expect("turn"),
                first.expect("refusal"),
                host.events(Caller(), first.match_id, 0, 100),
                anext(watching),
            )
        ]
        await until(lambda: here.metric("refused_actions_total", ladder="main", reason="stale"))
        # A round trip through the same server, which anything sent before it would have beaten.
        await here.admin.ladder("main")
        early = [each for each in told if each.done()]
        proceed.set()
        assert not early
        await asyncio.gather(*told)
        await watching.aclose()


@pytest.mark.parametrize("quick_s", [0, 60], ids=["on the writer", "on the loop"])
@pytest.mark.parametrize("committed", [False, True], ids=["failed", "uncertain"])
async def test_play_carries_on_from_the_journal_after_a_bad_commit(
    server_config, monkeypatch, committed, quick_s
):
    async with running_node(server_config) as here:
        first, second = await here.table()
        turn = await first.expect("turn")
        monkeypatch.setattr(commit, "QUICK_S", quick_s)
        db, transact = here.node.db, here.node.db.transact

        def fail(*args):
            monkeypatch.undo()
            if committed:
                transact(*args)
            raise DatabaseAway("disk I/O error")

        def failing(work, *args):
            return fail(work, *args) if work is journal.write else transact(work, *args)

        monkeypatch.setattr(db, "transact", failing)
        if not db.shared:
            monkeypatch.setattr(db, "execute_here", partial(fail, Connection.exec_driver_sql))
        await first.answer(turn)
        for bot in (first, second):
            assert (await bot.expect("goodbye")).reason == Goodbye.REASON_RESTARTING
        assert here.metric("commit_failures_total") == 1
        await until(lambda: here.node.ready)
        await come_back(first)
        await come_back(second)
        asked = second if committed else first
        await asked.answer(await asked.expect("turn"))
        await asyncio.gather(first.play_out(), second.play_out())
        await here.log(first.match_id)


def damage(connection, match_id, kind):
    """Overwrite the match's secret, or the start of its log."""
    [entry] = [each for each in journal.load(connection, "main") if each.match_id == match_id]
    good = entry.secret if kind == journal_pieces.SECRET else bytes(entry.log[:32])
    for row, data in connection.execute(select(schema.journal.c.row, schema.journal.c.data)).all():
        spoilt = data.replace(good, b"\x07" * 32)
        connection.execute(update(schema.journal).filter_by(row=row).values(data=spoilt))


@pytest.mark.parametrize("kind", [journal_pieces.SECRET, journal_pieces.RECORDS])
async def test_a_match_that_cannot_be_replayed_is_voided_alone(server_config, kind):
    async with running_node(server_config) as here:
        spoilt, _ = await here.table("ann", "bob")
        first, second = await here.table("cal", "dot")
        await here.node.db.write(damage, spoilt.match_id, kind)
        await here.stop()
        await here.start()
        await until(lambda: here.metric("matches_total", ladder="main", outcome="void") == 1)
        await spoilt.connect(live_match_ids=[spoilt.match_id], concurrency=0)
        if kind == journal_pieces.SECRET:
            assert (await spoilt.expect("end")).ending.result.voided
        else:
            await spoilt.expect("lapse")
        with pytest.raises(BadLog):
            await here.log(spoilt.match_id)
        await come_back(first)
        await come_back(second)
        end, _ = await asyncio.gather(first.play_out(), second.play_out())
        assert not end.ending.result.voided


async def test_a_bot_s_matches_come_back_first_and_no_clock_runs_until_all_have(
    server_config, monkeypatch
):
    go_on, replay_all = asyncio.Event(), Restorer.replay_all

    async def delayed(restorer):
        await go_on.wait()
        await replay_all(restorer)

    async with running_node(server_config, play_clock=ManualClock(), clock="1+0") as here:
        spoilt, _ = await here.table("ann", "bob")
        first, second = await here.table("cal", "dot")
        absent, _ = await here.table("eve", "fay")
        await here.node.db.write(damage, spoilt.match_id, journal_pieces.SECRET)
        await here.stop()
        monkeypatch.setattr(Restorer, "replay_all", delayed)
        await here.start()
        assert len(await here.admin.matches(live=True)) == 3

        await spoilt.connect(live_match_ids=[spoilt.match_id], concurrency=0)
        assert (await spoilt.expect("end")).ending.result.voided
        await come_back(first)
        turn = await first.expect("turn")
        await here.clock.advance(600)
        await first.answer(turn)
        await come_back(second)
        end, _ = await asyncio.gather(first.play_out(), second.play_out())
        assert [seat.timeouts for seat in end.ending.result.seats] == [0, 0]

        go_on.set()
        await until(lambda: not here.host().grace.is_held)
        await come_back(absent)
        await absent.be_heard(await absent.expect("turn"))
        await here.clock.advance(1.1)
        assert here.metric("timeouts_total", ladder="main") == 1


async def test_a_fault_in_the_rules_voids_its_match_and_logs_no_card(
    server_config, monkeypatch, capsys
):
    async with running_node(server_config) as here:
        first, second = await here.table()
        turn = await first.expect("turn")

        def broken(*_):
            raise KeyError("the ace of spades")

        with monkeypatch.context() as patch:
            patch.setattr(GunslingersState, "play", broken)
            await first.answer(turn)
            assert (await second.expect("end")).ending.result.voided
        assert (await here.log(first.match_id)).result.voided
        logged = "".join(capsys.readouterr())
        assert "KeyError" in logged
        assert "ace of spades" not in logged


def fail_to_start(*_):
    raise KeyError("the ace of spades")


async def test_a_match_that_fails_to_start_lapses_alone(server_config, monkeypatch, capsys):
    async with running_node(server_config, play_clock=ManualClock()) as here:
        first, second = await here.table("ann", "bob")
        unlucky = [await (await here.bot(name)).connect() for name in ("cal", "dot")]
        with monkeypatch.context() as patch:
            patch.setattr(type(gunslingers.GAME), "start", fail_to_start)
            await here.clock.advance(3)
            for bot in unlucky:
                await bot.accept()
            for bot in unlucky:
                assert (await bot.expect("lapse")).match_id == bot.offer.match_id
        await here.clock.advance(5)
        await seat(unlucky)
        await asyncio.gather(first.play_out(), second.play_out())
        logged = "".join(capsys.readouterr())
        assert "KeyError" in logged and "ace of spades" not in logged


async def test_a_challenge_stops_if_its_matches_keep_failing_to_start(here, monkeypatch):
    bots = [await (await here.bot(name, "ann")).connect() for name in ("one", "two")]
    monkeypatch.setattr(type(gunslingers.GAME), "start", fail_to_start)
    matches = here.host().challenge(Caller("ann"), Challenge(bots=["one", "two"]))
    started = asyncio.ensure_future(anext(matches))
    for _ in range(3):
        await asyncio.gather(*(bot.accept() for bot in bots))
        await asyncio.gather(*(bot.expect("lapse") for bot in bots))
    with pytest.raises(Refused, match="failed to start"):
        await started


async def test_a_live_match_keeps_its_rules_through_an_upgrade(server_config, monkeypatch):
    two_versions.install(monkeypatch, two_versions.First)
    async with running_node(server_config, clock="60+600") as here:
        first, second = await here.table()
    two_versions.install(monkeypatch, two_versions.Second)
    async with running_node(server_config, clock="60+600") as here:
        assert (await finish(here, first, second)).header.rules_version == 1


async def test_a_match_of_newer_rules_waits_out_a_rollback(server_config, monkeypatch):
    two_versions.install(monkeypatch, two_versions.Second)
    async with running_node(server_config, clock="60+600") as here:
        first, second = await here.table()
    two_versions.install(monkeypatch, two_versions.WithOption)
    async with running_node(server_config, clock="60+600") as here:
        assert here.node.ready and not here.host().activity.matches
        await asyncio.gather(*(bot.play_out() for bot in await here.table("cal", "dot")))
        assert here.metric("matches_total", ladder="main", outcome="void") == 0
    two_versions.install(monkeypatch, two_versions.Second)
    async with running_node(server_config, clock="60+600") as here:
        assert (await finish(here, first, second)).header.rules_version == 2


async def finish(here, *bots):
    """Play out a match that began on an earlier node, and return its verified log."""
    for bot in bots:
        bot.address = here.address
        here.bots.append(bot)
        await come_back(bot)
    end, _ = await asyncio.gather(*(bot.play_out() for bot in bots))
    assert not end.ending.result.voided
    return await here.log(bots[0].match_id)
