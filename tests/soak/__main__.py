"""The long soak: python -m tests.soak --help"""

import argparse
import asyncio
import sys
import time

from tests.soak.audit import Disagreement
from tests.soak.soak import soak


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.soak")
    parser.add_argument("--kills", type=int, default=50, help="of the server (default: 50)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--turns", type=int, default=600, help="at most, between kills")
    parser.add_argument("--minutes", type=float, default=60, help="after which the kills stop")
    parser.add_argument("--database", help="the URL of an empty database (default: SQLite)")
    flags = parser.parse_args()
    if flags.kills < 1 or flags.turns < 5:
        parser.error("--kills is at least 1, and --turns at least 5")

    def go_on(counts):
        print(f"server kill {counts['server kills']} of {flags.kills}", file=sys.stderr)
        return time.monotonic() < began + flags.minutes * 60

    began = time.monotonic()
    try:
        counts = asyncio.run(soak(flags.seed, flags.kills, flags.turns, flags.database, go_on))
    except Disagreement as error:
        sys.exit(f"FAILED: {error}")
    for what, count in counts.items():
        print(f"{count:>9,} {what}")
    print(f"Every log verifies and agrees with its bots. {time.monotonic() - began:.0f} s")


if __name__ == "__main__":
    main()
