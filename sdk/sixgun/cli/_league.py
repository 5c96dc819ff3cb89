"""`sixgun league`."""

from typing import TYPE_CHECKING, Annotated

import typer

from sixgun.cli._measuring import (
    INTERRUPTED,
    Adjust,
    Dask,
    HangAfter,
    Logs,
    Workers,
    print_table,
    report_as_json,
    row_as_json,
    run_with_progress,
    show_report,
)
from sixgun.cli._playing import (
    BOT_HELP,
    Clock,
    GameName,
    Options,
    Seed,
    clock_from,
    options_from,
    seed_or_new,
    warn,
)
from sixgun.support.commands import AsJson, json_output
from sixgun.support.listing import AsCsv, one_format
from sixgun.support.text import printable

if TYPE_CHECKING:
    from sixgun.lab import LeagueReport

app = typer.Typer()

_COLUMNS_IN_A_TABLE = 12


@app.command()
def league(
    game: GameName,
    bots: Annotated[
        list[str], typer.Argument(metavar="BOT", help=f"{BOT_HELP}; or a folder of bots.")
    ],
    matches: Annotated[int, typer.Option(metavar="N", help="How many for each pairing.")] = 100,
    seed: Seed = None,
    option: Options = None,
    logs: Logs = None,
    workers: Workers = None,
    dask: Dask = None,
    clock: Clock = None,
    hang_after: HangAfter = None,
    adjust: Adjust = False,
    as_csv: AsCsv = False,
    as_json: AsJson = False,
) -> None:
    """Play a local round robin, and show the standings and a cross-table."""
    from sixgun.lab._arena.contest import checked_terms
    from sixgun.lab._arena.executors import choose_executor
    from sixgun.lab._arena.league import League

    one_format(as_csv, as_json)
    with json_output(as_json or as_csv) as print_json:
        terms = checked_terms(
            game,
            matches=matches,
            seed=seed_or_new(seed),
            options=options_from(option),
            clock=clock_from(clock),
            hang_after=hang_after,
            logs=logs,
            adjust=adjust,
        )
        executor = choose_executor(workers, dask)
        table = League(terms, bots, lambda name, error: warn(f"{name} is left out: {error}\n"))
        finished = run_with_progress(table, executor)
        report = table.report()
        show_report(report, finished)
        _show_cross_table(report)
        for name in report.failed:
            print(f"{printable(name)} could not be built or loaded, and did not play")
        if as_json:
            pairings = [row_as_json(pairing) for pairing in report.pairings]
            failed = [{"name": name, "error": error} for name, error in report.failed.items()]
            print_json(report_as_json(report, finished) | {"pairings": pairings, "failed": failed})
    if as_csv:
        print(_as_csv(report), end="")
    if not finished:
        raise typer.Exit(INTERRUPTED)


def _shares(report: "LeagueReport") -> dict[tuple[str, str], float]:
    """Map each two bots that have played to the first one's win share against the second.

    It is the adjusted share, if there is one.
    """
    shares = {}
    for pairing in report.pairings:
        if pairing.matches:
            first, second = pairing.bots
            share = (pairing.adjusted or pairing).win_share
            shares[first, second], shares[second, first] = share, 1 - share
    return shares


def _show_cross_table(report: "LeagueReport") -> None:
    from rich.table import Column, Table

    shares = _shares(report)
    if not shares:
        return
    ranked = list(enumerate((bot.name for bot in report.bots), 1))
    for start in range(0, len(ranked), _COLUMNS_IN_A_TABLE):
        opponents = ranked[start : start + _COLUMNS_IN_A_TABLE]
        table = Table(
            Column(
                "Adjusted win % against" if report.bots[0].adjusted else "Win % against",
                overflow="fold",
            ),
            *(Column(str(place), justify="right", no_wrap=True) for place, _ in opponents),
            box=None,
            pad_edge=False,
        )
        for place, name in ranked:
            row = (shares.get((name, other)) for _, other in opponents)
            cells = ("-" if share is None else f"{100 * share:z.0f}" for share in row)
            table.add_row(f"{place}. {printable(name)}", *cells)
        print()
        print_table(table)


def _as_csv(report: "LeagueReport") -> str:
    from sixgun.support.spreadsheet import rows_csv

    shares, names = _shares(report), [bot.name for bot in report.bots]
    plain = ("win_share", "low", "high", "faults", "forfeits")
    adjusted = plain[:3] if report.bots[0].adjusted else ()
    figures = (*plain, *(f"adjusted_{figure}" for figure in adjusted))
    merits = [(bot.adjusted or bot).win_share for bot in report.bots]
    rows: list[list[object]] = [["rank", "name", *figures, "error", *(f"vs {n}" for n in names)]]
    for bot, merit in zip(report.bots, merits, strict=True):
        rank = 1 + sum(other > merit for other in merits)
        own = [round(getattr(bot, figure), 4) for figure in plain]
        own += [round(getattr(bot.adjusted, figure), 4) for figure in adjusted]
        against = [round(shares[bot.name, n], 4) if (bot.name, n) in shares else "" for n in names]
        rows.append([rank, bot.name, *own, "", *against])
    for name, error in report.failed.items():
        cause = " ".join(error.split())[:500]
        rows.append(["", name, *[""] * len(figures), cause, *[""] * len(names)])
    return rows_csv(rows)
