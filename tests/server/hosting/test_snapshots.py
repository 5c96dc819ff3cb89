"""A match goes on from its snapshot as it would from its log, which is used in any doubt."""

import asyncio
from dataclasses import replace
from random import Random
from types import SimpleNamespace

import pytest

from sixgun import games
from sixgun.engine import resume
from sixgun.errors import BadLog
from sixgun_server.hosting import snapshots
from sixgun_server.hosting.restoring import Restorer
from sixgun_server.hosting.snapshots import Snapshots
from sixgun_server.store.matches import journal
from sixgun_server.store.matches.journal_pieces import JournalEntry
from tests.match.test_resume import begun, played, position
from tests.server.hosting.test_recovery import come_back
from tests.server.nodes import running_node


@pytest.fixture
def skipped(monkeypatch):
    """How many bytes of its log each resumed match did not replay."""
    counts = []

    def counting(log, secret, progress=b"", skipped_bytes=0):
        counts.append(skipped_bytes)
        return resume(log, secret, progress, skipped_bytes)

    monkeypatch.setattr(snapshots, "resume", counting)
    return counts


def midgame(folder, game="gunslingers", seed=1, before=6, after=3, mishaps=0.0):
    """A referee, and its entry with a snapshot from a few moves ago."""
    (referee, log, secret), rng = begun(game, seed), Random(seed)
    entry = JournalEntry("m", secret, bytearray(log + played(referee, rng, before, mishaps)))
    if referee.result is None:
        entry.snapshot = Snapshots(folder).take(referee, entry)
    entry.log += played(referee, rng, after, mishaps)
    return referee, entry


@pytest.mark.parametrize("game", games.NAMES)
def test_play_goes_on_from_a_snapshot_to_the_same_log(game, tmp_path, skipped):
    for seed in range(24):
        referee, entry = midgame(tmp_path, game, seed, seed, seed % 4, mishaps=seed % 2 / 10)
        resumed = Snapshots(tmp_path).resume(entry)
        assert bool(skipped[-1]) == bool(entry.snapshot)
        assert position(resumed) == position(referee)
        assert played(resumed, Random(1), 5000, 0.02) == played(referee, Random(1), 5000, 0.02)
        assert resumed.result == referee.result is not None
    assert sum(map(bool, skipped)) > 12


def test_a_changed_snapshot_is_never_loaded(tmp_path, skipped):
    referee, entry = midgame(tmp_path)
    ours, whole, rng = Snapshots(tmp_path), entry.snapshot, Random(1)
    changed = [b"", whole[:32], whole[:-1], whole + b".", midgame(tmp_path, seed=2)[1].snapshot]
    for at in [0, 33, 35, *rng.sample(range(len(whole)), 20)]:
        changed.append(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
    for snapshot in changed:
        assert position(ours.resume(replace(entry, snapshot=snapshot))) == position(referee)
    assert skipped == [0] * len(changed)


def test_another_node_or_other_code_replays_the_log(tmp_path, skipped, monkeypatch):
    referee, entry = midgame(tmp_path)
    assert position(Snapshots(tmp_path / "other").resume(entry)) == position(referee)
    monkeypatch.setattr(snapshots, "_code_digest", lambda: b"a later release")
    assert position(Snapshots(tmp_path).resume(entry)) == position(referee)
    assert skipped == [0, 0]


def test_a_snapshot_does_not_hide_damage_to_the_log_or_the_secret(tmp_path):
    _, entry = midgame(tmp_path, after=0)
    damaged = entry.log[:-1] + bytes([entry.log[-1] ^ 1])
    for each in replace(entry, log=damaged), replace(entry, secret=bytes(32)):
        with pytest.raises(BadLog):
            Snapshots(tmp_path).resume(each)


def test_a_snapshot_that_cannot_be_taken_or_loaded_costs_only_a_replay(tmp_path):
    (referee, entry), ours = midgame(tmp_path), Snapshots(tmp_path)
    assert ours.take(SimpleNamespace(game=referee.game, progress=lambda: 1 / 0), entry) == b""
    entry.snapshot = ours.take(SimpleNamespace(game=referee.game, progress=lambda: b"?"), entry)
    assert entry.snapshot and position(ours.resume(entry)) == position(referee)


def test_a_plug_in_has_no_snapshots(kuhn, tmp_path):
    referee, entry = midgame(tmp_path, "kuhn", before=0, after=0)
    assert referee.result is None and not entry.snapshot


async def pass_by(here, names):
    """Play whole matches, after which the journal writes the live ones again."""
    for name in names:
        await asyncio.gather(*(bot.play_out() for bot in await here.table(f"{name}1", f"{name}2")))


async def test_a_restart_goes_on_from_the_snapshot_even_of_a_match_that_lay_dormant(
    server_config, skipped, monkeypatch
):
    async def later(_):
        await asyncio.Event().wait()

    async with running_node(server_config) as here:
        first, second = await here.table()
        await first.answer(await first.expect("turn"))
        turn = await second.expect("turn")
        await pass_by(here, "abc")
        await here.stop()
        with monkeypatch.context() as patch:
            patch.setattr(Restorer, "replay_all", later)
            await here.start()
            [before] = await here.node.db.read(journal.load, "main")
            await pass_by(here, "def")
            [after] = await here.node.db.read(journal.load, "main")
            assert after.first_row > before.first_row and not skipped
            await here.stop()
        await here.start()
        await come_back(first)
        await come_back(second)
        again = await second.expect("turn")
        assert skipped == [len(after.log)]
        assert (again.turn_id, again.view, again.events) == (1, turn.view, turn.events)
        await second.answer(again)
        await asyncio.gather(first.play_out(), second.play_out())
        await here.log(first.match_id)
