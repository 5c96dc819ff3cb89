"""`sixgun connect`."""

from pathlib import Path
from typing import Annotated

import typer

from sixgun.cli._online import Ca, Server
from sixgun.cli._playing import BOT_HELP, Trust
from sixgun.errors import BadSetup, SixgunError

app = typer.Typer()


@app.command()
def connect(
    bot: Annotated[
        str,
        typer.Argument(metavar="BOT", help=f"{BOT_HELP}."),
    ],
    ladder: Annotated[str, typer.Option(metavar="NAME", help="See `sixgun ladders`.")],
    server: Server = None,
    ca: Ca = None,
    token: Annotated[
        str | None,
        typer.Option(
            "--token",
            metavar="TOKEN",
            help="Default: SIXGUN_TOKEN or the saved login. "
            "Others on this machine can see an argument.",
        ),
    ] = None,
    saved_bot: Annotated[
        str | None,
        typer.Option("--as", metavar="NAME", help="Which of the login's bots to play as."),
    ] = None,
    bot_version: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="Each version is rated apart. Default: a hash of BOT."),
    ] = None,
    concurrency: Annotated[
        int, typer.Option(min=1, metavar="N", help="How many matches to play at once.")
    ] = 1,
    matches: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Stop after this many new matches.")
    ] = None,
    unrated: Annotated[
        bool, typer.Option("--unrated", help="Take only challenges and other unrated matches.")
    ] = False,
    save_logs: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Verify each log, and keep it here.")
    ] = None,
    trust: Trust = False,
) -> None:
    """Play on a server's ladder.

    Ctrl-C finishes the live matches, and a second one quits.
    """
    from sixgun import client
    from sixgun.client._endpoint import find_endpoint, saved_bot_token

    if token and saved_bot:
        raise BadSetup("give --token or --as, not both")
    tally = client.connect(
        bot,
        ladder=ladder,
        server=server,
        ca=ca,
        token=saved_bot_token(find_endpoint(server, ca), saved_bot) if saved_bot else token,
        version=bot_version,
        concurrency=concurrency,
        matches=matches,
        unrated=unrated,
        save_logs=save_logs,
        trust=trust,
    )
    print(f"Matches: {tally.matches}, wins: {tally.wins:g}, faults: {tally.faults}.")
    if tally.unverified:
        raise SixgunError("not every match could be verified: see above")
