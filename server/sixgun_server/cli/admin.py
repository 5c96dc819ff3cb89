"""`sixgun-server admin`: commands for a running server."""

import json
import time
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sixgun.errors import BadSetup
from sixgun.support.commands import AsJson
from sixgun.support.text import printable
from sixgun_server.cli.connecting import online

if TYPE_CHECKING:
    from google.protobuf.timestamp_pb2 import Timestamp

    from sixgun.client import AdminClient
    from sixgun.v1.admin_service_pb2 import AccountName

commands = typer.Typer(no_args_is_help=True)
app = typer.Typer()
app.add_typer(commands, name="admin", help="Manage a running server.")

Owner = Annotated[str | None, typer.Option("--owner", metavar="NAME", help="An owner.")]
Bot = Annotated[str | None, typer.Option("--bot", metavar="NAME", help="Or a bot.")]
Ladder = Annotated[str, typer.Argument(metavar="LADDER")]


@commands.command()
@online
def invite(
    admin: "AdminClient",
    uses: Annotated[
        int, typer.Option(min=1, max=1_000_000, metavar="N", help="How many authors it lets in.")
    ] = 1,
    days: Annotated[
        int | None,
        typer.Option(min=1, max=36_500, metavar="N", help="Until it expires. Default: never."),
    ] = None,
    label: Annotated[str, typer.Option(metavar="TEXT", help="A reminder for you.")] = "",
    as_json: AsJson = False,
) -> None:
    """Make a code with which authors register themselves."""
    made = admin.invite(uses, days and round(time.time()) + days * 86_400, label)
    message = (
        f"Invite {made.invite.invite_id} lets in {uses}. "
        "Authors run: sixgun register NAME --server ADDR --invite CODE"
    )
    _show_secret(message, as_json, invite_id=made.invite.invite_id, code=made.code)


@commands.command()
@online
def invites(admin: "AdminClient", as_json: AsJson = False) -> None:
    """List the invites."""
    found = sorted(admin.invites(), key=lambda each: each.create_time.ToMilliseconds())
    rows = [(each.invite_id, each.uses_left, _time(each.expire_time), each.label) for each in found]
    _show_rows("invites", ("invite_id", "uses_left", "expires", "label"), rows, as_json)


@commands.command()
@online
def revoke_invite(
    admin: "AdminClient", invite_id: Annotated[str, typer.Argument(metavar="ID")]
) -> None:
    """Withdraw an invite. Authors who have used it stay."""
    admin.revoke_invite(invite_id)
    print(f"Revoked the invite {invite_id}.")


@commands.command()
@online
def add_owner(
    admin: "AdminClient",
    name: Annotated[str, typer.Argument(metavar="NAME")],
    as_json: AsJson = False,
) -> None:
    """Add an author, and print the token with which they manage their bots."""
    _show_secret(f"Added the owner {name}.", as_json, owner=name, token=admin.create_owner(name))


@commands.command()
@online
def add_bot(
    admin: "AdminClient",
    name: Annotated[str, typer.Argument(metavar="NAME")],
    owner: Annotated[str, typer.Option("--owner", metavar="NAME", help="Whose it is.")],
    as_json: AsJson = False,
) -> None:
    """Add a bot, and print the token with which it plays."""
    _show_secret(f"Added the bot {name}.", as_json, bot=name, token=admin.create_bot(owner, name))


@commands.command()
@online
def owners(admin: "AdminClient", as_json: AsJson = False) -> None:
    """List the owners and their bots."""
    rows = [
        (
            owner.name,
            _time(owner.create_time),
            owner.invite_id or None,
            owner.banned,
            [bot.name for bot in owner.bots],
            [bot.name for bot in owner.bots if bot.banned],
        )
        for owner in admin.owners()
    ]
    columns = ("owner", "joined", "invite_id", "banned", "bots", "banned_bots")
    _show_rows("owners", columns, rows, as_json)


@commands.command()
@online
def submit(
    admin: "AdminClient",
    bot: Annotated[str, typer.Argument(metavar="BOT", help="A file, a folder or a .zip.")],
    ladder: Annotated[str, typer.Option(metavar="NAME")],
    owner: Annotated[str, typer.Option("--owner", metavar="NAME", help="Whose it is.")],
    name: Annotated[
        str, typer.Option("--as", metavar="NAME", help="The bot's name. Default: their only bot's.")
    ] = "",
    trust: Annotated[
        bool, typer.Option("--trust", help="Load it with no sandbox, to find its files.")
    ] = False,
) -> None:
    """Submit a bot for an owner. After a deadline, also run `tournament extend --owner`."""
    account = next((it for it in admin.owners() if it.name.lower() == owner.lower()), None)
    if account is None:
        raise BadSetup(f"there is no owner {owner!r}: `admin roster report` gives each student's")
    names = [each.name for each in account.bots] or [account.name]
    if not name and len(names) > 1:
        raise BadSetup(f"name the bot with --as: one of {', '.join(names)}, or a new name")
    sent = admin.submit(bot, ladder=ladder, name=name or names[0], owner=account.name, trust=trust)
    print(f"Submitted version {sent.version} of {sent.bot} for {sent.owner}.")
    for sentence in filter(None, (sent.waiting, *sent.finals)):
        print(printable(sentence))


