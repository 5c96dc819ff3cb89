"""How quickly the site answers with a large archive: python -m benchmarks.site

It stores made-up results, starts a real server on them, and times requests over loopback, one at a
time, from sending to the last byte. It fails if a page's 95th percentile is over the target.
"""

import argparse
import http.client
import json
import math
import re
import sys
import time
from pathlib import Path
from random import Random
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from urllib.parse import urlencode, urlsplit

from sixgun.v1.match_pb2 import MatchSummary
from sixgun_server import testing
from sixgun_server.config import LadderConfig
from sixgun_server.services.paging import page_token
from sixgun_server.store.db.database import Database
from sixgun_server.store.ladders import ladders, standings
from sixgun_server.store.matches import archive

TARGET_MS = 100
LADDER = {"game": "gunslingers", "house_bots": []}
START_MS = 1_700_000_000_000
BATCH = 5000


def made_up(number, matches, strengths, rng):
    """The pages that are timed never open a log, so there is none."""
    pair = rng.sample(range(len(strengths)), 2)
    first_wins = rng.random() < 1 / (1 + math.exp(strengths[pair[1]] - strengths[pair[0]]))
    version = f"v{1 + 2 * (number - 1) // matches}"
    summary = MatchSummary(
        match_id=f"{rng.getrandbits(64):016x}",
        ladder="main",
        game="gunslingers",
        rated=True,
        number=number,
        decisions=rng.randrange(40, 200),
        players=[{"owner": f"owner{n}", "bot": f"bot{n}", "version": version} for n in pair],
        result={"seats": [{"rank": 2 - first_wins}, {"rank": 1 + first_wins}]},
    )
    summary.start_time.FromMilliseconds(START_MS + number * 1000)
    summary.end_time.FromMilliseconds(START_MS + number * 1000 + 500)
    return archive.Finished.pack(summary, b"")


def stock(data, matches, bots):
    rng, config = Random(1), LadderConfig(**LADDER)
    strengths = [rng.gauss(0, 0.6) for _ in range(bots)]
    database = Database.open(data)
    database.transact(ladders.declare, {"main": config})
    for first in range(1, matches + 1, BATCH):
        numbers = range(first, min(first + BATCH, matches + 1))
        database.transact(archive.store, [made_up(n, matches, strengths, rng) for n in numbers])
    database.transact(standings.rebuild, "main", config)
    database.close()


def fetch(connection, path, encoding="gzip"):
    began = time.perf_counter()
    connection.request("GET", path, headers={"Accept-Encoding": encoding})
    response = connection.getresponse()
    body = response.read()
    assert response.status == 200, (path, response.status)
    return (time.perf_counter() - began) * 1000, body


def server_cpu_ms(connection):
    """Of the process that hosts play, without its workers. Only Linux reports it."""
    metrics = fetch(connection, "/metrics", "identity")[1].decode()
    found = re.search(r"^process_cpu_seconds_total (.+)", metrics, re.MULTILINE)
    return float(found[1]) * 1000 if found else math.nan


def measure(server, matches, requests):
    middle = page_token(START_MS + matches // 2 * 1000, "main", matches // 2)
    paths = {
        "leaderboard": "/ladders/main",
        "leaderboard as JSON": "/api/ladders/main/leaderboard",
        "match list": "/matches",
        "match list, halfway down": "/matches?" + urlencode({"page_token": middle}),
        "match list, one bot": "/matches?ladder=main&bot=bot1",
        "match list, nothing fits": "/matches?ladder=main&rated=false",
        "match list as JSON": "/api/matches",
        "a bot's page": "/ladders/main/bots/bot1",
        "home": "/",
    }
    connection = http.client.HTTPConnection(urlsplit(server.http_url).netloc)
    print(f"The first page, which starts a worker: {fetch(connection, '/')[0]:.0f} ms")
    board = json.loads(fetch(connection, paths["leaderboard as JSON"], "identity")[1])
    assert int(board["leaderboard"]["matches"]) == matches
    print(f"{'':26}{'median':>9}{'95%':>9}{'server CPU':>12}")
    worst = 0
    for name, path in paths.items():
        before = server_cpu_ms(connection)
        times = [fetch(connection, path)[0] for _ in range(requests)]
        cpu = (server_cpu_ms(connection) - before) / requests
        slow = quantiles(times, n=20, method="inclusive")[-1]
        worst = max(worst, slow)
        print(f"{name:26}{median(times):6.1f} ms{slow:6.1f} ms{cpu:9.1f} ms")
    return worst


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--matches", type=int, default=100_000)
    parser.add_argument("--bots", type=int, default=200)
    parser.add_argument("--requests", type=int, default=50)
    given = parser.parse_args()
    with TemporaryDirectory() as data:
        print(f"Storing {given.matches:,} matches among {given.bots:,} bots...", flush=True)
        stock(Path(data), given.matches, given.bots)
        # The usual limit would space these requests out, and the wait is not what is measured.
        limits = {"site_requests_per_second": 10_000}
        with testing.server(data=data, ladders={"main": LADDER}, limits=limits) as server:
            worst = measure(server, given.matches, given.requests)
    if worst > TARGET_MS:
        sys.exit(f"The slowest took {worst:.0f} ms, and the target is {TARGET_MS} ms.")


if __name__ == "__main__":
    main()
