"""A server with house bots at play, and an account of it in the terminal."""

import asyncio
import shutil
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from rich.table import Table
from sqlalchemy import Connection

from sixgun import games
from sixgun.opponents import default_opponent
from sixgun.support.commands import console
from sixgun.support.text import command_line
from sixgun.v1.match_pb2 import MatchSummary
from sixgun_server.access import admin_files
from sixgun_server.app.node import Node
from sixgun_server.app.process import run_node
from sixgun_server.config import Config
from sixgun_server.errors import CannotStart, DatabaseAway
from sixgun_server.hosting.ownership import Ownership
from sixgun_server.hosting.resources import Exhibition
from sixgun_server.names import house_bot_refusal
from sixgun_server.store.accounts import accounts
from sixgun_server.store.db import leases
from sixgun_server.store.db.database import Database
from sixgun_server.store.ladders import ladders, standings
from sixgun_server.store.matches import archive
from sixgun_server.times import wall_ms

GUEST = "guest"
_GUEST_TOKEN = "guest-token"
_STANDINGS_EVERY_S = 30


def demo_defaults(scratch: Path, counted: bool) -> dict[str, Any]:
    """Return the demo's settings. A counted run, for scripts, has quick bots and free ports."""
    wanted = ["random", "heuristic", "search", "champion"]
    declared: dict[str, dict[str, Any]] = {name: {"game": name} for name in games.NAMES}
    for name, ladder in () if counted else declared.items():
        ladder["house_bots"] = [b for b in wanted if not house_bot_refusal(b, games.get(name))]
    ports = {"port": 0, "http_port": 0} if counted else {}
    return {"data": scratch, "ladders": declared, "site": {"take_a_seat": True}} | ports


def run_demo(config: Config, matches: int | None, logs: Path | None) -> dict[str, Any]:
    if config.slots:
        opened = {
            name: ladder.model_copy(update={"bots": "both"})
            for name, ladder in config.ladders.items()
            if "bots" not in ladder.model_fields_set
        }
        config = config.model_copy(update={"ladders": config.ladders | opened})
    exhibition = Exhibition(tables=3, pace_s=0.6)
    if matches is not None:
        staffed = [name for name, ladder in config.ladders.items() if ladder.house_bots]
        if not staffed:
            raise CannotStart("no ladder has house bots, so there is nobody to play those matches")
        shares = {name: len(range(at, matches, len(staffed))) for at, name in enumerate(staffed)}
        exhibition = Exhibition(tables=16, quotas=dict.fromkeys(config.ladders, 0) | shares)
    if logs is not None:
        logs.mkdir(parents=True, exist_ok=True)
    return run_node(config, partial(_show, wanted=matches, logs=logs), exhibition)


class _Finished:
    """Counts the matches that have finished since the demo began."""

    def __init__(self, db: Database, ownership: Ownership) -> None:
        self.matches = self.decisions = 0
        self._db = db
        self._ownership = ownership
        self._seen: dict[str, int] = {}

    async def fetch_new(self) -> list[MatchSummary]:
        found = []
        for host in self._ownership.hosts:
            self._seen.setdefault(host.name, host.began_after)
        for ladder, seen in self._seen.items():
            if fresh := await self._db.read(archive.summaries_after, ladder, seen):
                self._seen[ladder] = fresh[-1].number
                found += fresh
        self.matches += len(found)
        self.decisions += sum(match.decisions for match in found)
        return found


async def _show(node: Node, wanted: int | None, logs: Path | None) -> dict[str, Any]:
    finished = _Finished(node.db, node.ownership)
    if wanted is None:
        await _narrate(node, finished)
    else:
        await _count(node, finished, wanted)
    node.exhibition.quotas.update(dict.fromkeys(node.config.ladders, 0))
    for host in node.ownership.hosts:
        await host.rater.refit()
    boards = await _print_standings(node)
    if logs is not None:
        saved = await node.db.read(_save_logs, logs)
        _print(f"Saved {saved} logs in {logs}. Check them with: {_sixgun()} verify {_quoted(logs)}")
    return {"matches": finished.matches, "decisions": finished.decisions, "leaderboards": boards}


async def _narrate(node: Node, finished: _Finished) -> None:
    invitation = await _invitation(node)
    _print(invitation)
    next_standings, shown = time.monotonic() + _STANDINGS_EVERY_S / 2, 0
    while await _still_running(node, 1):
        with suppress(DatabaseAway):
            for match in await finished.fetch_new():
                _print(_result_line(match))
            if time.monotonic() > next_standings and finished.matches > shown:
                next_standings, shown = time.monotonic() + _STANDINGS_EVERY_S, finished.matches
                await _print_standings(node)
                _print(invitation)


