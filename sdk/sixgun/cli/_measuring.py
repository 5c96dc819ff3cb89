"""The commands that play many local matches."""

import signal
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sixgun.cli._playing import (
    BOT_HELP,
    Bots,
    Clock,
    GameName,
    Options,
    Seed,
    Trust,
    clock_from,
    options_from,
    warn,
)
from sixgun.support.commands import AsJson, console, json_output
from sixgun.support.text import counted, printable

if TYPE_CHECKING:
    from rich.table import Table

    from sixgun.lab import Adjusted, LeagueReport, Pairing, Report, Standing
    from sixgun.lab._arena.legs import Executor
    from sixgun.lab._arena.run import Run

app = typer.Typer()

INTERRUPTED = 130
NOT_SHOWN_BETTER = 3

Dask = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Play on the Dask cluster of this scheduler.")
]
Workers = Annotated[
    int | None, typer.Option(metavar="N", help="Processes to play on. Default: one a core.")
]
Logs = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Save each match's log and notes here.")
]
HangAfter = Annotated[
    float | None,
    typer.Option(
        metavar="SECONDS",
        help="A bot that takes this long over one call forfeits the match. "
        "Default: 10, plus what the clock allows.",
    ),
]
Adjust = Annotated[
    bool,
    typer.Option("--adjust", help="Also estimate win shares with the luck of cards and dice out."),
]


@app.command()
def arena(
    game: GameName,
    bots: Bots,
    matches: Annotated[int, typer.Option(metavar="N", help="How many to play.")] = 1000,
    seed: Seed = None,
    option: Options = None,
    logs: Logs = None,
    workers: Workers = None,
    dask: Dask = None,
    clock: Clock = None,
    hang_after: HangAfter = None,
    adjust: Adjust = False,
    trust: Trust = False,
    as_json: AsJson = False,
) -> None:
    """Play many local matches, and show each bot's win share."""
    from sixgun.lab._arena.executors import choose_executor
    from sixgun.lab._arena.measuring import Arena
    from sixgun.lab._arena.terms import checked_terms

    with json_output(as_json) as print_json:
        terms = checked_terms(
            game,
            matches=matches,
            seed=seed,
            options=options_from(option),
            clock=clock_from(clock),
            hang_after=hang_after,
            logs=logs,
            adjust=adjust,
            trust=trust,
        )
        run = Arena(terms, bots)
        finished = run_with_progress(run, choose_executor(workers, dask))
        report = run.report()
        show_report(report, finished)
        print_json(report_as_json(report, finished))
    if not finished:
        raise typer.Exit(INTERRUPTED)


@app.command()
def compare(
    game: GameName,
    new: Annotated[str, typer.Argument(metavar="NEW", help=f"The bot on trial: {BOT_HELP}.")],
    old: Annotated[str, typer.Argument(metavar="OLD", help="The bot in every other seat.")],
    against: Annotated[
        list[str] | None,
        typer.Option(
            metavar="BOT",
            help="Compare NEW and OLD by their results against this bot, on the same deals. "
            "May be repeated.",
        ),
    ] = None,
    seats: Annotated[
        int | None,
        typer.Option(metavar="N", help="Seats at the table. Default: the fewest the game takes."),
    ] = None,
    margin: Annotated[
        float, typer.Option(metavar="SHARE", help="The least gain in win share worth finding.")
    ] = 0.02,
    error: Annotated[
        float, typer.Option(metavar="RATE", help="The most that each wrong verdict may happen.")
    ] = 0.05,
    matches: Annotated[
        int, typer.Option(metavar="N", help="Stop undecided after this many.")
    ] = 20_000,
    check: Annotated[
        bool,
        typer.Option("--check", help=f"Exit with {NOT_SHOWN_BETTER} unless NEW is better."),
    ] = False,
    seed: Seed = None,
    option: Options = None,
    logs: Logs = None,
    workers: Workers = None,
    dask: Dask = None,
    clock: Clock = None,
    hang_after: HangAfter = None,
    adjust: Adjust = False,
    trust: Trust = False,
    as_json: AsJson = False,
) -> None:
    """Play until it is clear whether NEW is better than OLD."""
    from sixgun.lab._arena.executors import choose_executor
    from sixgun.lab._arena.measuring import Compare
    from sixgun.lab._arena.terms import checked_terms

    with json_output(as_json) as print_json:
        terms = checked_terms(
            game,
            matches=matches,
            seed=seed,
            options=options_from(option),
            clock=clock_from(clock),
            hang_after=hang_after,
            logs=logs,
            adjust=adjust,
            trust=trust,
        )
        run = Compare(terms, new, old, against or (), seats, margin, error)
        finished = run_with_progress(run, choose_executor(workers, dask))
        found = run.comparison()
        show_report(found.report, finished)
        par = 1 / run.seats
        equal = "no more than OLD" if against else f"{par:.1%} or less"
        gain = f"at least {margin:.1%} more than OLD" if against else f"{par + margin:.1%} or more"
        rarely = f"gets this at most {100 * error:g}% of the time."
        meaning = {
            "better": f"A bot that wins {equal} {rarely}",
            "not better": f"A bot that wins {gain} {rarely}",
            "undecided": printable(found.reason)
            if found.reason
            else "Allow more --matches, or look for a larger --margin.",
        }
        print(f"\nVerdict: {found.verdict}. {meaning[found.verdict]}")
        verdict: dict[str, object] = {"verdict": found.verdict, "reason": found.reason}
        verdict |= {"seats": run.seats, "margin": margin, "error": error}
        print_json(verdict | report_as_json(found.report, finished))
    if not finished:
        raise typer.Exit(INTERRUPTED)
    if check and found.verdict != "better":
        raise typer.Exit(NOT_SHOWN_BETTER)


