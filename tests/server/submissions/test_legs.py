"""A final's legs, on a real worker."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import text

from sixgun_server.config import LadderConfig, Sandbox
from sixgun_server.hosting.scheduling.sandboxes import lifecycle
from tests.server.submissions.helpers import eventually, new_owner, program, running_worker, submit
from tests.soak.final import deadline_passes

MATCHES = 8
COUNT = "count = globals().get('count', 0) + (is_real and turn['turn_id'] == 1)"


@pytest.fixture
def database_url():
    return None


@pytest.fixture
def server_config(server_config, monkeypatch):
    monkeypatch.setattr(lifecycle, "LONGEST_LEG_S", 600)
    monkeypatch.setattr(lifecycle, "SHORTEST_LEG_S", 600)
    terms = {"options": {"rounds": 2}, "clock": "2+0", "house_bots": [], "bots": "submitted"}
    ladders = {"main": LadderConfig(game="gunslingers", **terms)}
    return server_config.model_copy(update={"ladders": ladders, "sandbox": Sandbox(output_mb=1)})


async def play_final(here, ann, bob):
    """Return the matches that count, and how many are void, once the workers have reported."""
    tomorrow = datetime.now(UTC) + timedelta(days=1)
    await here.admin.create_tournament(
        "cup", "main", matches_per_pairing=MATCHES, deadline=tomorrow
    )
    await here.admin.set_closed("main", True)

    async def is_over():
        outcomes = (
            here.metric("matches_total", ladder="main", outcome=it) for it in ("played", "forfeit")
        )
        if sum(outcomes) < MATCHES:
            return False
        table = await here.admin.tournament_standings("cup")
        is_idle = not any(it.busy_slots for it in (await here.admin.workers()).workers)
        return table.tournament.state == table.tournament.STATE_CLOSED and is_idle

    async with running_worker(here):
        for name, bot in (("ann", ann), ("bob", bob)):
            await submit(await new_owner(here, name), bot, name)
        await here.node.db.write(lambda db: [db.execute(text(it)) for it in deadline_passes()])
        await eventually(is_over)
    matches = await here.admin.matches(tournament="cup")
    counted = [match for match in matches if not match.result.voided]
    assert len({(it.players[0].bot, it.deal) for it in counted}) == len(counted) == MATCHES
    return counted, len(matches) - len(counted)


def charges(matches):
    seats = (pair for it in matches for pair in zip(it.players, it.result.seats, strict=True))
    return [
        (player.bot, seat.forfeited) for player, seat in seats if seat.forfeited or seat.timeouts
    ]


async def test_one_process_plays_many_deals_and_none_twice_with_limits_by_the_match(here, tmp_path):
    # 400 KB a match is within the limit, and three matches of it are not.
    noisy = "turn['turn_id'] == 1 and print('x' * 400_000, file=sys.stderr)"
    ann = program(tmp_path / "a", "print(me, file=sys.stderr)", "me = os.urandom(8).hex()")
    matches, void = await play_final(here, ann, program(tmp_path / "b", noisy))
    assert (void, charges(matches)) == (0, [])
    deals = defaultdict(list)
    for match in matches:
        [run] = await here.admin.submission_runs("main", "ann", match_id=match.match_id)
        if run.outcome.stderr:
            deals[run.outcome.stderr.split()[0]].append(match.deal)
    assert all(len(set(each)) == len(each) for each in deals.values())
    assert len(deals) == 2 and max(map(len, deals.values())) >= 3


@pytest.mark.slow
async def test_a_crash_costs_one_match(here, tmp_path):
    ann = program(tmp_path / "a", f"{COUNT}; count == 3 and os._exit(1)")
    matches, void = await play_final(here, ann, program(tmp_path / "b"))
    assert (void, charges(matches)) == (0, [("ann", True)] * 2)


@pytest.mark.slow
async def test_a_worker_times_a_slow_move_out(here, tmp_path):
    slow = f"{COUNT}; count == 4 and turn['turn_id'] == 1 and time.sleep(2.5)"
    matches, _ = await play_final(here, program(tmp_path / "a", slow), program(tmp_path / "b"))
    assert set(charges(matches)) == {("ann", False)}


@pytest.mark.slow
async def test_a_program_that_exits_after_each_match_loses_nothing(here, tmp_path):
    ann = program(tmp_path / "a")
    with (tmp_path / "a/bot.py").open("a") as file:
        file.write("    elif 'end' in message:\n        break\n")
    matches, void = await play_final(here, ann, program(tmp_path / "b"))
    assert void <= 1 and charges(matches) == []
