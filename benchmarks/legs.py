"""Matches a second in a final of small Python bots on two slots, beside the release and `arena`.

python -m benchmarks.legs [--seconds 15] [--bots 4] [--budget N] [--release BIN] [--only-this]

With a budget this tree's final is timed to its close, since its early stages have shorter legs.
"""

import argparse
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from sixgun.client import AdminClient, Client, ServerError
from sixgun.v1.submission_service_pb2 import Submission
from sixgun.v1.tournament_service_pb2 import Tournament
from tests.release.installs import COMMITS, CURRENT, Install, released

GAME, SLOTS, MATCHES_PER_PAIRING = "gunslingers", 2, 1000
BOT = """\
from sixgun.games import AnyBot

class Bot{number}(AnyBot):
    def act(self, turn):
        return turn.rng.choice(turn.legal)
"""
CONFIG = f"""\
port = {{port}}
http_port = 0
slots = {SLOTS}
[ladders.main]
game = "{GAME}"
bots = "submitted"
house_bots = []
"""


def until(ask, every_s=0.1, most_s=120):
    give_up = time.monotonic() + most_s
    while time.monotonic() < give_up:
        with suppress(OSError, ServerError):
            if answer := ask():
                return answer
        time.sleep(every_s)
    raise TimeoutError


def final_rate(install, folder, bots, seconds, budget):
    """Count from the first match, so that every later start of a sandbox is in the figure."""
    with closing(socket.create_server(("127.0.0.1", 0))) as probe:
        port = probe.getsockname()[1]
    folder.mkdir()
    (folder / "sixgun.toml").write_text(CONFIG.format(port=port))
    command, address = install.command("sixgun-server", "serve"), f"127.0.0.1:{port}"
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as server,
    ):
        try:
            token = until(lambda: (folder / "sixgun-data/admin-token").read_text().strip())
            with AdminClient(address, token=token) as admin:
                until(admin.ladders)
                open_final(admin, address, bots, budget)
                until(lambda: any(admin.matches(tournament="final")))
                if budget and install is CURRENT:
                    until(lambda: is_closed(admin), every_s=2, most_s=budget)
                else:
                    time.sleep(seconds)
                    admin.set_paused("main", True)
                matches = [it for it in admin.matches(tournament="final") if not it.result.voided]
                first_ms = min(match.start_time.ToMilliseconds() for match in matches)
                last_ms = max(match.end_time.ToMilliseconds() for match in matches)
                return 1000 * len(matches) / (last_ms - first_ms)
        finally:
            server.terminate()


def is_closed(admin):
    return admin.tournament_standings("final").tournament.state == Tournament.STATE_CLOSED


def open_final(admin, address, bots, budget):
    admin.set_closed("main", True)
    with ExitStack() as stack:
        authors = {}
        for bot in bots:
            author = stack.enter_context(Client(address, token=admin.create_owner(bot.stem)))
            author.submit(str(bot), ladder="main", name=bot.stem)
            authors[bot.stem] = author
        until(lambda: {it.status for it in admin.submissions()} == {Submission.STATUS_ACTIVE})
        size = {"budget": budget} if budget else {"matches_per_pairing": MATCHES_PER_PAIRING}
        deadline = datetime.now(UTC) + timedelta(seconds=2 + len(bots) / 5)
        admin.create_tournament("final", "main", deadline=deadline, **size)
        for name, author in authors.items():
            author.enter_tournament("final", name)


def arena_rate(bots, matches):
    began = time.monotonic()
    CURRENT.run("sixgun", "arena", GAME, *bots[:2], "--matches", matches, "--workers", SLOTS)
    return matches / (time.monotonic() - began)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=15)
    parser.add_argument("--bots", type=int, default=4)
    parser.add_argument("--budget", type=int, help="in place of a round robin")
    parser.add_argument("--release", type=Path, help="the bin folder of an installed release")
    parser.add_argument("--only-this", action="store_true", help="skip the release and arena")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        bots = [folder / f"bot{number}.py" for number in range(args.bots)]
        for number, bot in enumerate(bots):
            bot.write_text(BOT.format(number=number))
        ours = final_rate(CURRENT, folder / "current", bots, args.seconds, args.budget)
        print(f"a final:         {ours:6.1f} matches a second", flush=True)
        if not args.only_this:
            release = Install(args.release) if args.release else released(COMMITS[-1])
            theirs = final_rate(release, folder / "release", bots, args.seconds, args.budget)
            print(f"in the release:  {theirs:6.1f}, so this is {ours / theirs:.1f} times as fast")
            arena = arena_rate(bots, 2 * round(70 * args.seconds))
            print(f"arena:           {arena:6.1f}, of which a final reaches {ours / arena:.0%}")


if __name__ == "__main__":
    main()
