"""Both services and their commands, against a real node with real bots."""

import asyncio
import csv
import json
from collections import Counter
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta

import grpc
import pytest

from sixgun.client import Reporter, play_online
from sixgun.support.spreadsheet import leaderboard_csv, tournament_csv
from sixgun.v1.admin_service_pb2 import AccountName
from sixgun.v1.ladder_service_pb2 import Leaderboard, PlayChallengeRequest
from sixgun.v1.ladder_service_pb2_grpc import LadderServiceStub
from sixgun.v1.tournament_service_pb2 import TournamentStandings
from sixgun_server.config import LadderConfig, Limits
from tests.server.manual_bot import until
from tests.server.nodes import bearer, command, refused, running_node
from tests.server.ratings.results import store_results

TOMORROW = datetime.now(UTC) + timedelta(days=1)


@pytest.fixture
def server_config(server_config):
    short = {"game": "gunslingers", "options": {"rounds": 1}, "clock": "600+0", "house_bots": []}
    ladders = {
        "main": LadderConfig(**short),
        "big": LadderConfig(**short, seats=4),
        "past": LadderConfig(
            **short | {"house_bots": ["random"]}, closes=datetime(2020, 1, 1, tzinfo=UTC)
        ),
    }
    return server_config.model_copy(update={"ladders": ladders, "limits": Limits(page_size=2)})


def run_bot(here, author, ladder="main", **terms):
    where = {"server": here.address, "token": author.bot_token, "ladder": ladder}
    return play_online("random", reporter=Reporter(quiet=True), **where, **terms)


@asynccontextmanager
async def connected(here, author, ladder):
    """Yields once the bot and the house are both there to be challenged."""
    playing = asyncio.create_task(run_bot(here, author, ladder))
    streams = here.node.metrics.registry.get_sample_value
    async with asyncio.timeout(60):
        while (streams("sixgun_connected_bots", {"ladder": ladder}) or 0) < 2:
            await asyncio.sleep(0.01)
    yield
    playing.cancel()
    await asyncio.wait([playing])


def sixgun(here, *words, **options):
    return command("sixgun", *words, "--server", here.address, **options)


async def test_played_matches_reach_the_leaderboard_with_no_prompting(here):
    ann, bob = await here.author("ann"), await here.author("bob")
    await asyncio.gather(run_bot(here, ann, matches=4, version="v1"), run_bot(here, bob, matches=4))
    stranger = here.client()
    async with asyncio.timeout(60):
        while (board := await stranger.leaderboard("main")).matches < 4:
            await asyncio.sleep(0.1)
    assert {(row.bot, row.owner, row.matches) for row in board.rows} == {
        ("ann-bot", "ann", 4),
        ("bob-bot", "bob", 4),
    }
    assert (await stranger.bot_standing("main", "ann-bot")).version == "v1"
    (met,) = await stranger.head_to_head("main", "ann-bot", version="v1")
    assert (met.opponent, met.wins + met.ties + met.losses) == ("bob-bot", 4)
    assert (await stranger.rating_history("main", "ann-bot"))[-1].matches == 4
    for call in (stranger.bot_standing, stranger.head_to_head, stranger.rating_history):
        for ladder, bot in (("main", "nobody"), ("nowhere", "ann-bot")):
            async with refused("NOT_FOUND"):
                await call(ladder, bot)


async def test_the_commands_show_ladders_and_standings(here):
    tables = [("ann", "bob")] * 30 + [("bob", "ann")] * 10 + [("ann@2", "bob")]
    await here.node.db.write(store_results, tables)
    await here.admin.set_paused("big", True)
    top = (await here.leaderboard()).rows[0]
    listed, shown, as_csv, as_json, page, missing = await asyncio.gather(
        sixgun(here, "ladders"),
        sixgun(here, "leaderboard", "main"),
        sixgun(here, "leaderboard", "main", "--csv"),
        sixgun(here, "leaderboard", "main", "--json"),
        sixgun(here, "bot", "main", "ann", "--history"),
        sixgun(here, "leaderboard", "nowhere", fails=True),
    )
    assert [line.split()[4] for line in listed.splitlines()[1:]] == ["open", "paused", "closed"]
    assert "rounds=1" in listed
    figures = [f"{top.score:+.0f}", f"{top.rating:+.0f}"]
    assert shown.splitlines()[2].split()[:6] == ["1", "ann", "ann-owner", "1", *figures]
    assert shown.splitlines()[3].split()[::7] == ["2", "provisional"]
    assert float(next(csv.DictReader(as_csv.splitlines()))["rating"]) == top.rating
    assert json.loads(as_json)["rows"][0]["score"] == top.score
    assert json.loads(as_json)["matches"] == 41
    assert ["bob", "31", "0", "10"] in [line.split() for line in page.splitlines()]
    assert missing == "error: there is no ladder 'nowhere'; the ladders are main, big, past\n"


async def test_a_challenge_is_played_with_changed_options_and_rated_by_nobody(here):
    ann, bots = await here.author("ann"), ["ann-bot", "random"]
    async with connected(here, ann, "past"):
        played = await here.client(ann.bot_token).challenge("past", bots, matches=2, clock="99+0")
        assert [match.players[0].bot for match in played] == bots
        assert {
            (m.rated, m.options.gunslingers.rounds, m.time_control.free_ms) for m in played
        } == {(False, 1, 99_000)}
        words = ("challenge", "past", *bots, "--option", "Rounds=2", "--json")
        told = json.loads(await sixgun(here, *words, SIXGUN_TOKEN=ann.owner_token))
        assert told["matches"][0]["options"]["gunslingers"]["rounds"] == 2
        assert sum(told["wins"].values()) == 1
        for caller, reason in ((here.client(), "BAD_TOKEN"), (here.admin, "FORBIDDEN")):
            async with refused(reason):
                await caller.challenge("past", bots)


