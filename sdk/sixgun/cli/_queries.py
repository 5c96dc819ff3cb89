"""`sixgun matches`, `watch` and `download`."""

import json
import sys
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sixgun.cli._online import Ca, Server, client
from sixgun.errors import SixgunError
from sixgun.support.commands import AsJson
from sixgun.support.listing import as_dict, parse_time
from sixgun.support.text import printable

if TYPE_CHECKING:
    from sixgun.client import Shard
    from sixgun.v1.match_pb2 import MatchSummary

app = typer.Typer()

Name = Annotated[str, typer.Option(metavar="NAME", show_default=False)]
Time = Annotated[
    str | None, typer.Option(metavar="TIME", help="Such as 2030-05-17 or 2030-05-17T18:30Z.")
]


@app.command()
def matches(
    live: Annotated[bool, typer.Option("--live", help="Live matches, not finished ones.")] = False,
    ladder: Name = "",
    game: Name = "",
    tournament: Name = "",
    owner: Name = "",
    bot: Name = "",
    bot_version: Annotated[str, typer.Option(metavar="TEXT", help="Needs --bot.")] = "",
    opponent: Annotated[str, typer.Option(metavar="NAME", help="A bot in another seat.")] = "",
    rated: Annotated[bool | None, typer.Option("--rated/--unrated", show_default=False)] = None,
    voided: Annotated[bool | None, typer.Option("--void/--not-void", show_default=False)] = None,
    won: Annotated[
        bool, typer.Option("--won", help="It alone ranked first. Needs --bot or --owner.")
    ] = False,
    lost: Annotated[
        bool, typer.Option("--lost", help="It did not rank first. Needs --bot or --owner.")
    ] = False,
    forfeited: Annotated[
        bool,
        typer.Option("--forfeited", help="It forfeited; without --bot or --owner, anyone did."),
    ] = False,
    timed_out: Annotated[
        bool, typer.Option("--timed-out", help="It ran out of time, or failed, on some turn.")
    ] = False,
    since: Time = None,
    until: Time = None,
    limit: Annotated[int, typer.Option(min=0, metavar="N", help="0 lists them all.")] = 20,
    server: Server = None,
    ca: Ca = None,
    as_json: AsJson = False,
) -> None:
    """List a server's matches, newest first."""
    with client(server, ca) as connection:
        found = connection.matches(
            live=live,
            ladder=ladder,
            game=game,
            tournament=tournament,
            owner=owner,
            bot=bot,
            version=bot_version,
            opponent=opponent,
            rated=rated,
            voided=voided,
            won=won,
            lost=lost,
            forfeited=forfeited,
            timed_out=timed_out,
            since=parse_time("--since", since) if since else None,
            until=parse_time("--until", until) if until else None,
            page_size=min(limit, 500) or 500,
        )
        listed = islice(found, min(limit, sys.maxsize) or None)
        if as_json:
            print(json.dumps({"matches": [as_dict(match) for match in listed]}))
            return
        match = None
        for match in listed:
            print(_line(match))
        if match is None:
            print("No matches.", file=sys.stderr)


@app.command()
def watch(
    match_id: Annotated[
        str | None, typer.Argument(metavar="MATCH", help="Default: the newest live match.")
    ] = None,
    ladder: Name = "",
    bot: Name = "",
    server: Server = None,
    ca: Ca = None,
) -> None:
    """Follow a live match's public events until it ends."""
    from sixgun import games
    from sixgun.engine import unwrap

    with client(server, ca, token="") as connection:
        if match_id is None:
            match = next(connection.matches(live=True, ladder=ladder, bot=bot, page_size=1), None)
            if match is None:
                raise SixgunError("no such match is being played just now")
        else:
            match = connection.match(match_id)
        game, names = games.get(match.game), [printable(player.bot) for player in match.players]
        for number, update in enumerate(connection.watch(match.match_id)):
            if number == 0 and update.HasField("view"):
                print(_line(match))
                print("Seats:", ", ".join(f"{seat} {name}" for seat, name in enumerate(names)))
                print(game.describe_view(unwrap(game, update.view)))
            for event in update.events:
                if sentence := game.describe_event(unwrap(game, event), names):
                    print(sentence)
            if update.match.HasField("result"):
                print(_line(update.match))
            sys.stdout.flush()


@app.command()
def download(
    ladder: Annotated[str, typer.Argument(metavar="LADDER")],
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    after: Annotated[
        int, typer.Option(min=0, max=1 << 62, metavar="N", help="Skip the first N matches.")
    ] = 0,
    shard_size: Annotated[
        int, typer.Option(min=1, metavar="N", help="The most logs in one file.")
    ] = 1000,
    notes: Annotated[
        bool, typer.Option("--notes", help="Also save your own bots' notes. Needs your token.")
    ] = False,
    server: Server = None,
    ca: Ca = None,
    as_json: AsJson = False,
) -> None:
    """Save a ladder's logs as compressed shards. Run it again to resume, or to catch up."""

    def announce(shard: "Shard") -> None:
        print(shard.path, file=sys.stderr)

    with client(server, ca) as connection:
        shards = connection.download(
            ladder, folder, after=after, shard_size=shard_size, on_shard=announce, notes=notes
        )
    logs = sum(shard.logs for shard in shards)
    if as_json:
        print(json.dumps({"logs": logs, "shards": [str(shard.path) for shard in shards]}))
    else:
        print(f"New logs in {folder}: {logs}.")


def _line(match: "MatchSummary") -> str:
    """Finished matches list their bots from first to last, each with its score."""
    over = match.HasField("result")
    time = datetime.fromtimestamp((match.end_time if over else match.start_time).seconds)
    if match.result.seats and not match.result.voided:
        ranked = sorted(
            zip(match.result.seats, match.players, strict=True), key=lambda s: s[0].rank
        )
        bots = ", ".join(
            f"{seat.rank}. {player.bot} ({'forfeited' if seat.forfeited else seat.score})"
            for seat, player in ranked
        )
    else:
        bots = ", ".join(player.bot for player in match.players)
    remarks = [
        "" if over else "live",
        "" if match.rated else "unrated",
        "" if match.result.voided else match.unrated_reason and f"({match.unrated_reason})",
        match.tournament and f"tournament {match.tournament}",
        f"void: {match.void_reason}" if match.result.voided else "",
    ]
    parts = [match.match_id, f"{time:%Y-%m-%d %H:%M}", match.ladder, bots, *remarks]
    return printable("  ".join(filter(None, parts)))
