"""Play a final undisturbed, and again on the same deals through faults on the operator's side.

python -m tests.soak.final [--faults 100] [--bots 4] [--seed 1] [--postgres]
"""

import argparse
import os
import sys
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from math import ceil, comb
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from unittest.mock import patch

from sqlalchemy import create_engine, text

from sixgun.client import AdminClient, Client, ServerError
from sixgun.v1.submission_service_pb2 import Submission
from sixgun.v1.tournament_service_pb2 import Tournament
from sixgun_server import testing
from sixgun_server.times import wall_ms
from tests.runtime.folders import write
from tests.server.postgres import running_postgres
from tests.soak.audit import demand
from tests.soak.our_faults import RUNTIME_MODULE, TURN_S, Faults, WallClock, Worker

LADDER = {
    "game": "gunslingers",
    "bots": "submitted",
    "house_bots": [],
    "clock": f"{TURN_S:g}+0",
    "options": {"rounds": 1},
}
MATCHES_PER_FAULT = 3
_PATIENCE_S = 120
_FAILURES = ("ladder failed", "a source of tables failed", "the rules failed", "a part of")

# Its moves depend on the whole match so far, so a process that took over midway would differ. It
# needs the runtime to load and at every move, and exits if it meets a deal twice.
_BOT = f"""\
import json, os, sys, time, zlib
import fastmath
met = set()
for line in sys.stdin:
    message = json.loads(line)
    if "setup" in message:
        print('{{"ready": {{}}}}', flush=True)
    elif start := message.get("start"):
        assert start["header"]["commitment"] not in met
        met.add(start["header"]["commitment"])
        state = zlib.crc32(NAME.encode())
    elif turn := message.get("turn"):
        os.stat("/runtime/{RUNTIME_MODULE}")
        time.sleep(0.04 * (turn["turn_id"] == 1))
        state = zlib.crc32(json.dumps(turn["view"], sort_keys=True).encode(), state)
        move = turn["legal_ids"][state % len(turn["legal_ids"])]
        answer = {{key: turn[key] for key in ("match_id", "turn_id")}}
        print(json.dumps({{"answer": answer | {{"action_id": move}}}}), flush=True)
"""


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
        time.sleep(0.05)


class Site:
    """A server and two workers of one slot each, so that any fault stops the one table."""

    def __init__(self, stack, url):
        self.folder = folder = Path(stack.enter_context(TemporaryDirectory()))
        folder.chmod(0o755)
        self.url = url or f"sqlite:///{folder}/soak.db"
        self.clock = WallClock(folder / "clock")
        stack.enter_context(patch.dict(os.environ, PYTHONPATH=str(self.clock.folder)))
        settings = {"cluster": {"lease_seconds": 4}, "sandbox": {"lease_seconds": 2}}
        self.server = server = stack.enter_context(
            testing.server(database=self.url, ladders={"season": LADDER}, **settings)
        )
        self.admin = stack.enter_context(AdminClient(server.address, token=server.admin_token))
        self.admin.set_closed("season", True)
        write(folder / "runtime", {RUNTIME_MODULE: ""})
        self.workers = [
            Worker(server, self.admin.create_worker_token(name), folder / name, folder / "runtime")
            for name in ("one", "two")
        ]
        for worker in self.workers:
            worker.start()
            stack.callback(worker.kill)

    def submit(self, names):
        for name in names:
            files = {
                "bot.py": f"NAME = {name!r}\n{_BOT}",
                "bot.toml": 'run = ["python", "-S", "bot.py"]',
            }
            write(self.folder / name, files)
            with Client(self.server.address, token=self.admin.create_owner(name)) as author:
                author.submit(str(self.folder / name), ladder="season", name=name)

        def statuses():
            return {each.status for each in self.admin.submissions()}

        until(lambda: Submission.STATUS_PENDING not in statuses(), "the bots were not validated")
        demand(statuses() == {Submission.STATUS_ACTIVE}, str(list(self.admin.submissions())))

    def open_final(self, final, names, per_pairing, seed):
        """Open a final whose deals follow from the seed, as no command can."""
        admin, deadline = self.admin, datetime.now(UTC) + timedelta(seconds=1)
        admin.set_paused("season", True)
        admin.create_tournament(final, "season", matches_per_pairing=per_pairing, deadline=deadline)
        engine = create_engine(self.url.replace("postgresql:", "postgresql+psycopg:"))

        def run(statement, **values):
            with engine.begin() as connection:
                result = connection.execute(text(statement), {"final": final, **values})
                return result.scalar() if result.returns_rows else None

        until(lambda: run("SELECT frozen FROM tournaments WHERE name = :final"), "it did not open")
        run(
            "UPDATE tournaments SET deal_key = :key WHERE name = :final",
            key=Random(seed).randbytes(32),
        )
        for draw, name in enumerate(names):
            entry = "tournament = :final AND bot = :bot"
            run(f"UPDATE tournament_entries SET draw = :draw WHERE {entry}", draw=draw, bot=name)
        engine.dispose()
        admin.set_paused("season", False)

    def played(self, final):
        return sum(row.points for row in self.admin.tournament_standings(final).rows)

    def wait_for_close(self, final):
        while self.admin.tournament_standings(final).tournament.state != Tournament.STATE_CLOSED:
            self.wait_for_play(final)
            time.sleep(0.5)

    def wait_for_play(self, final):
        counts = []

        def has_moved():
            table = self.admin.tournament_standings(final)
            counts.append(sum(row.points for row in table.rows))
            return counts[-1] > counts[0] or table.tournament.state == Tournament.STATE_CLOSED

        until(has_moved, f"play stopped in {final}:\n{self.server.log()[-3000:]}")

    def end_leg(self):
        with suppress(ServerError):
            for match in self.admin.matches(ladder="season", live=True):
                self.admin.void(match.match_id, "so that its sandboxes start again")


