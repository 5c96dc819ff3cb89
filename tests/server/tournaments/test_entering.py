"""Automatic entry, one owner's extension, and what everyone is told about who plays."""

import csv

import pytest

from sixgun.support.spreadsheet import tournament_csv
from sixgun.v1.tournament_service_pb2 import Tournament
from sixgun.v1.worker_service_pb2 import SandboxOutcome
from sixgun_server.errors import Forbidden, Invalid, NotNow, OverLimit
from sixgun_server.store.accounts import accounts, sanctions
from sixgun_server.store.maintenance import erasing
from sixgun_server.store.submissions import submissions
from sixgun_server.store.tournaments import entries, notices, opening, tournaments, waiting
from sixgun_server.tournaments import standings
from tests.server.tournaments.cup import DEADLINE, HOUR, OPENS

FAILED = SandboxOutcome.STATUS_CRASHED


def told(cup, bot, version, now_ms=DEADLINE - 1):
    submission = cup.db.transact(submissions.get, submissions.Key("main", bot, version))
    cup.db.transact(notices.add_to, [submission], now_ms)
    (sentence,) = submission.finals
    return sentence


async def test_an_owner_s_last_submission_is_entered_unless_they_choose_or_withdraw(cup):
    cup.create(())
    for owner in ("ann", "bob", "cal", "dee"):
        cup.submit(owner, "v1", DEADLINE - 20)
        cup.submit(f"{owner}2", "v1", owner=f"{owner}-owner")
    cup.enter("bob")
    cup(entries.withdraw, "cal-owner", 0)
    cup.db.transact(accounts.ensure_bot, "dee-owner", "unused")
    cup(entries.enter, "dee-owner", "unused", 0)
    assert cup(tournaments.get, 0).entries == 3
    assert told(cup, "ann2", "v1").startswith(
        "Version v1 of ann2 will play in cup. The deadline is"
    )
    assert "another bot (run `sixgun tournament enter cup bob2`). Version v1 of bob plays" in told(
        cup, "bob2", "v1"
    )
    assert "you have withdrawn" in told(cup, "cal", "v1")
    await cup.poll()
    assert cup.versions == {"ann2": "v1", "bob": "v1", "dee2": "v1"}
    assert cup.reasons == {"cal2": "its owner withdrew it"}


async def test_submitting_a_bot_again_enters_it_and_a_closed_final_keeps_its_entry(
    cup, monkeypatch
):
    cup.create(())
    cup.submit("ann", "v1", DEADLINE - 30)
    cup.submit("ann2", "v1", DEADLINE - 20, owner="ann-owner")
    cup.submit("ann", "v1", DEADLINE - 10)
    await cup.poll()
    assert cup.versions == {"ann": "v1"}
    monkeypatch.setattr(submissions, "wall_ms", lambda: 1 << 62)
    cup.db.transact(submissions.withdraw, "main", "ann")
    with pytest.raises(NotNow, match="has entered cup"):
        cup.db.transact(submissions.remove, submissions.Key("main", "ann", "v1"))


@pytest.mark.parametrize("winners", range(1, 13))
def test_any_number_of_winners_share_a_whole_point(winners):
    assert sum(standings.points_of((1,) * winners)) == standings.POINT


def test_entering_takes_a_withdrawal_back_and_cannot_dodge_a_disqualification(cup):
    cup.create(())
    cup.submit("ann", "v1")
    cup(entries.withdraw, "ann-owner", 0)
    assert cup.enter("ann").entries == 1
    cup.submit("bob", "v1", DEADLINE - 20)
    cup(entries.set_disqualified, "bob", "copied", 0)
    cup.submit("bob2", "v1", owner="bob-owner")
    with pytest.raises(Forbidden, match="disqualified"):
        cup(entries.enter, "bob-owner", "bob2", 0)
    assert (cup.versions, cup.reasons) == ({"ann": "v1"}, {"bob": "disqualified: copied"})


async def test_everyone_left_out_has_the_true_reason_before_and_after_the_opening(final):
    final.enter("idle")
    final.submit("late", "v1", DEADLINE + 1)
    final.submit("broken", "v1", validated=False)
    final.validate("broken", "v1", FAILED)
    final.submit("gone", "v1")
    final.db.transact(submissions.withdraw, "main", "gone")
    final.submit("rogue", "v1")
    final.db.transact(sanctions.ban, "bot", "rogue", "")
    reasons = {
        "idle": "nothing was submitted by the deadline",
        "late": "its upload was late, after the deadline",
        "broken": "its upload failed validation",
        "gone": "none of its versions was active at the deadline",
    }
    assert final.reasons == reasons
    await final.poll()
    final.db.transact(sanctions.unban, "bot", "rogue")
    final.db.transact(submissions.remove, submissions.Key("main", "broken", "v1"))
    reasons["rogue"] = "it was banned when play began"
    assert final.reasons == reasons and final.table.tournament.entries == 3
    rows = list(csv.DictReader(tournament_csv(final.table).splitlines()))
    assert {row["bot"]: row["left_out"] for row in rows if not row["rank"]} == reasons
    late = "it is late, and needs the operator's `tournament extend --owner`. You have no bot in it"
    assert late in told(final, "late", "v1", OPENS)


