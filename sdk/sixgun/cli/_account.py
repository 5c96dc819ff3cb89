"""Registering with a server, and keeping its tokens."""

import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from sixgun.cli._online import Ca, Server, client
from sixgun.errors import BadSetup
from sixgun.support.commands import AsJson, json_output
from sixgun.support.text import printable

if TYPE_CHECKING:
    from sixgun.client import Client
    from sixgun.client._logins import Login
    from sixgun.v1.ladder_service_pb2 import Ladder

app = typer.Typer()


@app.command()
def register(
    owner: Annotated[str, typer.Argument(metavar="NAME", help="Your name on the server.")],
    invite: Annotated[
        str | None, typer.Option(metavar="CODE", help="From the operator. Default: ask for it.")
    ] = None,
    bot: Annotated[
        str | None, typer.Option(metavar="NAME", help="Your first bot's name. Default: your own.")
    ] = None,
    server: Server = None,
    ca: Ca = None,
    as_json: AsJson = False,
) -> None:
    """Join a server with an invite code, and save the login."""
    bot = bot or owner
    with client(server, ca, token="") as online:
        if saved := online._endpoint.login:
            raise _already_logged_in(saved)
        ladders = online.ladders()
        made = online.register(invite or _ask("Invite code"), owner, bot)
    if made.joined_owner:
        owner, bot = made.joined_owner, ""
    # They are shown before they are saved, so that a full disk does not lose them.
    with json_output(as_json) as emit:
        tokens = {"owner_token": made.owner_token, "bot_token": made.bot_token}
        emit({"server": online.server, "owner": owner, "bot": bot} | tokens)
        if bot:
            print(f"Registered {owner}, with the bot {bot}, at {online.server}.")
        else:
            print(printable(f"You have joined your team's account, {owner}, at {online.server}."))
        if not as_json:
            print(f"  owner's token: {printable(made.owner_token)}")
            if bot:
                print(f"  bot's token:   {printable(made.bot_token)}")
        login = _login_of(online, owner)
        login.token = made.owner_token
        if bot:
            login.bots[bot] = made.bot_token
        _save(login)
        print(f"The server cannot show {'these' if bot else 'it'} again.")
        print(*_next_steps(ladders), sep="\n")
        if not bot and any(each.bots == "connected" and not each.closed for each in ladders):
            print("To connect, first save your team's bot's token with: sixgun login")


@app.command()
def login(
    token: Annotated[
        str | None,
        typer.Option(
            "--token",
            metavar="TOKEN",
            help="An owner's or a bot's. Default: SIXGUN_TOKEN, or ask for it.",
        ),
    ] = None,
    server: Server = None,
    ca: Ca = None,
) -> None:
    """Check a token that you already have, and save it."""
    token = (token or os.environ.get("SIXGUN_TOKEN") or _ask("Token")).strip()
    with client(server, ca, token) as online:
        me = online.whoami()
    if me.admin:
        raise BadSetup("that is an admin token, which is for `sixgun-server admin`")
    saved = _login_of(online, me.owner.name)
    if me.bot:
        saved.bots[me.bot] = token
    else:
        saved.token = token
    print(printable(f"Logged in at {online.server} as {_who(me.owner.name, me.bot)}."))
    _save(saved)
    if not saved.bots:
        command = "rotate-token" if me.owner.bots else "add-bot"
        print(f"To play, log in with a bot's token too, or get one with: sixgun {command} BOT")


@app.command()
def logout(server: Server = None) -> None:
    """Forget the tokens saved for a server. They stay valid."""
    from sixgun.client._endpoint import find_endpoint
    from sixgun.client._logins import forget_login

    endpoint = find_endpoint(server)
    if endpoint.login is None:
        raise BadSetup(f"no login is saved for {endpoint}")
    forget_login(endpoint.login.server)
    print(printable(f"Forgot the tokens of {endpoint.login.owner} at {endpoint}."))


