"""Starting a bot, and watching it play one match."""

import os
from pathlib import Path
from typing import Annotated

import typer

from sixgun.cli._playing import (
    Bots,
    Clock,
    FirstFaults,
    GameName,
    Options,
    Seed,
    Trust,
    clock_from,
    options_from,
    seed_or_new,
    warn,
)

app = typer.Typer()


@app.command()
def new(
    game: GameName,
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="FILE",
            help="The bot's file, my_bot.py by default. With --language, its folder: my_bot.",
        ),
    ] = None,
    language: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Write a bot folder in python, javascript or cpp."),
    ] = None,
) -> None:
    """Write a small working bot: a Python file with a test, or a folder."""
    from sixgun import games
    from sixgun.lab._starters import write_starter, write_starter_folder
    from sixgun.opponents import default_opponent
    from sixgun.runtime.project import registered_names
    from sixgun.support.text import command_line

    if language is None:
        written = list(write_starter(game, file or Path("my_bot.py")))
        bot = str(written[0])
    else:
        folder = file or Path("my_bot")
        written = write_starter_folder(game, language.lower(), folder)
        # A bare name such as search would mean the bundled bot.
        bot = f".{os.sep}{folder}" if str(folder) in registered_names() else str(folder)
    print(f"Wrote {', '.join(map(str, written[:-1]))} and {written[-1]}. Next:")
    rules = games.get(game)
    others = [default_opponent(rules)] * (rules.seats[0] - 1)
    for command in (
        ["sixgun", "play", game, bot, *others],
        ["sixgun", "arena", game, bot, *others, "--matches", "1000"],
    ):
        print(f"  {command_line(command)}")
    if written[-1].suffix == ".py":
        print(f"  {command_line(['pytest', written[-1]])}    # after: pip install pytest")


@app.command()
def play(
    game: GameName,
    bots: Bots,
    seed: Seed = None,
    option: Options = None,
    log: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Save the log here, and any notes beside it."),
    ] = None,
    clock: Clock = None,
    quiet: Annotated[bool, typer.Option("--quiet", help="Show only the result.")] = False,
    hang_after: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            help="A bot that takes this long over one call forfeits. Default: 10, plus what the "
            "clock allows; without a clock, no limit for a Python bot.",
        ),
    ] = None,
    trust: Trust = False,
    sandbox: Annotated[
        bool, typer.Option("--sandbox", help="Run every file or folder in the sandbox.")
    ] = False,
) -> None:
    """Play one local match. The bot `human` is you."""
    import faulthandler

    from sixgun import games, lab
    from sixgun._saving import save_log
    from sixgun.errors import BadSetup
    from sixgun.lab._local.bots import told_apart
    from sixgun.lab._local.narration import account, result_lines, seat_names
    from sixgun.lab._local.play import load_bots

    if log and log.is_dir():
        raise BadSetup(f"--log takes a file, and {log} is a folder")
    if log and log.suffix == ".py":
        raise BadSetup(f"--log takes a file for the log, such as match.sglog, not {log}")
    if not faulthandler.is_enabled():
        faulthandler.enable(2)
    rules, options, time_control = games.get(game), options_from(option), clock_from(clock)
    rules.check_seats(len(bots))
    rules.options(options)
    seed = seed_or_new(seed)
    faults = FirstFaults()
    try:
        load_bots(bots, rules, hang_after, trust, sandbox)
        # Before the match, which a bot may never let finish.
        print(f"Seed {seed}", flush=True)
        played = lab.play(
            rules,
            bots,
            seed=seed,
            options=options,
            clock=time_control,
            names=told_apart(bots),
            on_fault=faults.add,
            hang_after=hang_after,
            trust=trust,
            sandbox=sandbox,
        )
    except KeyboardInterrupt as interrupt:
        _show_where_it_was(interrupt)
        raise typer.Exit(130) from None
    assert played.log
    if log:
        save_log(log, played.log.data, played.log.header.match_id, played.notes)
    if "human" not in bots:
        names = seat_names(played.log.header.players)
        result = result_lines(played.log.game, names, played.result.seats)
        print(*(result if quiet else account(played.log, played.notes)), sep="\n")
    faults.sum_up()


def _show_where_it_was(interrupt: KeyboardInterrupt) -> None:
    """Ctrl-C is how an author finds out where a bot is stuck."""
    # A bot's own process sends its stack, which is added to the interrupt as a note.
    notes = getattr(interrupt, "__notes__", ())
    where = "".join(notes).rstrip()
    warn(f"\nStopped in:\n{where}" if where else "\nStopped.")