async def test_a_ban_ends_a_challenge_that_is_waiting(here):
    ann, bob = await here.author("ann"), await here.author("bob")
    await here.start_match(ann, bob)
    asked = PlayChallengeRequest(challenge={"ladder": "main", "bots": ["ann-bot", "bob-bot"]})
    call = LadderServiceStub(here.channel).PlayChallenge(asked, metadata=bearer(ann.owner_token))
    await until(lambda: here.host().activity.challenges)
    await here.admin.ban(AccountName(owner="ann"))
    with pytest.raises(grpc.aio.AioRpcError, match="ann is banned"):
        await call.read()
    assert not here.host().activity.challenges


async def test_a_name_that_is_not_utf8_is_refused_in_a_line(here):
    told = await sixgun(here, "leaderboard", "caf\udce9", fails=True)
    assert told == "error: 'caf\\udce9' is not UTF-8 text\n"


@pytest.mark.slow
async def test_a_tournament_survives_a_restart_and_stops_at_its_quota(server_config):
    async with running_node(server_config) as here:
        ann, bob = await here.author("ann"), await here.author("bob")
        words = ("--ladder", "main", "--matches", 4, "--closes", TOMORROW.isoformat())
        create = ("admin", "tournament", "create", "cup", *words, "--server", here.address)
        await command("sixgun-server", *create, SIXGUN_ADMIN_TOKEN=here.node.auth.admin_token())
        await sixgun(here, "tournament", "enter", "cup", "ann-bot", SIXGUN_TOKEN=ann.owner_token)
        await here.client(bob.owner_token).enter_tournament("cup", "bob-bot")
        await asyncio.gather(*(run_bot(here, who, matches=1) for who in (ann, bob)))

    async with running_node(server_config) as here:
        await asyncio.gather(*(run_bot(here, who, matches=5, concurrency=5) for who in (ann, bob)))
        played = await here.client().matches(tournament="cup")
        assert Counter(match.players[0].bot for match in played) == {"ann-bot": 2, "bob-bot": 2}
        assert not any(match.rated for match in played)
        assert (await here.leaderboard()).matches == 2
        rows = (await here.client().tournament_standings("cup")).rows
        assert (sum(row.points for row in rows), sum(row.unplayed for row in rows)) == (4, 0)
        shown, listed = await asyncio.gather(
            sixgun(here, "tournament", "standings", "cup"), sixgun(here, "tournament", "list")
        )
        assert shown.splitlines()[2].split()[:2] == ["1", rows[0].bot]
        assert listed.splitlines()[1].split()[:3] == ["cup", "main", "open"]


async def test_tournaments_are_checked_and_listed_by_pages(here):
    def create(name="cup", ladder="main", **terms):
        usual = {"matches_per_pairing": 2, "closes": TOMORROW + timedelta(days=1)}
        return here.admin.create_tournament(name, ladder, **usual | terms)

    for name in "abcde":
        await create(name, opens=TOMORROW)
    assert [found.name for found in await here.client().tournaments()] == list("edcba")
    assert await here.client().tournaments("big") == []
    assert (cancelled := await here.admin.cancel_tournament("a")).state == cancelled.STATE_CANCELLED
    for reason, why, terms in (
        ("TAKEN", "already", {"name": "a"}),
        ("TAKEN", "already a tournament 'a'", {"name": "A"}),
        ("INVALID", "cannot name", {"name": "=cup"}),
        ("INVALID", "not both", {"budget": 50}),
        ("INVALID", "give it a deadline", {"budget": 50, "matches_per_pairing": None}),
        ("INVALID", "100,000", {"budget": 100_001, "matches_per_pairing": None}),
        ("INVALID", "takes none", {"final": True}),
        ("INVALID", "needs a closing time", {"closes": None}),
        ("INVALID", "deadline must be", {"deadline": TOMORROW - timedelta(days=2)}),
        ("INVALID", "deadline must be", {"deadline": TOMORROW, "opens": datetime.now(UTC)}),
        ("NOT_FOUND", "no ladder", {"ladder": "nowhere"}),
        ("INVALID", "1000 matches", {"matches_per_pairing": 1001}),
        ("INVALID", "future", {"closes": TOMORROW - timedelta(days=2)}),
        ("INVALID", "after its opening", {"opens": TOMORROW + timedelta(days=2)}),
        ("INVALID", "1970", {"opens": datetime(1900, 1, 1, tzinfo=UTC)}),
    ):
        async with refused(reason, why):
            await create(**terms)


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", '\r=1,"x'])
def test_a_spreadsheet_takes_no_name_for_a_formula(name):
    board = Leaderboard(rows=[{"bot": name, "owner": name, "version": name, "rating": -12.5}])
    (row,) = csv.DictReader(leaderboard_csv(board).splitlines())
    (entry,) = csv.DictReader(
        tournament_csv(TournamentStandings(rows=[{"bot": name}])).splitlines()
    )
    for cell in (row["bot"], row["owner"], row["version"], entry["bot"]):
        assert cell[0] in "'\\" and cell.endswith(name.strip())
    assert (row["rank"], row["rating"]) == ("", "-12.5")