def play_final(faults, bots, seed, url=None):
    """Return counts of what happened."""
    names = [f"bot{number}" for number in range(bots)]
    per_pairing = 2 * ceil((faults + 4) * MATCHES_PER_FAULT / comb(bots, 2) / 2)
    matches = per_pairing * comb(bots, 2)
    with ExitStack() as stack:
        site = Site(stack, url)
        site.submit(names)
        site.open_final("calm", names, per_pairing, seed)
        site.wait_for_close("calm")
        site.open_final("stormy", names, per_pairing, seed)
        parts = site.server, site.admin, site.workers, site.clock, site.end_leg, until
        injector = Faults(Random(seed), *parts)
        for number in range(faults):
            site.wait_for_play("stormy")
            demand(site.played("stormy") < matches, f"the final ended after {number} faults")
            print(f"fault {number + 1}: {injector.inject()}", file=sys.stderr, flush=True)
        site.wait_for_close("stormy")

        failures = [it for it in site.server.log().splitlines() if any(map(it.count, _FAILURES))]
        demand(not failures, "the server complained:\n" + "\n".join(failures[:5]))
        (calm, calm_rows, _), (stormy, rows, counts) = (
            audit(site.admin, it) for it in ("calm", "stormy")
        )
        demand(len(stormy) == matches, f"{len(stormy)} matches counted, of {matches}")
        differing = [key for key in calm if calm[key] != stormy.get(key)]
        demand(not differing, f"these seatings and deals went otherwise: {differing[:5]}")
        demand(rows == calm_rows, f"the standings differ: {rows} against {calm_rows}")
        return counts + injector.counts


def audit(client, final):
    """Return each counted match's luck and result, the standings, and counts of matches."""
    counts, counted, points, deals = Counter(), {}, Counter(), defaultdict(set)
    demand(not any(client.matches(tournament=final, live=True)), "a match is still live")
    for match in client.matches(tournament=final):
        log = client.log(match.match_id)
        log.verify()
        header, seats = log.header, log.result.seats
        bots, luck = tuple(it.bot for it in header.players), (log.ending.secret, *header.nonces)
        demand(all(player.submitted for player in header.players), "a bot was not sandboxed")
        deals[frozenset(bots), header.deal].add(luck)
        counts["void matches" if log.result.voided else "matches counted"] += 1
        if not log.result.voided:
            demand((bots, header.deal) not in counted, f"{bots} played deal {header.deal} twice")
            counted[bots, header.deal] = luck, log.result, match.decisions
            winners = [bot for bot, seat in zip(bots, seats, strict=True) if seat.rank == 1]
            points.update(dict.fromkeys(winners, 1 / len(winners)))
            charged = [
                bot for bot, it in zip(bots, seats, strict=True) if it.forfeited or it.timeouts
            ]
            for bot in charged:
                runs = client.submission_runs("season", bot, match_id=match.match_id)
                demand(False, f"{bot} was charged in match {match.match_id}: {seats} {runs}")
    demand(all(len(luck) == 1 for luck in deals.values()), "the matches of a deal differ in luck")
    demand(len(set().union(*deals.values())) == len(deals), "two tables had the same deal")
    rows = [(it.bot, it.points, it.unplayed) for it in client.tournament_standings(final).rows]
    demand(
        rows == [(bot, points[bot], 0) for bot, *_ in rows], "the standings differ from the logs"
    )
    return counted, rows, counts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--faults", type=int, default=100)
    parser.add_argument("--bots", type=int, default=4)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--postgres", action="store_true", help="in place of SQLite")
    args = parser.parse_args()
    with ExitStack() as stack:
        url = args.postgres and stack.enter_context(
            stack.enter_context(running_postgres()).database()
        )
        for what, count in sorted(play_final(args.faults, args.bots, args.seed, url).items()):
            print(f"{count:6} {what}")
    print("The standings equal those of the undisturbed final.")
