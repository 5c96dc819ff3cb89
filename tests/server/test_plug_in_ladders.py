"""A plug-in's game on a real server, whose source knows nothing of it."""

import asyncio
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from sixgun.client import AdminClient, Client, Reporter, play_online
from sixgun.errors import SixgunError
from sixgun.lab._starters import write_starter_folder
from sixgun.support.listing import tournament_state
from sixgun_server.testing import server
from tests import needs, plugins
from tests.soak.final import deadline_passes

ROLLOUT_BOT = str(Path(__file__).parents[2] / "examples/rollout_bot")
LADDER = {"game": "kuhn", "matches_per_hour": 0, "clock": "60+60"}


def until(condition):
    while not (found := condition()):
        time.sleep(0.1)
    return found


def play(running, bot, name, matches):
    token, quiet = running.add_bot(name), Reporter(quiet=True)
    where = {"ladder": "cup", "server": running.address, "token": token}
    return asyncio.run(play_online(bot, matches=matches, reporter=quiet, **where))


def sixgun(*words, **kwargs):
    command = [sys.executable, "-c", "from sixgun.cli import main; main()", *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, **kwargs)


def test_bots_in_two_languages_meet_the_house_bots_that_can_play(kuhn):
    if not shutil.which("node"):
        needs.missing("nodejs")
    with server(ladders={"cup": LADDER}) as running, Client(running.address) as client:
        assert list(client.ladder("cup").house_bots) == ["random", "search"]
        play(running, "random", "ann", 2)
        play(running, ROLLOUT_BOT, "bob", 2)
        for name in ("ann", "bob"):
            match = next(iter(client.matches(ladder="cup", bot=name)))
            log = client.log(match.match_id)
            log.verify()
            assert not any(seat.timeouts or seat.forfeited for seat in log.result.seats)
            assert list(client.events(match.match_id))[-1].WhichOneof("kind") != "dealt"


def test_a_house_bot_that_cannot_play_the_game_is_refused(kuhn):
    ladders = {"cup": LADDER | {"house_bots": ["heuristic"]}}
    with pytest.raises(SixgunError, match=r"heuristic.*not kuhn"), server(ladders=ladders):
        pass


RAISES_ONCE = """
def once(faults=iter([True])):
    if next(faults, False):
        raise ZeroDivisionError
"""


@pytest.mark.parametrize(
    "line",
    [
        "self.moves.append(move)",
        pytest.param("deck = list(DECK)", marks=pytest.mark.slow),
        pytest.param("return view", marks=pytest.mark.slow),
        pytest.param("return [chips if", marks=pytest.mark.slow),
    ],
)
def test_an_error_in_the_rules_voids_that_match_alone(kuhn, install_game, line):
    source = kuhn.file("__init__.py").read_text().replace('"kuhn"', '"brittle"')
    source = source.replace(line, f"once(); {line}").replace(" .kuhn_", " kuhn.kuhn_")
    install_game("brittle", source + RAISES_ONCE)

    async def both(running):
        where = {"ladder": "cup", "server": running.address, "reporter": Reporter(quiet=True)}
        tokens = [running.add_bot(name) for name in ("ann", "bob")]
        await asyncio.gather(*(play_online("random", token=t, matches=3, **where) for t in tokens))

    ladders = {"cup": LADDER | {"game": "brittle", "house_bots": []}}
    with server(ladders=ladders) as running, Client(running.address) as client:
        asyncio.run(both(running))
        voided = [match.result.voided for match in client.matches(ladder="cup")]
        assert "ZeroDivisionError" in running.log()
    # A match that cannot even be dealt may never start.
    assert voided.count(True) in ((0, 1) if "deck" in line else (1,))
    assert voided.count(False) >= 2


@pytest.mark.slow
def test_without_the_plug_in_a_live_match_is_kept_and_a_client_says_what_to_install(
    kuhn_site, tmp_path
):
    waits = tmp_path / "waits.py"
    waits.write_text(
        "import time\nfrom sixgun.games import AnyBot\n"
        "class Waits(AnyBot):\n    def act(self, turn):\n        time.sleep(50)"
    )
    data, ladders = tmp_path / "data", {"cup": LADDER | {"house_bots": ["random"]}}
    without = dict(os.environ)
    with plugins.installed(kuhn_site, "kuhn"), server(data=data, ladders=ladders) as running:
        token = running.add_bot("ann")
        where = ["--ladder", "cup", "--server", running.address, "--token", token]
        refused = sixgun("connect", "random", *where, env=without)
        assert refused.returncode == 1
        assert "unknown game 'kuhn'" in refused.stderr and "pip install" in refused.stderr
        command = [sys.executable, "-c", "from sixgun.cli import main; main()", "connect", waits]
        with subprocess.Popen([*command, *where], stdout=subprocess.DEVNULL) as bot:
            try:
                with Client(running.address) as client:
                    live = until(lambda: list(client.matches(ladder="cup", live=True)))[0].match_id
                running.kill()
            finally:
                bot.kill()

    with (
        pytest.raises(SixgunError, match="unknown game 'kuhn'"),
        server(data=data, ladders=ladders),
    ):
        pass
    with server(data=data, ladders={"other": {"game": "outlaws", "house_bots": []}}):
        pass

    with plugins.installed(kuhn_site, "kuhn"), server(data=data, ladders=ladders) as running:
        where[3] = running.address
        assert sixgun("connect", "random", *where, "--matches", 1).returncode == 0
        with Client(running.address) as client:
            log = client.log(live)
        log.verify()
        assert not log.result.voided


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_submitted_bots_in_three_languages_play_a_final(kuhn, tmp_path):
    needs.sandbox()
    for program in ("node", "c++"):
        if not shutil.which(program):
            needs.missing(program)
    ladders = {"cup": LADDER | {"bots": "submitted", "house_bots": [], "matches_per_hour": 1}}
    with (
        server(ladders=ladders, slots=2, data=tmp_path / "data") as running,
        Client(running.address) as client,
    ):
        bots = {"js": ROLLOUT_BOT}
        for language in ("python", "cpp"):
            write_starter_folder("kuhn", language, bots.setdefault(language, tmp_path / language))
        admin = AdminClient(running.address, token=running.admin_token)
        later = datetime.now(UTC) + timedelta(days=1)
        with admin:
            admin.create_tournament("final", ladder="cup", deadline=later, matches_per_pairing=2)
            for name, bot in bots.items():
                owner = admin.create_owner(name)
                where = ["--server", running.address, "--token", admin.create_bot(name, name)]
                done = sixgun("submit", bot, "--ladder", "cup", "--wait", *where)
                assert done.returncode == 0, done.stdout + done.stderr
                with Client(running.address, token=owner) as entrant:
                    entrant.enter_tournament("final", name)
        with closing(sqlite3.connect(tmp_path / "data/sixgun.db", 60)) as db, db:
            for statement in deadline_passes():
                db.execute(statement)
        until(lambda: tournament_state(client.tournament_standings("final").tournament) == "closed")
        logs = [client.log(match.match_id) for match in client.matches(tournament="final")]
    assert len(logs) == 6
    for log in logs:
        log.verify()
        assert [(seat.timeouts, seat.forfeited) for seat in log.result.seats] == [(0, False)] * 2