@commands.command()
@online
def rotate_token(
    admin: "AdminClient", owner: Owner = None, bot: Bot = None, as_json: AsJson = False
) -> None:
    """Print a new token for an owner or a bot. The old ones stop, teammates' too."""
    token = admin.issue_token(_account(owner, bot))
    _show_secret(f"Replaced the token of {owner or bot}.", as_json, token=token)


@commands.command()
@online
def revoke_token(admin: "AdminClient", owner: Owner = None, bot: Bot = None) -> None:
    """Revoke a bot's token, or an owner's and all its bots'."""
    admin.revoke_tokens(_account(owner, bot))
    print(f"Revoked the token of {bot}." if bot else f"Revoked every token of {owner}.")


@commands.command()
@online
def rotate_admin_token(admin: "AdminClient", as_json: AsJson = False) -> None:
    """Revoke every admin token. Each node writes a new one to its data folder."""
    _show_secret("Replaced every admin token.", as_json, token=admin.rotate_admin_tokens())


@commands.command()
@online
def ban(
    admin: "AdminClient",
    owner: Owner = None,
    bot: Bot = None,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="They are shown this.")] = "",
) -> None:
    """Lock out an owner or a bot, and refit the ratings without them."""
    admin.ban(_account(owner, bot), reason)
    print(f"Banned {owner or bot}.")


@commands.command()
@online
def unban(
    admin: "AdminClient",
    owner: Owner = None,
    bot: Bot = None,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="For the record.")] = "",
) -> None:
    """Lift a ban. Their tokens work again, and their matches count again."""
    admin.unban(_account(owner, bot), reason)
    print(f"Lifted the ban on {owner or bot}.")


@commands.command()
@online
def void(
    admin: "AdminClient",
    match_id: Annotated[str, typer.Argument(metavar="MATCH")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Everyone is shown this.")],
) -> None:
    """Stop a live match, or take a finished one out of the ratings, for good."""
    match_id = admin.match(match_id).match_id
    print(f"{'Stopped and voided' if admin.void(match_id, reason) else 'Voided'} {match_id}.")


@commands.command()
@online
def sanctions(admin: "AdminClient", as_json: AsJson = False) -> None:
    """List every void, ban, lifted ban and erasure."""
    rows = []
    for each in admin.sanctions():
        action = each.Action.Name(each.action).removeprefix("ACTION_").lower()
        kind = each.WhichOneof("subject") or "match_id"
        subject = (kind.removesuffix("_id"), getattr(each, kind))
        rows.append((_time(each.time), action, *subject, each.reason))
    _show_rows("sanctions", ("time", "action", "kind", "subject", "reason"), rows, as_json)


@commands.command()
@online
def pause(admin: "AdminClient", ladder: Ladder) -> None:
    """Start no new matches on a ladder. Live ones play on."""
    admin.set_paused(ladder, True)
    print(f"Paused {ladder}.")


@commands.command()
@online
def resume(admin: "AdminClient", ladder: Ladder) -> None:
    """Undo a pause."""
    admin.set_paused(ladder, False)
    print(f"Resumed {ladder}.")


@commands.command()
@online
def close(admin: "AdminClient", ladder: Ladder) -> None:
    """End a ladder's season, and freeze its standings."""
    admin.set_closed(ladder, True)
    print(f"Closed {ladder}.")


@commands.command()
@online
def reopen(admin: "AdminClient", ladder: Ladder) -> None:
    """Undo a close."""
    admin.set_closed(ladder, False)
    print(f"Reopened {ladder}.")


def _account(owner: str | None, bot: str | None) -> "AccountName":
    from sixgun.v1.admin_service_pb2 import AccountName

    if owner and not bot:
        return AccountName(owner=owner)
    if bot and not owner:
        return AccountName(bot=bot)
    raise BadSetup("give either --owner NAME or --bot NAME")


def _show_secret(message: str, as_json: bool, **values: str) -> None:
    """Print a secret, the last of `values`, alone on standard output, for a script to read."""
    typer.echo(f"{printable(message)}\nThis is shown only once:", err=True)
    print(json.dumps(values) if as_json else printable([*values.values()][-1]))


def _show_rows(
    name: str, columns: Sequence[str], rows: Iterable[Sequence[Any]], as_json: bool
) -> None:
    if as_json:
        print(json.dumps({name: [dict(zip(columns, row, strict=True)) for row in rows]}))
        return
    # Not a Rich table, which would cut an id short to fit the terminal.
    lines = [[column.replace("_", " ") for column in columns], *(map(_cell, row) for row in rows)]
    cells = [list(line) for line in lines]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for line in cells:
        print("  ".join(map(str.ljust, line, widths)).rstrip())


def _cell(value: object) -> str:
    if isinstance(value, list):
        value = ",".join(value)
    if isinstance(value, bool):
        value = "yes" if value else "no"
    return "-" if value in (None, "") else printable(str(value))


def _time(moment: "Timestamp") -> str | None:
    return f"{moment.ToDatetime():%Y-%m-%dT%H:%M:%SZ}" if moment.seconds else None
