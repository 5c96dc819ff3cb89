"""`sixgun ladders`, `leaderboard`, `bot` and `challenge`."""

import json
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from sixgun.cli._online import Ca, Server, client
from sixgun.cli._playing import Options, options_from
from sixgun.support.commands import AsJson
from sixgun.support.listing import AsCsv, as_dict, local_time, one_format, show_table
from sixgun.support.text import counted, printable

if TYPE_CHECKING:
    from sixgun.v1.ladder_service_pb2 import (
        BotStanding,
        Ladder,
        Leaderboard,
        RatingPoint,
        VersionStanding,
    )
    from sixgun.v1.match_pb2 import MatchSummary

app = typer.Typer()

LadderName = Annotated[str, typer.Argument(metavar="LADDER")]
_RATED = ("version", ">rating", ">95% interval", ">matches")
_SCORED = ("version", ">score", *_RATED[1:])


@app.command()
def ladders(server: Server = None, ca: Ca = None, as_json: AsJson = False) -> None:
    """List a server's ladders."""
    from sixgun.match import show_clock

    with client(server, ca, token="") as online:
        found = online.ladders()
    if as_json:
        print(json.dumps({"ladders": [as_dict(ladder) for ladder in found]}))
        return
    show_table(
        ("ladder", "game", ">seats", "clock", "state", "options"),
        (
            (it.name, it.game, it.seats, show_clock(it.time_control), _state(it), _options(it))
            for it in found
        ),
    )


@app.command()
def leaderboard(
    ladder: LadderName,
    server: Server = None,
    ca: Ca = None,
    as_csv: AsCsv = False,
    as_json: AsJson = False,
) -> None:
    """Show a ladder's standings."""
    from sixgun.support.spreadsheet import leaderboard_csv

    one_format(as_csv, as_json)
    with client(server, ca, token="") as online:
        about, board = online.ladder(ladder), online.leaderboard(ladder)
    if as_json:
        print(json.dumps(as_dict(board)))
    elif as_csv:
        print(leaderboard_csv(board), end="")
    else:
        print(f"{printable(about.name)}, {_state(about)}: {_matches(board.matches)}")
        lines = []
        for row in board.rows:
            remark = "inactive" if row.inactive else _remark(row)
            lines.append((row.rank or "", row.bot, row.owner, *_scored(row), remark))
            lines += [("", "", "", *_scored(newer), _remark(newer)) for newer in row.newer]
        if lines:
            show_table((">rank", "bot", "owner", *_SCORED, ""), lines)


@app.command()
def bot(
    ladder: LadderName,
    name: Annotated[str, typer.Argument(metavar="BOT")],
    bot_version: Annotated[
        str, typer.Option(metavar="TEXT", help="Head-to-head records of this version alone.")
    ] = "",
    history: Annotated[bool, typer.Option("--history", help="Show past ratings too.")] = False,
    server: Server = None,
    ca: Ca = None,
    as_json: AsJson = False,
) -> None:
    """Show a bot's versions, ratings, faults and head-to-head records."""
    with client(server, ca, token="") as online:
        standing = online.bot_standing(ladder, name)
        records = online.head_to_head(ladder, name, version=bot_version)
        points = online.rating_history(ladder, name)
    if as_json:
        more = {"head_to_head": [*map(as_dict, records)], "history": [*map(as_dict, points)]}
        print(json.dumps(as_dict(standing) | more))
        return
    _show_versions(standing)
    if records:
        print()
        show_table(
            ("opponent", ">wins", ">ties", ">losses"),
            ((met.opponent, met.wins, met.ties, met.losses) for met in records),
        )
    if history and points:
        print()
        show_table(
            ("time", *_RATED), ((local_time(point.time), *_rated(point)) for point in points)
        )


@app.command()
def challenge(
    ladder: LadderName,
    bots: Annotated[
        list[str],
        typer.Argument(metavar="BOT", help="Names of connected bots, one of them yours."),
    ],
    matches: Annotated[int, typer.Option(min=1, metavar="N", help="Seats rotate.")] = 1,
    option: Options = None,
    clock: Annotated[
        str | None, typer.Option(metavar="FREE+BANK", help="Default: the ladder's.")
    ] = None,
    server: Server = None,
    ca: Ca = None,
    as_json: AsJson = False,
) -> None:
    """Play unrated matches among bots that are connected to a ladder."""
    played, wins = [], dict.fromkeys(bots, 0.0)
    with client(server, ca) as online:
        options = options_from(option)
        for match in online.challenge(ladder, bots, matches=matches, options=options, clock=clock):
            played.append(match)
            winners = _winners(match)
            for winner in winners:
                wins[winner] += 1 / len(winners)
            outcome = f"won by {', '.join(winners)}" if winners else f"void: {match.void_reason}"
            line = printable(f"{match.match_id}  {outcome}")
            print(line, file=sys.stderr if as_json else sys.stdout, flush=True)
    if as_json:
        print(json.dumps({"matches": [*map(as_dict, played)], "wins": wins}))
    else:
        show_table(("bot", ">wins"), ((name, f"{round(won, 2):g}") for name, won in wins.items()))


def _winners(match: "MatchSummary") -> list[str]:
    seats = match.result.seats
    return [match.players[seat].bot for seat in range(len(seats)) if seats[seat].rank == 1]


def _show_versions(standing: "BotStanding") -> None:
    unranked = "inactive" if standing.inactive else "unranked"
    rank = f"rank {standing.rank}" if standing.rank else unranked
    who = f"{standing.bot} by {standing.owner}, {rank} on {standing.ladder}"
    print(f"{printable(who)}: {_matches(standing.matches)}")
    if standing.versions:
        show_table(
            (*_SCORED, ">missed moves", ">forfeits", "last played", ""),
            (
                (
                    *_scored(it),
                    it.timeouts,
                    it.forfeits,
                    local_time(it.last_match_time),
                    _remark(it),
                )
                for it in standing.versions
            ),
        )


def _rated(it: "Leaderboard.Row | VersionStanding | RatingPoint") -> tuple[object, ...]:
    return it.version, f"{it.rating:+z.0f}", f"{it.low:+z.0f} to {it.high:+z.0f}", it.matches


def _scored(it: "Leaderboard.Row | VersionStanding") -> tuple[object, ...]:
    version, *rest = _rated(it)
    return version, f"{it.score:+z.0f}" if it.HasField("score") else "", *rest


def _remark(it: "Leaderboard.Row | VersionStanding") -> str:
    return "provisional" if it.provisional else ""


def _matches(count: int) -> str:
    return counted(count, "rated match", "rated matches")


def _state(ladder: "Ladder") -> str:
    if ladder.closed:
        return (
            f"{'past season, ' if ladder.past_season else ''}closed {local_time(ladder.close_time)}"
        )
    state = "paused" if ladder.paused else "open"
    if ladder.HasField("close_time"):
        state += f", closes {local_time(ladder.close_time)}"
    return state if ladder.rated else f"{state}, unrated"


def _options(ladder: "Ladder") -> str:
    from sixgun import games
    from sixgun.engine import unwrap

    if ladder.game not in games.NAMES:
        return "(needs a newer Sixgun)"
    game = games.get(ladder.game)
    words = game.option_words(unwrap(game, ladder.options))
    return " ".join(f"{name}={value}" for name, value in words.items())
