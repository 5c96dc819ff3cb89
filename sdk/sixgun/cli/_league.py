"""`sixgun league`."""

from dataclasses import asdict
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
    Trust,
    clock_from,
    options_from,
    warn,
)
from sixgun.support.commands import AsJson, json_output
from sixgun.support.listing import AsCsv, one_format
from sixgun.support.text import counted, printable

if TYPE_CHECKING:
    from sixgun.lab import LeagueReport

app = typer.Typer()

_COLUMNS_IN_A_TABLE = 12


@app.command()
def league(
    game: GameName,
    bots: Annotated[
        list[str],
        typer.Argument(
            metavar="BOT", help=f"{BOT_HELP}; or a folder of bots, which run in the sandbox."
        ),
    ],
    against: Annotated[
        list[str] | None,
        typer.Option(
            metavar="BOT",
            help="Each bot plays the same deals against this one, and not against the others. "
            "Bots that decide alike are reported. May be repeated.",
        ),
    ] = None,
    matches: Annotated[int, typer.Option(metavar="N", help="How many for each pairing.")] = 100,
    seed: Seed = None,
    option: Options = None,
    logs: Logs = None,
    workers: Workers = None,
    dask: Dask = None,
    clock: Clock = None,
    hang_after: HangAfter = None,
    adjust: Adjust = False,
    trust: Trust = False,
    as_csv: AsCsv = False,
    as_json: AsJson = False,
) -> None:
    """Rank many bots by a local round robin, or by their results against baselines."""
    from sixgun.lab._arena.executors import choose_executor
    from sixgun.lab._arena.league import League
    from sixgun.lab._arena.terms import checked_terms

    one_format(as_csv, as_json)
    with json_output(as_json or as_csv) as print_json:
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
        executor = choose_executor(workers, dask)
        run = League(terms, bots, against or (), _left_out)
        finished = run_with_progress(run, executor)
        report = run.report()
        show_report(report, finished)
        _show_cross_table(report, run.baselines)
        if run.copies:
            _show_likenesses(report, run.copies.references)
        for name in report.failed:
            print(f"{printable(name)} could not be built or loaded, and did not play")
        if as_json:
            pairings = [row_as_json(pairing) for pairing in report.pairings]
            failed = [{"name": name, "error": error} for name, error in report.failed.items()]
            more: dict[str, object] = {"pairings": pairings, "failed": failed}
            if against:
                more["likenesses"] = [asdict(likeness) for likeness in report.likenesses]
            print_json(report_as_json(report, finished) | more)
    if as_csv:
        print(_as_csv(report, run.baselines), end="")
    if not finished:
        raise typer.Exit(INTERRUPTED)


def _left_out(name: str, error: str) -> None:
    warn(f"{name} is left out: {error}\n")


def _shares(report: "LeagueReport", baselines: list[str]) -> dict[tuple[str, str], float]:
    """Map a bot and an opponent that it has played to its win share against that one.

    It is the adjusted share, if there is one.
    """
    shares = {}
    for pairing in report.pairings:
        if pairing.matches:
            shares[pairing.bots] = share = (pairing.adjusted or pairing).win_share
            if not baselines:
                shares[pairing.bots[1], pairing.bots[0]] = 1 - share
    return shares


def _show_cross_table(report: "LeagueReport", baselines: list[str]) -> None:
    """Without baselines, the columns are in the order of the rows."""
    from rich.table import Column, Table

    shares = _shares(report, baselines)
    if not shares:
        return
    titles = {name: printable(name) for name in baselines}
    titles = titles or {bot.name: str(bot.rank) for bot in report.bots}
    for start in range(0, len(titles), _COLUMNS_IN_A_TABLE):
        opponents = list(titles)[start : start + _COLUMNS_IN_A_TABLE]
        table = Table(
            Column(
                "Adjusted win % against" if report.bots[0].adjusted else "Win % against",
                overflow="fold",
            ),
            *(Column(titles[other], justify="right", no_wrap=True) for other in opponents),
            box=None,
            pad_edge=False,
        )
        for bot in report.bots:
            row = (shares.get((bot.name, other)) for other in opponents)
            cells = ("-" if share is None else f"{100 * share:z.0f}" for share in row)
            table.add_row(f"{bot.rank}. {printable(bot.name)}", *cells)
        print()
        print_table(table)


def _show_likenesses(report: "LeagueReport", references: list[str]) -> None:
    from sixgun.lab._arena.copies import LEAST_DECISIONS

    others = ", ".join(["each other", *references])
    print(f"\nThe bots' decisions were compared with those of {printable(others)}.")
    for likeness in report.likenesses:
        first, second = map(printable, likeness.bots)
        decisions = counted(likeness.decisions, "unforced decision")
        print(f"{first} plays like {second}: they agree on {likeness.agreement:.1%} of {decisions}")
    if report.likenesses:
        print("This is evidence to look at, not a verdict: simple bots can agree by chance.")
    else:
        print(f"No two play alike, of those that met the same {LEAST_DECISIONS} decisions or more.")


def _as_csv(report: "LeagueReport", baselines: list[str]) -> str:
    from sixgun.support.spreadsheet import rows_csv

    shares, names = _shares(report, baselines), baselines or [bot.name for bot in report.bots]
    plain = ("win_share", "low", "high", "faults", "forfeits")
    adjusted = plain[:3] if report.bots[0].adjusted else ()
    figures = (*plain, *(f"adjusted_{figure}" for figure in adjusted))
    last = [f"vs {name}" for name in names] + ["plays_like"] * bool(baselines)
    rows: list[list[object]] = [["rank", "name", *figures, "error", *last]]
    for bot in report.bots:
        own = [round(getattr(bot, figure), 4) for figure in plain]
        own += [round(getattr(bot.adjusted, figure), 4) for figure in adjusted]
        against = [round(shares[bot.name, n], 4) if (bot.name, n) in shares else "" for n in names]
        alike = [] if bot.plays_like is None else ["; ".join(bot.plays_like)]
        rows.append([bot.rank, bot.name, *own, "", *against, *alike])
    for name, error in report.failed.items():
        cause = " ".join(error.split())[:500]
        rows.append(["", name, *[""] * len(figures), cause, *[""] * len(last)])
    return rows_csv(rows)
