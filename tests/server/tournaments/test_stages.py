"""Stages: their plans, how often they find the best bot, and how they are stored."""

from collections import Counter
from dataclasses import replace

import pytest
from sqlalchemy import text

from benchmarks.finals import play_final, tally
from sixgun.v1.tournament_service_pb2 import Tournament, TournamentStandings
from sixgun_server.errors import Invalid, NotNow
from sixgun_server.store.accounts import sanctions
from sixgun_server.store.submissions import submissions
from sixgun_server.store.tournaments import entries, replays
from sixgun_server.tournaments.plan import Format
from sixgun_server.tournaments.schedule import Schedule, Seating
from sixgun_server.tournaments.stages import plan_stages, stage_sizes
from sixgun_server.tournaments.standings import Outcome, standings
from sixgun_server.tournaments.strengths import ratings
from sixgun_server.tournaments.verdict import verdict
from tests.server.tournaments.cup import DEADLINE, OPENS, Cup

NINE = [f"bot{number}" for number in range(9)]


def staged(budget, seats=2, stages=0):
    return Format(seats, budget=budget, paired=True, stages=stages)


def lowest_wins(bots):
    return [1 + sorted(bots).index(bot) for bot in bots]


def test_stages_are_the_default_above_eight_entries_and_fit_the_field_and_the_budget():
    assert stage_sizes(staged(2000), 8) == (8,)
    assert stage_sizes(staged(2000), 9) == (9, 5, 3)
    assert stage_sizes(staged(2000), 60) == (60, 33, 18, 10, 5, 3)
    assert stage_sizes(staged(2000, stages=1), 60) == (60,)
    assert stage_sizes(staged(2000, stages=3), 60) == (60, 13, 3)
    assert stage_sizes(staged(2000, stages=5), 4) == (4, 3, 2)
    assert stage_sizes(staged(2000, seats=4), 9) == (9, 6, 4)
    assert stage_sizes(staged(130), 60) == (60, 3)
    assert stage_sizes(staged(120), 60) == (60,)


def test_a_staged_plan_is_the_same_in_every_release():
    """Or an upgrade would change a final that is under way."""
    reached = dict(zip("abcdefghi", (3, 1, 2, 1, 3, 1, 2, 3, 1), strict=True))
    plans = plan_stages(staged(300), reached)
    assert [sum(tables.values()) for tables in plans] == [90, 190, 298]
    assert ["".join(table) for table in plans[0]][::9] == ["ab", "ae", "ac"]


@pytest.mark.parametrize(
    ("seats", "entries", "budget"),
    [(2, 9, 40), (2, 13, 2000), (2, 60, 130), (2, 200, 1500), (3, 12, 500), (6, 20, 900)],
)
def test_those_who_reach_a_stage_play_as_much_within_the_budget_and_no_deal_twice(
    seats, entries, budget
):
    table, _, outcomes, *_ = play_final(staged(budget, seats), entries, seed=1)
    assert 0.85 * budget <= len(outcomes) == len({it.seating for it in outcomes}) <= budget
    sizes = stage_sizes(staged(budget, seats), entries)
    assert [sum(row.stage > n for row in table.rows) for n in range(len(sizes))] == list(sizes)
    assert len({(row.stage, row.wins + row.losses) for row in table.rows}) == len(sizes)
    assert [row.stage for row in table.rows] == sorted((r.stage for r in table.rows), reverse=True)
    deals = Counter((frozenset(it.seating.bots), it.seating.deal) for it in outcomes)
    assert set(deals.values()) == {seats} and not any(row.unplayed for row in table.rows)


def test_a_class_s_final_is_played_in_long_legs():
    final = play_final(staged(2000), 13, seed=1)
    assert len(final.outcomes) / final.legs > 12


def test_a_leg_is_what_is_left_of_one_seating():
    schedule = Schedule(Format(2, 3000, paired=True), {("a", "b"): 3000})
    (first,) = dict.fromkeys(schedule.due({"a": 2, "b": 2}, []))
    assert schedule.leg(first) == tuple(range(1, 1001))
    for deal in (1, 2, 4):
        schedule.record(first._replace(deal=deal))
    (second,) = dict.fromkeys(schedule.due({"a": 2, "b": 2}, []))
    assert second == Seating(("b", "a"), 1)
    assert schedule.leg(first._replace(deal=3))[:3] == (3, 5, 6)


def test_stages_find_the_best_bot_more_often_than_one_stage_does():
    with_stages, without = (tally(staged(300, stages=n), 16, 60)["best won"] for n in (0, 1))
    assert with_stages >= 33 and with_stages > without + 3


@pytest.mark.slow
@pytest.mark.timeout(1200)
@pytest.mark.parametrize(("budget", "finals", "share"), [(2000, 400, 0.7), (20_000, 200, 0.9)])
def test_the_best_of_sixty_wins(budget, finals, share):
    assert tally(staged(budget), 60, finals)["best won"] >= share * finals


@pytest.mark.slow
def test_the_lucky_winner_of_an_equal_field_is_seldom_called_clear():
    assert tally(staged(400), 12, 500, spread=0)["called clear"] <= 0.05 * 500


def test_a_rating_allows_for_who_met_whom():
    met = {("hard", "strong"): (4, 6), ("easy", "weak"): (6, 4), ("strong", "weak"): (38, 2)}
    rated = ratings(["easy", "hard", "strong", "weak", "idle"], met)
    assert rated["strong"] > rated["hard"] > rated["idle"] == 0 > rated["easy"] > rated["weak"]
    three_to_one = ratings("ab", {("a", "b"): (30_000, 10_000)})
    assert three_to_one["a"] - three_to_one["b"] == pytest.approx(190.8, abs=0.1)


