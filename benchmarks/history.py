"""Memory and start-up as finished matches pile up: python -m benchmarks.history [MATCHES]

Two SDK bots play short matches, 256 at once, as fast as they can.
"""

import sys
import time
from statistics import median

from benchmarks.watching import megabytes, restart_seconds
from sixgun.games import AnyBot
from sixgun_server import testing
from sixgun_server.bench.bots import play_many
from sixgun_server.bench.measuring import MATCHES_AT_ONCE, metric, playing

LADDER = {"game": "gunslingers", "options": {"rounds": 1}, "house_bots": [], "matches_per_hour": 0}
HASTY = "benchmarks.history:Hasty"
READINGS = 10
PATIENCE_S = 3600


class Hasty(AnyBot):
    """The default move turns up Main Street, and so brings the end of the round closer."""

    def act(self, turn):
        return turn.default if turn.rng.random() < 0.6 else turn.rng.choice(turn.legal)


def start_up(server):
    return f"start-up takes {median(restart_seconds(server) for _ in range(3)):.2f} s"


def main(matches=100_000):
    with testing.server(ladders={"main": LADDER}) as server:
        print(f"With no history, {start_up(server)}", flush=True)
        tokens = [server.add_bot(name) for name in ("ann", "bob")]
        with playing(server, "main", tokens, play_many, MATCHES_AT_ONCE, HASTY):
            began = time.monotonic()
            for reading in range(1, READINGS + 1):
                wanted = matches * reading / READINGS
                while (finished := metric(server, "sixgun_matches_total", "main")) < wanted:
                    assert time.monotonic() < began + PATIENCE_S, "play has stalled"
                    time.sleep(0.5)
                spent = time.monotonic() - began
                print(
                    f"{finished:9,.0f} matches{spent:6.0f} s{megabytes(server):6.1f} MB", flush=True
                )
        print(f"With that history and {MATCHES_AT_ONCE} live matches, {start_up(server)}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