async def _count(node: Node, finished: _Finished, wanted: int) -> None:
    await _wait_for_every_ladder(node)
    for name, ladder in node.config.ladders.items():
        state = await node.db.read(ladders.state, name, ladder)
        if state.paused or state.is_closed(wall_ms()):
            raise CannotStart(f"ladder {name} is paused or closed, so its matches would never end")
    _print(f"Playing {wanted} matches over gRPC on {node.address}. Watch at {node.site_url}")
    reported = 0
    while await _still_running(node, 0.2):
        await finished.fetch_new()
        over = finished.matches >= wanted
        if over or finished.matches >= reported + wanted / 10:
            reported = finished.matches
            _print(f"{finished.matches} of {wanted} matches, {finished.decisions} decisions")
        if over:
            return


async def _wait_for_every_ladder(node: Node) -> None:
    """Wait out the lease of a node that crashed. Raise if another node keeps renewing its own."""

    def lacking() -> bool:
        return bool(node.config.ladders.keys() - {host.name for host in node.ownership.hosts})

    deadline = time.monotonic() + 1.5 * node.config.cluster.lease_seconds
    if node.db.shared and lacking():
        _print("Waiting for another node's lease to lapse.")
    while lacking() and await _still_running(node, 0.2):
        overdue = node.db.shared and time.monotonic() > deadline
        if overdue and len((await node.db.read(leases.cluster_state)).members) > 1:
            raise CannotStart("--matches needs every ladder, and another node has some")


async def _still_running(node: Node, after_s: float) -> bool:
    with suppress(TimeoutError):
        await asyncio.wait_for(node.stopping.wait(), after_s)
    return not node.stopping.is_set()


async def _invitation(node: Node) -> str:
    # The token is kept, so that a guest's bot plays on when a demo with --data starts again.
    token = admin_files.read(node.config.data, _GUEST_TOKEN)
    if node.auth.recognise(token).bot != GUEST:
        token = await node.db.write(accounts.ensure_bot, GUEST, GUEST)
        admin_files.write(node.config.data, _GUEST_TOKEN, token)
        await node.refresh()
    first = next(iter(node.config.ladders))
    bundled = default_opponent(node.config.ladders[first].rules)
    to_first = f"my_bot.py --server {node.address} --ladder {first} --token {token}"
    submit = f"Or upload it, for the server to run:\n  {_sixgun()} submit {to_first} --wait\n"
    return (
        f"\nHouse bots are playing {', '.join(node.config.ladders)}. Ctrl-C stops the demo.\n"
        f"Watch, or take a seat:  {node.site_url}\n"
        f"Connect your own bot, or try `{bundled}` in place of my_bot.py:\n"
        f"  {_sixgun()} connect {to_first}\n"
        f"{submit if node.config.ladders[first].takes_submissions else ''}"
    )


def _result_line(match: MatchSummary) -> str:
    places = sorted(zip(match.result.seats, match.players, strict=False), key=lambda p: p[0].rank)
    outcome = ", ".join(f"{seat.rank}. {player.bot}" for seat, player in places) or "void"
    return f"{match.ladder:<12} {match.match_id}  {outcome}  ({match.decisions} moves)"


async def _print_standings(node: Node) -> dict[str, list[dict[str, Any]]]:
    table = Table("Ladder", "Bot", "Score", "Rating", "95% interval", "Matches", box=None)
    boards: dict[str, list[dict[str, Any]]] = {}
    for ladder in node.config.ladders:
        rows = (await node.db.read(standings.leaderboard, ladder)).rows
        boards[ladder] = [
            {"bot": r.bot, "score": r.score, "rating": r.rating, "matches": r.matches} for r in rows
        ]
        for row in rows:
            interval = f"{row.low:.0f} to {row.high:.0f}"
            figures = f"{row.score:.0f}", f"{row.rating:.0f}", interval, str(row.matches)
            table.add_row(ladder, row.bot, *figures)
    if table.row_count:
        console().print("", table)
    return boards


def _save_logs(connection: Connection, folder: Path) -> int:
    saved = 0
    for saved, (match_id, log) in enumerate(archive.every_log(connection), 1):  # noqa: B007
        (folder / f"{match_id}.sglog").write_bytes(log)
    return saved


def _sixgun() -> str:
    """Return the command as it can be typed here: `make demo` does not put it on the PATH."""
    beside = Path(sys.executable).with_name("sixgun")
    return "sixgun" if shutil.which("sixgun") or not beside.exists() else _quoted(beside)


def _quoted(path: Path) -> str:
    return command_line([path.relative_to(Path.cwd()) if Path.cwd() in path.parents else path])


def _print(text: str) -> None:
    print(text, flush=True)
