"""Entry deadlines, frozen versions, disqualification, and the deals of a final."""

import pytest

from sixgun.v1.tournament_service_pb2 import Tournament
from sixgun_server.errors import Forbidden, Invalid, NotFound, NotNow, OverLimit
from sixgun_server.hosting.scheduling.tournaments import _deal
from sixgun_server.store.accounts import sanctions
from sixgun_server.store.maintenance import erasing
from sixgun_server.store.submissions import submissions
from sixgun_server.store.tournaments import entries, tournaments
from sixgun_server.times import wall_ms
from tests.server.ratings.results import store_results
from tests.server.tournaments.cup import BOTS, DEADLINE, HOUR, OPENS


async def test_the_version_chosen_by_the_deadline_plays_once_it_is_validated(cup):
    cup.create()
    cup.submit("ann", "v1")
    cup.submit("ann", "late", DEADLINE + 1)
    cup.submit("bob", "v1")
    cup.submit("bob", "v2", DEADLINE - 1, validated=False)
    cup.submit("cal", "late", DEADLINE + 1)
    await cup.poll()
    assert cup.due() == []
    cup.validate("bob", "v2")
    await cup.poll()
    assert cup.due()[0].submitted == cup.versions == {"ann": "v1", "bob": "v2"}
    assert [entry.bot for entry in cup.table.excluded] == ["cal"]
    with pytest.raises(NotNow, match="deadline"):
        cup.enter("dee", DEADLINE)

    cup.db.transact(submissions.withdraw, "main", "bob")
    cup.db.transact(submissions.remove, submissions.Key("main", "bob", "v1"))
    with pytest.raises(NotNow, match="cup"):
        cup.db.transact(submissions.remove, submissions.Key("main", "bob", "v2"))
    assert len(await cup.play_all()) == 2


async def test_a_deadline_can_be_extended_until_play_opens(final):
    final.submit("ann", "v2", DEADLINE + 1)
    for deadline, closes in ((DEADLINE - 1, None), (None, OPENS + HOUR)):
        with pytest.raises(Invalid):
            final(tournaments.extend, deadline, closes, 0)
    extended = final(tournaments.extend, OPENS + 5, None, OPENS - 1)
    assert extended.deadline == extended.open_time
    assert final.versions["ann"] == "v2"
    assert final.enter("dee", OPENS).entries == 4
    await final.poll(at_ms=OPENS + 5)
    # Even a node whose clock is behind refuses it now.
    with pytest.raises(NotNow, match="has opened"):
        final(tournaments.extend, OPENS + HOUR, None, 0)


async def test_a_connected_entry_is_frozen_at_its_last_version_and_gets_no_shared_deal(cup):
    cup.db.transact(store_results, [("ann@old", "bob@old")])
    cup.create(final=False, closes_ms=wall_ms() + HOUR)
    await cup.poll({"ann": "new", "cal": "first"}, DEADLINE - 1)
    await cup.poll({"ann": "late", "bob": "late"}, DEADLINE)
    await cup.poll()
    assert cup.versions == {"ann": "new", "bob": "old", "cal": "first"}
    assert cup.host.other_version("ann", "late", OPENS) == ("cup", "new")
    assert [(fixture.deal, fixture.submitted) for fixture in cup.due()] == [(None, {})] * 6


async def test_a_final_closes_when_all_is_played_and_a_void_match_has_the_same_deal_again(final):
    played = await final.play_all()
    assert final.table.tournament.state == Tournament.STATE_CLOSED
    deals = {(frozenset(it.bots), it.deal) for it in played.values()}
    parts = {part for _, deal in deals for part in (deal.secret, *deal.nonces)}
    assert (len(played), len(deals), len(parts)) == (6, 3, 9)
    final.db.transact(sanctions.void, "main-4", "a mistake")
    assert final.table.tournament.state == Tournament.STATE_OPEN
    assert list((await final.play_all()).values()) == [played["main-4"]]
    assert [(row.points, row.unplayed) for row in final.table.rows] == [(2, 0)] * 3


async def test_a_disqualified_entry_leaves_with_its_matches_until_that_is_undone(final):
    await final.poll()
    final.play(next(it for it in final.due() if "cal" in it.bots))
    loading = next(it for it in final.due() if "cal" in it.bots)
    assert final.host.entries_at(loading, OPENS)
    final(entries.set_disqualified, "CAL", "copied", OPENS)
    assert len(await final.play_all()) == 2
    assert not final.host.entries_at(loading, OPENS)
    table = final.table
    assert [(row.bot, row.points, row.unplayed) for row in table.rows] == [
        ("ann", 1, 0),
        ("bob", 1, 0),
    ]
    assert [(it.bot, it.reason) for it in table.excluded] == [("cal", "disqualified: copied")]
    assert table.tournament.state == Tournament.STATE_CLOSED
    final(entries.set_disqualified, "cal", None, OPENS)
    assert len(await final.play_all()) == 3


async def test_a_bot_disqualified_before_the_opening_has_no_share_of_the_budget(cup):
    cup.create((*BOTS, "dee"), matches_per_pairing=0, budget=8)
    with pytest.raises(OverLimit, match="budget of 8"):
        cup.enter("eve")
    with pytest.raises(NotFound, match="has not entered"):
        cup(entries.set_disqualified, "eve", "", 0)
    for bot in (*BOTS, "dee"):
        cup.submit(bot, "v1")
    cup(entries.set_disqualified, "dee", "", 0)
    with pytest.raises(Forbidden):
        cup(entries.withdraw, "dee-owner", 0)
    assert len(await cup.play_all()) == 6
    with pytest.raises(NotNow, match="opened without"):
        cup(entries.set_disqualified, "dee", None, OPENS)


@pytest.mark.parametrize("is_over", [False, True])
async def test_erasing_an_owner_neither_stalls_a_final_nor_changes_a_finished_one(final, is_over):
    await (final.play_all() if is_over else final.poll())
    for step in (erasing.begin, erasing.erase_from_matches, erasing.finish):
        final.db.transact(step, "cal-owner")
        await final.poll()
        assert all(set(fixture.bots) == {"ann", "bob"} for fixture in final.due())
    assert len(await final.play_all()) == (0 if is_over else 2)
    assert final.table.tournament.state == Tournament.STATE_CLOSED
    assert len(final.table.rows) == (3 if is_over else 2)


def test_a_deal_is_the_same_in_every_release():
    """Or after an upgrade, the two seatings of one deal would get different cards."""
    deal = _deal(b"k" * 32, (4, 9), 3)
    assert deal.secret.hex().startswith("2c762746d5a3981c")
    assert deal.nonces[1].hex().startswith("03fbdcf94542322e")