def test_a_budget_too_small_for_everyone_goes_to_those_who_came_first(cup):
    cup.create((), matches_per_pairing=0, budget=6)
    for number, bot in enumerate(("dee", "cal", "bob", "ann")):
        cup.submit(bot, "v1", DEADLINE - 20 + number)
    assert list(cup.versions) == ["bob", "cal", "dee"]
    assert "the field was full" in told(cup, "ann", "v1")
    assert cup.enter("bob").entries == 3
    with pytest.raises(OverLimit, match="budget of 6"):
        cup.enter("ann")


async def test_one_owner_s_extension_changes_nobody_else_s_version(final):
    for bot in ("ann", "bob"):
        final.submit(bot, "v2", DEADLINE + 1)
    later = OPENS + HOUR // 2
    with pytest.raises(Invalid, match="in the future"):
        final(entries.extend, "ann-owner", DEADLINE + 5, DEADLINE + 6)
    extended = final(entries.extend, "ann-owner", later, DEADLINE + 2)
    assert (extended.deadline.ToMilliseconds(), extended.open_time.ToMilliseconds()) == (
        DEADLINE,
        later,
    )
    assert "will play in cup. The deadline is" in told(final, "ann", "v2", OPENS)
    assert "late" in (said := told(final, "bob", "v2", OPENS)) and "v1 of bob plays" in said
    with pytest.raises(NotNow, match="is to play in cup"):
        final.db.transact(notices.require_unneeded, submissions.Key("main", "bob", "v1"), OPENS)
    with pytest.raises(NotNow, match="last deadline"):
        final(opening.start, OPENS)
    await final.poll()
    assert final.due() == []
    final.submit("ann", "v3", later + 1)
    await final.poll(at_ms=later + 2)
    assert final.versions == {"ann": "v2", "bob": "v1", "cal": "v1"}
    # The clock that `due` reads is now behind the opening.
    assert len(final.due()) == 3
    with pytest.raises(NotNow, match="has opened"):
        final(entries.extend, "bob-owner", later + HOUR, later + 3)


async def test_the_operator_can_enter_a_bot_after_the_deadline(final):
    final.submit("dee", "v1")
    final(entries.withdraw, "dee-owner", 0)
    with pytest.raises(NotNow, match="deadline"):
        final.enter("dee", DEADLINE)
    final(entries.enter, None, "DEE", DEADLINE)
    await final.poll()
    assert final.versions["dee"] == "v1"


async def test_a_final_says_that_it_waits_for_a_validation_and_can_start_without_it(final):
    final.submit("cal", "v2", DEADLINE - 1, validated=False)
    final.submit("dee", "v1", validated=False)
    assert "will play in cup if it passes validation" in told(final, "cal", "v2")
    await final.poll()
    assert final.due() == []
    for_uploads, for_workers = final(waiting.reasons, OPENS)
    assert "cal, dee" in for_uploads and "tournament start cup" in for_uploads
    assert "needs 2 slots" in for_workers
    final(opening.start, OPENS)
    assert len(await final.play_all()) == 6 and final.versions["cal"] == "v1"
    assert "yet to be validated" in final.reasons["dee"]


async def test_a_void_match_of_an_erased_entry_is_not_waited_for(final):
    played = await final.play_all()
    final.db.transact(erasing.begin, "cal-owner")
    while final.db.transact(erasing.erase_from_matches, "cal-owner"):
        pass
    final.db.transact(erasing.finish, "cal-owner")
    lost = next(key for key, fixture in played.items() if fixture.bots == ("cal", "ann"))
    final.db.transact(sanctions.void, lost, "a mistake")
    assert await final.play_all() == {}
    table = final.table
    assert table.tournament.state == Tournament.STATE_CLOSED
    assert [(row.bot, row.unplayed) for row in table.rows][:2] == [("ann", 0), ("bob", 0)]


async def test_an_entry_that_is_erased_before_the_opening_is_not_planned(final):
    for step in (erasing.begin, erasing.finish):
        final.db.transact(step, "cal-owner")
    assert len(await final.play_all()) == 2
    assert list(final.reasons.values()) == ["its owner's account was erased"]
