"""`sixgun-server admin worker`."""

import json
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from sixgun.support.commands import AsJson
from sixgun.support.listing import as_dict, show_table
from sixgun.support.text import printable
from sixgun_server.cli.connecting import online

if TYPE_CHECKING:
    from sixgun.client import AdminClient

commands = typer.Typer(no_args_is_help=True, help="Let workers in, and see which are running.")

Name = Annotated[str, typer.Argument(metavar="NAME", help="The token's name.")]


@commands.command()
@online
def add(admin: "AdminClient", name: Name, as_json: AsJson = False) -> None:
    """Print a new token, which any number of workers may share. It is shown only once."""
    token = admin.create_worker_token(name)
    print(json.dumps({"name": name, "token": token}) if as_json else token)
    print("Give it to `sixgun-server worker` with --token-file.", file=sys.stderr)


@commands.command()
@online
def revoke(admin: "AdminClient", name: Name) -> None:
    """Shut out a token's workers. Their matches go on with others."""
    admin.revoke_worker_token(name)
    print(f"Revoked {name}.")


@commands.command("accept-runtime")
@online
def accept_runtime(
    admin: "AdminClient",
    ladder: Annotated[str, typer.Option(help="Only this ladder's bots.")] = "",
    bot: Annotated[str, typer.Option(help="Only this bot.")] = "",
) -> None:
    """Count the running workers' runtimes as every bot's own, so that its failures there count."""
    versions = admin.accept_runtimes(ladder, bot)
    print(f"Accepted. Versions that were waiting for their runtime: {versions}.")


@commands.command("list")
@online
def list_workers(admin: "AdminClient", as_json: AsJson = False) -> None:
    """List the tokens, the workers that are running, and the bots that wait for you."""
    found = admin.workers()
    if as_json:
        print(json.dumps(as_dict(found)))
        return
    rows: list[tuple[object, ...]] = [
        (it.token_name or "(the server's own)", it.name, it.slots, it.busy_slots, it.runtime[:12])
        for it in found.workers
    ]
    used = {worker.token_name for worker in found.workers}
    rows += [(token.name, "", 0, 0, "") for token in found.tokens if token.name not in used]
    show_table(("token", "worker", ">slots", ">busy", "runtime"), rows)
    for wait in found.waits:
        print(printable(f"{wait.bot} ({wait.version}) on {wait.ladder} waits: {wait.reason}."))
