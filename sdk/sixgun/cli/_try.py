"""`sixgun try`."""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from sixgun.cli._playing import FirstFaults, GameName, Seed, seed_or_new, warn
from sixgun.cli._submission_text import show_lines
from sixgun.support.text import printable

app = typer.Typer()


@app.command("try")
def try_in_sandbox(
    game: GameName,
    bot: Annotated[str, typer.Argument(metavar="BOT", help="A file, a folder or a zip.")],
    opponents: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[OPPONENT]...", help="Bundled bots. Default: heuristic, if it plays the game."
        ),
    ] = None,
    seed: Seed = None,
    clock: Annotated[str, typer.Option(metavar="FREE+BANK", help="In seconds.")] = "1+30",
    runtime: Annotated[
        Path | None, typer.Option(metavar="DIR", help="More packages and programs for the bot.")
    ] = None,
    limit: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=NUMBER", help="A limit to change, such as memory_mb=512."),
    ] = None,
    trust: Annotated[
        bool,
        typer.Option(
            "--trust",
            help="Pack it outside the sandbox, with imports and links from other folders.",
        ),
    ] = False,
) -> None:
    """Build a bot and play one match in the sandbox that runs submitted bots. It needs Linux."""
    from sixgun.sandbox.requirements import find_bubblewrap

    find_bubblewrap()

    from sixgun import games
    from sixgun.errors import BadBot
    from sixgun.lab._local.narration import result_lines, seat_names
    from sixgun.lab.trial import try_bot
    from sixgun.match import parse_clock
    from sixgun.opponents import default_opponent
    from sixgun.runtime.project import find_project
    from sixgun.sandbox.environment import find_environment
    from sixgun.sandbox.errors import BuildFailed
    from sixgun.sandbox.limits import MB, parse_limits
    from sixgun.sandbox.packing import contents_of
    from sixgun.sandbox.rehearsal import prepare_as_submitted, sandboxed_contents

    rules, limits, faults = games.get(game), parse_limits(limit or []), FirstFaults()
    names = [bot, *(opponents or [default_opponent(rules)] * (rules.seats[0] - 1))]
    seed = seed_or_new(seed)
    rules.check_seats(len(names))
    time_control, environment = parse_clock(clock), find_environment(runtime)
    project, left_out = replace(find_project(bot), untrusted=not trust), ""
    with tempfile.TemporaryDirectory(prefix="sixgun-try-") as scratch:
        where = Path(scratch), environment, limits
        try:
            if trust:
                contents = contents_of(project, rules)
            else:
                contents = sandboxed_contents(project, rules, *where)
            left_out = contents.describe_left_out()
            prepared = prepare_as_submitted(project, contents, *where)
            outcome, played = try_bot(
                prepared, rules, names, seed, time_control, environment, limits, faults.add
            )
        except BuildFailed as failure:
            outcome, played = failure.outcome, None
    if outcome.stderr:
        warn("\n".join(map(printable, outcome.stderr.rstrip().split("\n"))))
    if played is not None and played.log is not None:
        seats = seat_names(played.log.header.players)
        print(f"Seed {seed}", *result_lines(rules, seats, played.result.seats), sep="\n")
        print(
            f"In the sandbox it loaded in {outcome.load_ms / 1000:.2f} s, and used "
            f"{outcome.peak_memory_bytes / MB:.0f} MB and {outcome.cpu_ms / 1000:.2f} s of "
            "processor time."
        )
        faults.sum_up()
    missed_turns = played is not None and played.result.seats[0].timeouts
    if left_out and (outcome.detail or missed_turns) and not outcome.limit:
        show_lines(left_out, file=sys.stderr)
    if outcome.detail:
        raise BadBot(outcome.detail)
    if missed_turns:
        raise BadBot(f"{bot} failed or ran out of time on some of its turns")
