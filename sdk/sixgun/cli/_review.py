"""`sixgun review`: how a match was won or lost, and what a bot loses most by."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from itertools import chain, islice
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sixgun.cli._logs import LOG_HELP
from sixgun.cli._online import Ca, Server
from sixgun.errors import BadLog, BadSetup
from sixgun.support.commands import AsJson, complain, json_output
from sixgun.support.listing import show_table
from sixgun.support.text import counted, printable

if TYPE_CHECKING:
    from sixgun.analysis import Mistake, Review
    from sixgun.match import MatchLog

app = typer.Typer()

_CHECKPOINTS = 9
_CAVEAT = (
    "These are estimates, from the model that champion plays by. "
    "A decision is judged only by what its seat knew."
)


@app.command()
def review(
    logs: Annotated[list[str], typer.Argument(metavar="LOG", help=LOG_HELP)],
    seat: Annotated[
        int | None, typer.Option(metavar="N", help="Review only this seat. From 0.")
    ] = None,
    bot: Annotated[
        str | None,
        typer.Option(
            "--player", metavar="NAME", help="Review only the bot of this name in the logs."
        ),
    ] = None,
    top: Annotated[
        int, typer.Option(metavar="N", min=0, help="How many of the costliest decisions to show.")
    ] = 5,
    as_json: AsJson = False,
    server: Server = None,
    ca: Ca = None,
) -> None:
    """Estimate the chances through finished matches, their luck and their costliest decisions."""
    from sixgun import analysis
    from sixgun.cli._sources import LogFinder

    bad: list[BadLog] = []

    def refuse(error: BadLog) -> None:
        bad.append(error)
        complain(error)

    with json_output(as_json) as print_json:
        finder = LogFinder(logs, server, refuse, ca)
        found = ((log, finder.void_reason(log)) for log in finder)
        first = list(islice(found, 2))
        totals: dict[tuple[str, str], _Total] = defaultdict(lambda: _Total(top))
        matches, names = [], set()
        for log, void_reason in chain(first, found):
            players = [player.bot for player in log.header.players]
            names.update(players)
            seats = [
                n for n, name in enumerate(players) if seat in (None, n) and bot in (None, name)
            ]
            if not seats:
                continue
            try:
                reviewed = analysis.review(log, seats, voided=void_reason is not None)
            except BadLog as error:
                refuse(error)
                continue
            for number in seats:
                totals[log.game.name, players[number]].add(log, number, reviewed)
            if as_json:
                matches.append(
                    {"match_id": log.header.match_id, "bots": players, **asdict(reviewed)}
                )
            elif len(first) == 1:
                _show_match(log, seats, reviewed, top)
        if not totals and not bad:
            raise BadSetup(_nobody(seat, bot, sorted(names)))
        bots = [
            {"game": game, "name": name, **each.data()} for (game, name), each in totals.items()
        ]
        print_json({"matches": matches, "bots": bots})
        if totals and not as_json:
            for each in bots if len(first) > 1 else ():
                _show_total(each)
            print(_CAVEAT)
    if bad:
        raise typer.Exit(1)


class _Total:
    """One bot's matches of one game."""

    def __init__(self, top: int) -> None:
        self._top = top
        self._matches = 0
        self._share = self._luck = 0.0
        self._counts: dict[str, int] = defaultdict(int)
        self._costs: dict[str, float] = defaultdict(float)
        self._worst: list[tuple[str, Mistake]] = []

    def add(self, log: "MatchLog", seat: int, reviewed: "Review") -> None:
        """A void match has no result to explain, and is left out."""
        if not reviewed.win_shares:
            return
        self._matches += 1
        self._share += reviewed.win_shares[seat]
        self._luck += reviewed.luck[seat]
        for mistake in reviewed.mistakes:
            if mistake.seat == seat:
                self._counts[mistake.kind] += 1
                self._costs[mistake.kind] += mistake.cost
                self._worst.append((log.header.match_id, mistake))
        self._worst = sorted(self._worst, key=lambda each: -each[1].cost)[: self._top]

    def data(self) -> dict[str, Any]:
        matches = max(self._matches, 1)
        return {
            "matches": self._matches,
            "win_share": self._share / matches,
            "luck": self._luck / matches,
            "kinds": [
                {"kind": kind, "mistakes": self._counts[kind], "cost": cost / matches}
                for kind, cost in sorted(self._costs.items(), key=lambda each: -each[1])
            ],
            "costliest": [{"match_id": match, **asdict(each)} for match, each in self._worst],
        }


def _show_match(log: "MatchLog", seats: Sequence[int], reviewed: "Review", top: int) -> None:
    players, last = log.header.players, len(reviewed.chances) - 1
    print(printable(f"{log.game.title}, match {log.header.match_id}"), end="\n\n")
    moves = sorted({round(last * at / (_CHECKPOINTS - 1)) for at in range(_CHECKPOINTS)})
    rows: list[list[object]] = [
        [f"Seat {seat}: {players[seat].bot}", *(f"{reviewed.chances[m][seat]:.0%}" for m in moves)]
        for seat in seats
    ]
    show_table(["Chance of winning after move", *(f">{move}" for move in moves)], rows)
    for seat in seats:
        print(f"\nSeat {seat}: {printable(players[seat].bot)}")
        if reviewed.win_shares:
            share, luck, par = reviewed.win_shares[seat], reviewed.luck[seat], 1 / len(players)
            print(
                f"Its win share was {share:.0%}, against a par of {par:.0%}: "
                f"{_points(luck)} points from luck, and {_points(share - par - luck)} from play."
            )
        else:
            print("The match is void.")
        mistakes = [each for each in reviewed.mistakes if each.seat == seat]
        if not mistakes:
            print("No decision cost it anything.")
        elif top:
            rows = [
                [each.move, each.turn, _cost(each.cost), each.played, each.better]
                for each in mistakes[:top]
            ]
            show_table([">Move", ">Turn", ">Cost", "Played", "Better"], rows)
    print()


def _show_total(bot: dict[str, Any]) -> None:
    name, matches = printable(bot["name"]), counted(bot["matches"], "match", "matches")
    if not bot["matches"]:
        print(f"{name} at {bot['game']}: only void matches.\n")
        return
    print(
        f"{name} at {bot['game']}: a win share of {bot['win_share']:.1%} in {matches}, "
        f"with {_points(bot['luck'])} points from luck."
    )
    if not bot["kinds"]:
        print("No decision cost it anything.\n")
        return
    print(f"It loses most by {bot['kinds'][0]['kind']}.\n")
    rows = [[each["kind"], f"{each['mistakes']:,}", _cost(each["cost"])] for each in bot["kinds"]]
    show_table(["Decision", ">Mistakes", ">Cost a match"], rows)
    if bot["costliest"]:
        print()
        rows = [
            [each["match_id"], each["move"], _cost(each["cost"]), each["played"], each["better"]]
            for each in bot["costliest"]
        ]
        show_table(["Match", ">Move", ">Cost", "Played", "Better"], rows)
    print()


def _nobody(seat: int | None, bot: str | None, names: Sequence[str]) -> str:
    if bot is not None and bot not in names:
        return f"no bot in these logs is named {bot!r}: they have {', '.join(names)}"
    return f"these logs have no seat {seat}{f' with {bot} in it' if bot else ''}"


def _points(share: float) -> str:
    return f"{100 * share:+z.1f}"


def _cost(share: float) -> str:
    return f"{share:.1%}"