@app.command()
def whoami(server: Server = None, ca: Ca = None, as_json: AsJson = False) -> None:
    """Show whose token is in use, and that owner's bots."""
    with client(server, ca) as online:
        me = online.whoami()
    saved = online._endpoint.login
    held = saved.bots if saved else {}
    with json_output(as_json) as emit:
        who = "an admin" if me.admin else _who(me.owner.name, me.bot)
        print(printable(f"You are {who} at {online.server}."))
        for bot in me.owner.bots:
            facts = [
                f"newest version {bot.newest_version}" if bot.versions else "has never connected",
                "token saved" if bot.name in held else "token not saved here",
                *(["banned"] if bot.banned else []),
            ]
            print(printable(f"  {bot.name}: {', '.join(facts)}"))
        bots = [
            {"name": bot.name, "newest_version": bot.newest_version, "banned": bot.banned}
            for bot in me.owner.bots
        ]
        identity = {"owner": me.owner.name, "bot": me.bot, "admin": me.admin}
        emit({"server": online.server, **identity, "bots": bots})


@app.command()
def add_bot(
    name: Annotated[str, typer.Argument(metavar="NAME")],
    server: Server = None,
    ca: Ca = None,
    as_json: AsJson = False,
) -> None:
    """Add another bot to your account, and save its token."""
    with client(server, ca) as online:
        owner = online.whoami().owner.name
        _keep(online, owner, name, online.add_bot(name).token, as_json)


@app.command()
def rotate_token(
    bot: Annotated[str, typer.Argument(metavar="BOT", help="Default: your owner's token.")] = "",
    server: Server = None,
    ca: Ca = None,
    as_json: AsJson = False,
) -> None:
    """Replace a lost or leaked token. Streams that use the old one end."""
    with client(server, ca) as online:
        owner = online.whoami().owner.name
        rotated = online.rotate_token(bot)
        _keep(online, owner, rotated.bot, rotated.token, as_json)


def _next_steps(ladders: Sequence["Ladder"]) -> list[str]:
    """Give each open ladder's command. Where both work, only a submitted bot can play a final."""
    commands = [
        f"  sixgun connect my_bot.py --ladder {ladder.name}"
        if ladder.bots == "connected"
        else f"  sixgun submit my_bot.py --ladder {ladder.name} --wait"
        for ladder in ladders
        if not ladder.closed
    ]
    if not commands:
        return ["Every ladder there is closed now."]
    return ["Next:" if len(commands) == 1 else "Next, one of:", *map(printable, commands)]


def _keep(online: "Client", owner: str, bot: str, token: str, as_json: bool) -> None:
    """Show a new token, and add it to its owner's saved login if there is one."""
    saved = online._endpoint.login
    with json_output(as_json) as emit:
        emit({"owner": owner, "bot": bot, "token": token})
        if not as_json:
            print(printable(f"The new token of {_who(owner, bot)}: {token}"))
        if saved is not None and saved.owner == owner:
            if bot:
                saved.bots[bot] = token
            else:
                saved.token = token
            _save(saved)


def _login_of(online: "Client", owner: str) -> "Login":
    """What is saved for the owner on this server, if anything, as the server was just reached."""
    from sixgun.client._logins import Login

    saved = online._endpoint.login or Login(online.server, owner)
    if saved.owner != owner:
        raise _already_logged_in(saved)
    return Login(online.server, owner, saved.token, saved.bots, online._endpoint.ca)


def _already_logged_in(saved: "Login") -> BadSetup:
    return BadSetup(
        f"the tokens of {saved.owner} are saved for {saved.server}, and would be lost: "
        "run `sixgun logout` first, or name another file in SIXGUN_LOGINS"
    )


def _save(login: "Login") -> None:
    from sixgun.client._logins import logins_file, save_login

    save_login(login)
    print(f"Saved in {logins_file()}.")
    if os.environ.get("SIXGUN_TOKEN", "").strip() not in ("", login.token, *login.bots.values()):
        print("SIXGUN_TOKEN holds another token, which comes first: unset it.")


def _ask(what: str) -> str:
    """Unlike an argument, an answer stays out of the shell's history."""
    piped = not sys.stdin.isatty()
    answer: str = sys.stdin.readline() if piped else typer.prompt(what, hide_input=True, err=True)
    if not answer.strip():
        raise BadSetup(f"no {what.lower()} was given")
    return answer.strip()


def _who(owner: str, bot: str) -> str:
    return f"{owner}'s bot {bot}" if bot else f"the owner {owner}"