def run_with_progress(run: "Run", executor: "Executor") -> bool:
    """Play under a progress bar. Return False if the run was interrupted."""
    from rich import progress

    screen = console(stderr=True)
    screen.soft_wrap = True  # A command printed above the bar must stay one line.
    bar = progress.Progress(
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn("matches"),
        progress.TimeRemainingColumn(),
        console=screen,
        transient=True,
        refresh_per_second=4,
        redirect_stdout=False,
        disable=not screen.is_terminal,
    )
    task = bar.add_task("", total=run.total)
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with bar:
            run.play(executor, lambda fault: warn(f"{fault}\n"), lambda: bar.advance(task))
    except KeyboardInterrupt:
        return False
    finally:
        signal.signal(signal.SIGTERM, usual)
    return True


def show_report(report: "Report | LeagueReport", finished: bool) -> None:
    from rich.table import Column, Table

    matches = counted(report.matches, "match", "matches")
    decisions = counted(report.decisions, "decision")
    print(f"{'' if finished else 'Stopped after '}{matches}, {decisions}", end="")
    print(f", seed {report.seed}")
    if not report.matches:
        return
    shares = ["Win share", "95% interval"]
    if report.bots[0].adjusted:
        shares += "Adjusted", "95% interval"
    figures = (*shares, "ms a turn", "Slowest ms", "Faults")
    table = Table(
        *([Column("Rank", justify="right", no_wrap=True)] if report.bots[0].rank else []),
        Column("Bot", overflow="fold"),
        *(Column(title, justify="right", no_wrap=True) for title in figures),
        box=None,
        pad_edge=False,
    )
    for bot in report.bots:
        table.add_row(
            *([str(bot.rank)] if bot.rank else []),
            printable(bot.name),
            *_share_cells(bot),
            *(_share_cells(bot.adjusted) if bot.adjusted else ()),
            f"{bot.think_ms:.2f}",
            f"{bot.slowest_ms:.0f}",
            f"{bot.faults:,}",
        )
    print_table(table)
    for fault in report.faults:
        first = fault.first
        print(printable(f"{first.bot} had {counted(fault.count, 'fault')}: {first.kind}"))
        print(printable(f"  {fault.command}"))


def _share_cells(share: "Standing | Adjusted") -> tuple[str, str]:
    return f"{share.win_share:z.1%}", f"{share.low:z.1%} to {share.high:z.1%}"


def print_table(table: "Table") -> None:
    screen = console()
    if not screen.is_terminal:
        screen.width = 10_000  # A name must not be folded in a file.
    screen.print(table)


def row_as_json(row: "Standing | Pairing") -> dict[str, object]:
    """Leave out what the run does not have, such as `adjusted` without --adjust."""
    return {name: value for name, value in asdict(row).items() if value is not None}


def report_as_json(report: "Report | LeagueReport", finished: bool) -> dict[str, object]:
    return {
        "matches": report.matches,
        "decisions": report.decisions,
        "seed": report.seed,
        "interrupted": not finished,
        "bots": [row_as_json(bot) for bot in report.bots],
        "faults": [
            {
                "bot": fault.first.bot,
                "kind": fault.first.kind,
                "count": fault.count,
                "message": fault.first.message,
                "command": fault.command,
            }
            for fault in report.faults
        ],
    }