def judged(swept, earlier=0):
    """`swept` has, for each deal, the bot that won it from both seats, or "-"."""
    outcomes = [
        Outcome(Seating(bots, deal), (2, 1) if winner == bots[1] else (1, 2))
        for deal, winner in enumerate(swept, 1)
        for bots in (("a", "b"), ("b", "a"))
    ]
    form, rows = Format(2, paired=True), [TournamentStandings.Row(bot=bot) for bot in "ab"]
    table = standings(form, rows, {("a", "b"): len(outcomes)}, outcomes)
    return verdict(form, table.rows, outcomes, {("a", "b"): 2 * earlier} if earlier else {})


def test_a_verdict_goes_by_the_last_stage_and_by_whole_deals():
    assert judged("a" * 20 + "-" * 20).text == (
        "a won, and is clear of b: their shares of wins were 75.0% to 25.0%, "
        "which luck is unlikely to explain."
    )
    assert judged("a" * 20 + "-" * 20).is_clear
    assert not judged("a" * 20 + "-" * 20, earlier=19).is_clear
    assert "too few matches" in judged("a" * 20, earlier=20).text
    assert not judged("aaa").is_clear
    assert "not clear of b" in judged("a" * 29 + "b" * 21).text
    assert judged("ab-") == (False, "No winner is clear: a and b are level.")


@pytest.fixture
def nine(cup):
    cup.create((), matches_per_pairing=0, budget=130)
    for bot in NINE:
        cup.submit(bot, "v1")
    return cup


async def test_each_stage_keeps_the_leaders_and_a_later_void_or_removal_changes_no_cut(nine):
    assert (nine.table.tournament.stages, nine.table.stage_sizes) == (3, [9, 5, 3])
    first = await nine.play_all(lowest_wins)
    assert (nine.table.tournament.state, nine.table.verdict) == (Tournament.STATE_OPEN, "")
    leaders = [row.bot for row in nine.table.rows]
    second = await nine.play_all(lowest_wins)
    through = {bot for fixture in second.values() for bot in fixture.bots}
    assert len(through) == 5 and leaders[0] in through and "bot0" in through
    third = await nine.play_all(lowest_wins)
    played = [*first.values(), *second.values(), *third.values()]
    assert len({(it.bots, it.deal.secret) for it in played}) == len(played) <= 130
    table = nine.table
    assert table.tournament.state == Tournament.STATE_CLOSED and table.tournament.stage == 3
    assert [row.stage for row in table.rows] == [3, 3, 3, 2, 2, 1, 1, 1, 1]
    assert table.verdict.startswith("bot0 won") and table.winner_is_clear

    nine.db.transact(sanctions.void, "main-1", "a mistake")
    (again,) = (await nine.play_all(lowest_wins)).values()
    assert again == replace(first["main-1"], later_deals=())
    assert nine.table == table
    nine(entries.set_disqualified, "bot0", "", OPENS)
    assert await nine.play_all() == {}
    assert [row.stage for row in nine.table.rows] == [3, 3, 2, 2, 1, 1, 1, 1]
    assert nine.table.rows[0].bot == table.rows[1].bot
    assert nine.table.tournament.state == Tournament.STATE_CLOSED


async def test_a_final_that_was_stored_before_stages_keeps_its_terms(nine):
    for bot in NINE:
        nine.enter(bot)
    nine.submit("other", "v1")
    defaults = "UPDATE tournaments SET stages = 1, automatic = (1 = 0)"
    nine.db.transact(lambda connection: connection.execute(text(defaults)))
    assert len(await nine.play_all()) == 126
    table = nine.table
    assert table.tournament.state == Tournament.STATE_CLOSED and not table.excluded
    assert [(row.points, row.HasField("rating")) for row in table.rows] == [(14, False)] * 9


async def test_a_replay_has_the_top_s_frozen_versions_and_new_deals(final, monkeypatch):
    replay = Cup(final.db, monkeypatch, "again")
    replay.create((), replay_of="cup", deadline_ms=OPENS)
    with pytest.raises(NotNow, match="frozen no versions"):
        replay(replays.copy_entries, 0, OPENS)
    await final.poll()
    with pytest.raises(NotNow, match="has not closed"):
        replay(replays.copy_entries, 2, OPENS)
    final.db.transact(lambda db: db.execute(text("DELETE FROM tournaments WHERE name = 'again'")))
    before = await final.play_all(lowest_wins)
    final.submit("ann", "late", DEADLINE + 1)
    final.submit("dee", "late", DEADLINE + 1)

    replay.create((), replay_of="cup", deadline_ms=OPENS)
    with pytest.raises(Invalid, match="2 seats"):
        replay(replays.copy_entries, 1, OPENS)
    assert replay(replays.copy_entries, 2, OPENS).entries == 2
    with pytest.raises(NotNow, match="may yet need"):
        final.db.transact(submissions.remove, submissions.Key("main", "ann", "v1"))
    after = await replay.play_all()
    assert [it.submitted for it in after.values()] == [{"ann": "v1", "bob": "v1"}] * 2
    secrets = [{it.deal.secret for it in played.values()} for played in (before, after)]
    assert secrets[0].isdisjoint(secrets[1])
