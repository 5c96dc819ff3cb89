"""What ratings cost as the archive grows: python -m benchmarks.ratings [SEATS [BOTS]]"""

import asyncio
import resource
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from sixgun_server.config import LadderConfig
from sixgun_server.hosting.standings import Rater
from sixgun_server.store.db.database import Database
from sixgun_server.store.ladders import ladders, standings
from tests.server.ratings.simulation import play

VERSIONS = 5
SIZES = (100_000, 1_000_000)


def add_results(connection, rng, truth, seats, numbers):
    """Only the rows that ratings read. Each bot moves to a new version every 20,000 matches."""
    tables = rng.random((len(numbers), len(truth))).argsort(axis=1)[:, :seats]
    results = zip(numbers, tables.tolist(), play(rng, truth, tables).tolist(), strict=True)
    connection.exec_driver_sql(
        "INSERT INTO seats (ladder, number, seat, owner, bot, version, rank, timeouts, forfeited,"
        " ended_ms) VALUES ('main', ?, ?, ?, ?, ?, ?, 0, 0, ?)",
        [
            (n, seat, f"owner{bot}", f"bot{bot}", f"v{n // 20_000 % VERSIONS}", ranks[seat], n)
            for n, table, ranks in results
            for seat, bot in enumerate(table)
        ],
    )
    connection.exec_driver_sql(
        "INSERT INTO matches (ladder, number, match_id, game, tournament, rated, voided, ended_ms,"
        " summary) VALUES ('main', ?, ?, '', '', 1, 0, ?, x'')",
        [(n, f"{n:09}", n) for n in numbers],
    )
    connection.exec_driver_sql(
        "INSERT INTO logs (match_id, ladder, number, log) VALUES (?, 'main', ?, x'')",
        (str(numbers[-1]), numbers[-1]),
    )


async def timed(work):
    """Its processor time, and how late a 1 ms sleep on the event loop was meanwhile."""
    began, task, lags = time.process_time(), asyncio.ensure_future(work), []
    while not task.done():
        asleep = time.perf_counter()
        await asyncio.sleep(0.001)
        lags.append(1000 * (time.perf_counter() - asleep) - 1)
    await task
    lag = f"loop lag p99 {np.quantile(lags, 0.99):.0f} ms, worst {max(lags):.0f} ms"
    return f"{time.process_time() - began:.2f} s ({lag})"


def read_ms(db, query, *args):
    times = []
    for _ in range(21):
        began = time.perf_counter()
        db.transact(query, "main", *args)
        times.append(1000 * (time.perf_counter() - began))
    return f"{query.__name__} {statistics.median(times):.1f} ms"


async def measure(db, seats=2, bots=100):
    config, rng = LadderConfig(game="gunslingers", seats=seats), np.random.default_rng(0)
    db.transact(ladders.declare, {"main": config})
    truth, stored = rng.normal(0, 200, bots), 0
    for size in SIZES:
        for first in range(stored + 1, size + 1, 5_000):
            db.transact(add_results, rng, truth, seats, range(first, min(first + 5_000, size + 1)))
        rater, stored = Rater(db, "main", config), size + 100
        print(f"{size:,} matches, {seats} seats, {bots * VERSIONS} versions")
        print("  first refit:", await timed(rater.refit()))
        db.transact(add_results, rng, truth, seats, range(size + 1, stored + 1))
        print("  100 matches later:", await timed(rater.refit()))
        of_a_bot = (standings.bot_standing, standings.head_to_head, standings.rating_history)
        reads = [read_ms(db, standings.leaderboard), *(read_ms(db, q, "bot0") for q in of_a_bot)]
        print("  reads:", ", ".join(reads))
        print(f"  peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        database = Database.open(Path(folder))
        asyncio.run(measure(database, *map(int, sys.argv[1:])))
        database.close()
