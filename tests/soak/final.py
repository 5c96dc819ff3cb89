"""Play a final on two workers and PostgreSQL while the workers and the server are killed.

python -m tests.soak.final [--bots 12] [--kills 12]
"""

import argparse
import os
import subprocess
import sys
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from itertools import cycle, islice, permutations
from pathlib import Path
from tempfile import TemporaryDirectory

from sixgun.client import AdminClient, Client, ServerError
from sixgun.v1.tournament_service_pb2 import Tournament
from sixgun_server import testing
from sixgun_server.times import wall_ms
from tests.server.postgres import running_postgres
from tests.server.submissions.helpers import program
from tests.soak.audit import demand

LADDER = {"game": "gunslingers", "bots": "submitted", "house_bots": [], "clock": "5+30"}
_ON_SETUP = "open('/tmp/an-earlier-match', 'x').close()"
"""The bot fails to load in a sandbox that is not fresh."""
_ON_TURN = "time.sleep(0.05 * is_real)"
_PROGRAMS = Path(sys.executable).parent
_PATIENCE_S = 300


def deadline_passes():
    """The statements that bring a tournament's deadline and its opening forward to now."""
    now = wall_ms()
    return (
        f"UPDATE tournaments SET deadline_ms = {now}, opens_ms = {now}",
        "UPDATE revision SET number = number + 1",
    )


def until(condition, complaint):
    give_up = time.monotonic() + _PATIENCE_S
    while True:
        with suppress(ServerError):
            if condition():
                return
        demand(time.monotonic() < give_up, complaint)
        time.sleep(0.1)


class Worker:
    def __init__(self, server, token, folder):
        self._command = [_PROGRAMS / "sixgun-server", "worker", "--server", server.address]
        # A worker that is killed leaves its builds behind.
        self._environment = os.environ | {"SIXGUN_WORKER_TOKEN": token, "TMPDIR": str(folder)}
        self._log = folder / "workers.log"

    def start(self):
        with self._log.open("a") as log:
            self._process = subprocess.Popen(self._command, env=self._environment, stderr=log)

    def kill(self):
        self._process.kill()
        self._process.wait()


def play_final(postgres, bots, kills):
    """Returns counts of what happened."""
    with ExitStack() as stack:
        url = stack.enter_context(postgres.database())
        settings = {"ladders": {"season": LADDER}, "cluster": {"lease_seconds": 4}}
        settings["sandbox"] = {"lease_seconds": 8}
        server = stack.enter_context(testing.server(database=url, **settings))
        folder = Path(stack.enter_context(TemporaryDirectory()))
        folder.chmod(0o755)
        with AdminClient(server.address, token=server.admin_token) as admin:
            workers = [
                Worker(server, admin.create_worker_token(name), folder) for name in ("one", "two")
            ]
            for worker in workers:
                worker.start()
                stack.callback(worker.kill)
            admin.set_closed("season", True)
            deadline = datetime.now(UTC) + timedelta(days=1)
            admin.create_tournament("final", "season", matches_per_pairing=2, deadline=deadline)
            names = [f"bot{number}" for number in range(bots)]
            for name in names:
                _enter(server, admin, name, folder)
        for statement in deadline_passes():
            postgres.sql(statement, url)

        client = stack.enter_context(Client(server.address))
        counts = _kill_throughout(client, server, workers, bots * (bots - 1), kills)
        errors = [line for line in server.log().splitlines() if '"level": "error"' in line]
        demand(not errors, "the server complained:\n" + "\n".join(errors[:5]))
        return counts + audit(client, names)


def _enter(server, admin, name, folder):
    with Client(server.address, token=admin.create_owner(name)) as author:
        author.submit(program(folder / name, _ON_TURN, _ON_SETUP), ladder="season", name=name)
        author.enter_tournament("final", name)


def _kill_throughout(client, server, workers, matches, kills):
    """Kills are spaced by play, so a slow machine gets no more."""

    def played():
        return sum(row.points for row in client.tournament_standings("final").rows)

    def is_closed():
        return client.tournament_standings("final").tournament.state == Tournament.STATE_CLOSED

    def is_live_or_closed():
        return any(client.matches(tournament="final", live=True)) or is_closed()

    counts, victims = (
        Counter(),
        cycle([workers, [server], workers[:1], workers[1:], [server, *workers]]),
    )
    plan = {matches * number // kills: each for number, each in enumerate(islice(victims, kills))}
    for goal in range(matches):
        until(lambda goal=goal: played() >= goal, f"play stopped after {goal} matches")
        if doomed := plan.get(goal):
            until(is_live_or_closed, "no match started")
            for process in doomed:
                process.kill()
                counts["server kills" if process is server else "worker kills"] += 1
            for process in doomed:
                process.start()
    until(is_closed, "the final did not close")
    return counts


def audit(client, names):
    counts, counted, points, deals = Counter(), Counter(), Counter(), defaultdict(set)
    demand(not any(client.matches(tournament="final", live=True)), "a match is still live")
    for match in client.matches(tournament="final"):
        log = client.log(match.match_id)
        log.verify()
        header, seats = log.header, log.result.seats
        bots = tuple(player.bot for player in header.players)
        demand(all(player.submitted for player in header.players), "a bot was not sandboxed")
        deals[frozenset(bots), header.deal].add((log.ending.secret, *header.nonces))
        counts["void matches" if log.result.voided else "matches counted"] += 1
        if not log.result.voided:
            counted[bots, header.deal] += 1
            winners = [bot for bot, seat in zip(bots, seats, strict=True) if seat.rank == 1]
            points.update(dict.fromkeys(winners, 1 / len(winners)))
            charged = any(seat.forfeited or seat.timeouts for seat in seats)
            demand(not charged, f"a bot was charged in match {match.match_id}")
    scheduled = Counter((bots, 1) for bots in permutations(names, 2))
    demand(counted == scheduled, f"missing {scheduled - counted}, extra {counted - scheduled}")
    demand(all(len(luck) == 1 for luck in deals.values()), "the matches of a deal differ in luck")
    demand(len(set().union(*deals.values())) == len(deals), "two tables had the same deal")
    table = {
        row.bot: (row.points, row.unplayed) for row in client.tournament_standings("final").rows
    }
    demand(table == {bot: (points[bot], 0) for bot in names}, "the standings differ from the logs")
    return counts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--bots", type=int, default=12)
    parser.add_argument("--kills", type=int, default=12, help="how many times to kill something")
    with running_postgres() as postgres:
        for what, count in sorted(play_final(postgres, **vars(parser.parse_args())).items()):
            print(f"{count:6} {what}")
