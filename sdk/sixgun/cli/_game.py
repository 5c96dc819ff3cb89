"""Writing, checking and listing games."""

import os
from pathlib import Path
from typing import Annotated

import typer

from sixgun.support.commands import AsJson, json_output, new_app

app = new_app("Write, check and list games.")

Name = Annotated[str, typer.Argument(metavar="NAME", help="The game's name, such as kuhn.")]


@app.command()
def new(name: Name) -> None:
    """Write a package that holds two-seat Kuhn poker under this name, to turn into your game."""
    from sixgun.lab._starters import write_game

    written = write_game(name, Path(name))
    print("Wrote", *written, sep="\n  ")
    print("Next:")
    print(f"  pip install .{os.sep}{name}    # and again after each change")
    print(f"  sixgun game check {name}")
    print(f"  sixgun play {name} random search")


@app.command()
def check(name: Name, as_json: AsJson = False) -> None:
    """Run the conformance suite on an installed game. The exit status is 1 if a check fails."""
    from textwrap import indent

    from sixgun import games
    from sixgun.conformance import check_game

    outcomes = []
    with json_output(as_json) as emit:
        for outcome in check_game(games.get(name)):
            outcomes.append(outcome)
            verdict = "FAIL" if outcome.problem else "skip" if outcome.skipped else "ok"
            why = f": {outcome.skipped}" if outcome.skipped else ""
            print(f"{verdict:4}  {outcome.check}{why}", flush=True)
            if outcome.problem:
                print(indent(outcome.problem, " " * 6))
        passed = not any(outcome.problem for outcome in outcomes)
        print(f"{name} {'passes' if passed else 'does not pass'}.")
        emit({"game": name, "passed": passed, "checks": [each._asdict() for each in outcomes]})
    raise typer.Exit(0 if passed else 1)


@app.command()
def protos(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write them.")],
) -> None:
    """Copy out the .proto files of Sixgun and of every plug-in, for `protoc -I DIR`."""
    from sixgun.lab._starters import write_protos

    print(f"Wrote {len(write_protos(folder))} .proto files under {folder}")


@app.command("list")
def list_games(as_json: AsJson = False) -> None:
    """List the installed games, and what each can be used for."""
    from sixgun import games
    from sixgun.support.commands import complain
    from sixgun.support.listing import show_table

    found, rows = [], []
    with json_output(as_json) as emit:
        for name in games.NAMES:
            try:
                game = games.get(name)
            except games.UnknownGame as error:
                complain(error)
                continue
            package, low, high = games.package_of(game), game.seats[0], game.seats[-1]
            uses = {"search": game.has("sample"), "training": game.has("layout", "encode")}
            found.append(
                {
                    "name": name,
                    "title": game.title,
                    "seats": list(game.seats),
                    "options": game.option_words(game.options()),
                    "package": package and package.name,
                    "version": package and package.version,
                    **uses,
                }
            )
            seats = f"{low} to {high}" if high > low else low
            source = f"{package.name} {package.version}" if package else "built in"
            rows.append([name, game.title, seats, source, ", ".join(filter(uses.get, uses))])
        if as_json:
            emit({"games": found})
        else:
            show_table(["Game", "Title", "Seats", "Package", "Also for"], rows)
