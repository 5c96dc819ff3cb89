"""`sixgun submit` and `sixgun submissions`."""

import json
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sixgun.cli import _submission_text as text
from sixgun.cli._online import Ca, Server, client
from sixgun.cli._playing import Trust
from sixgun.errors import BadSetup, SixgunError
from sixgun.support.commands import AsJson, json_output
from sixgun.support.listing import as_dict
from sixgun.support.text import printable

if TYPE_CHECKING:
    from sixgun.client import Client
    from sixgun.v1.submission_service_pb2 import Run, Submission

app = typer.Typer()
commands = typer.Typer()
app.add_typer(commands, name="submissions")

_POLL_S = 0.5
_OUTAGE_S = 120
"""How long `--wait` keeps trying a server that has stopped answering."""
_HINDERED_S = 60
"""How long `submit` waits, by default, for a version that the server says it cannot validate."""

Token = Annotated[
    str | None,
    typer.Option(
        "--token",
        metavar="TOKEN",
        help="Default: SIXGUN_TOKEN or the saved login. Others here can see an argument.",
    ),
]
Ladder = Annotated[str, typer.Option("--ladder", metavar="NAME", help="Only on this ladder.")]
Name = Annotated[str, typer.Option("--as", metavar="NAME", help="Only this one of your bots.")]
Version = Annotated[str, typer.Argument(metavar="VERSION", help="Its start will do.")]


@app.command()
def submit(
    bot: Annotated[str, typer.Argument(metavar="BOT", help="A file, a folder or a zip.")],
    ladder: Annotated[str, typer.Option(metavar="NAME", help="See `sixgun ladders`.")],
    name: Annotated[
        str,
        typer.Option("--as", metavar="NAME", help="One of your bots, or a name for a new one."),
    ] = "",
    wait: Annotated[
        bool | None,
        typer.Option(
            "--wait/--no-wait",
            help="Wait for its validation, and exit with 1 if it fails. "
            "Default: wait while a worker is running.",
        ),
    ] = None,
    trust: Trust = False,
    server: Server = None,
    ca: Ca = None,
    token: Token = None,
    as_json: AsJson = False,
) -> None:
    """Upload a bot, which the server then runs in a sandbox."""
    with json_output(as_json) as print_json, client(server, ca, token) as online:
        sent, contents = online._submit(bot, ladder, name, "", trust, text.show_files)
        print(printable(f"Submitted {text.title(sent)}."))
        text.warn_of_slots(online, [sent])
        if wait is not False:
            sent = _validated(online, sent, patient=bool(wait))
        print_json(_as_dict(sent))
        if sent.status == sent.STATUS_FAILED:
            text.show_outcome(sent.validation)
            text.show_lines(*sent.finals)
            text.show_lines(contents.describe_left_out(), file=sys.stderr)
            raise SixgunError(f"{sent.version} failed validation, and any earlier version plays on")
        text.show_prospects(online, sent)


def _validated(online: "Client", sent: "Submission", patient: bool) -> "Submission":
    """Wait for a validation. Unless `patient`, give up when nothing can validate it."""
    from sixgun.client import ServerError
    from sixgun.client._errors import is_final

    answered_at = unhindered_at = time.monotonic()
    told = ""
    while sent.status == sent.STATUS_PENDING:
        try:
            if not patient and (
                time.monotonic() > unhindered_at + _HINDERED_S or not online.sandbox_runtime().slots
            ):
                break
            if not sent.waiting:
                unhindered_at = time.monotonic()
            if (news := sent.waiting or "Waiting for its validation.") != told:
                print(printable(told := news), flush=True)
            time.sleep(_POLL_S)
            sent = online.submission(sent.ladder, sent.bot, sent.version)
            answered_at = time.monotonic()
        except ServerError as error:
            if is_final(error) or time.monotonic() > answered_at + _OUTAGE_S:
                raise
            time.sleep(_POLL_S)
    return sent


@commands.callback(invoke_without_command=True)
def submissions(
    context: typer.Context,
    ladder: Ladder = "",
    name: Name = "",
    server: Server = None,
    ca: Ca = None,
    token: Token = None,
    as_json: AsJson = False,
) -> None:
    """List your submitted bots, read their logs, and choose which version plays."""
    if context.invoked_subcommand:
        if ladder or name or server or ca or token or as_json:
            raise BadSetup(f"put the options after `{context.invoked_subcommand}`")
        return
    with client(server, ca, token) as online:
        found = list(online.submissions(ladder, name))
        if as_json:
            print(json.dumps({"submissions": [*map(_as_dict, found)]}))
        else:
            text.show_submissions(found)
            text.show_notes(online, found)
            text.warn_of_slots(online, found)


@commands.command()
def show(
    version: Version,
    ladder: Ladder = "",
    name: Name = "",
    server: Server = None,
    ca: Ca = None,
    token: Token = None,
    as_json: AsJson = False,
) -> None:
    """Show a version, and what its build and validation printed."""
    with client(server, ca, token) as online:
        found = online.submission(*_find(online, ladder, name, version))
        if as_json:
            print(json.dumps(_as_dict(found)))
            return
        text.show_submissions([found])
        text.show_prospects(online, found)
    text.show_outcome(found.validation)
    if found.validation.status in (
        found.validation.STATUS_BUILD_FAILED,
        found.validation.STATUS_LOAD_FAILED,
    ):
        print(
            "Hidden files, *.env, caches and build output are left out of a folder, unless "
            "`include` in bot.toml names them."
        )


@commands.command()
def logs(
    match: Annotated[
        str, typer.Argument(metavar="[MATCH]", help="The start of its id. Default: the latest.")
    ] = "",
    last: Annotated[int, typer.Option(min=1, max=50, metavar="N", help="How many matches.")] = 10,
    failed: Annotated[
        bool,
        typer.Option("--failed", help="Only where it crashed, passed a limit or did not load."),
    ] = False,
    ladder: Ladder = "",
    name: Name = "",
    server: Server = None,
    ca: Ca = None,
    token: Token = None,
    as_json: AsJson = False,
) -> None:
    """Show what your bots printed in their matches, with their memory and time."""
    with client(server, ca, token) as online:
        bots = {(each.ladder, each.bot) for each in online.submissions(ladder, name)}
        runs = [
            (run, *bot)
            for bot in bots
            for run in online.submission_runs(*bot, match_id=match, only_failed=failed, limit=last)
        ]
    runs = sorted(runs, key=lambda found: found[0].end_time.ToMilliseconds())[-last:]
    if match and not runs:
        raise BadSetup(f"no log of match {match} is kept: only each bot's latest are")
    if as_json:
        print(json.dumps({"runs": [_run_as_dict(*found) for found in reversed(runs)]}))
        return
    for found in runs:
        text.show_run(*found)
    if not runs:
        print("There are no such matches yet.")


@commands.command()
def activate(
    version: Version,
    ladder: Ladder = "",
    name: Name = "",
    server: Server = None,
    ca: Ca = None,
    token: Token = None,
) -> None:
    """Make an earlier version the one that plays."""
    with client(server, ca, token) as online:
        chosen = online.activate_submission(*_find(online, ladder, name, version))
        print(printable(f"Chose {text.title(chosen)}."))
        text.show_prospects(online, chosen)


@commands.command()
def withdraw(
    ladder: Ladder = "", name: Name = "", server: Server = None, ca: Ca = None, token: Token = None
) -> None:
    """Give a bot no more matches. Its versions and its rating stay."""
    with client(server, ca, token) as online:
        found = list(online.submissions(ladder, name))
        playing = [it for it in found if it.status in (it.STATUS_ACTIVE, it.STATUS_PENDING)]
        it = _only([*{(it.ladder, it.bot): it for it in playing or found}.values()], "submission")
        online.withdraw_submission(it.ladder, it.bot)
    print(printable(f"Withdrew {it.bot} from {it.ladder}. It finishes any match that it is in."))


@commands.command()
def download(
    version: Version,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder.")],
    ladder: Ladder = "",
    name: Name = "",
    server: Server = None,
    ca: Ca = None,
    token: Token = None,
) -> None:
    """Save a version's files. The folder can be named as a bot."""
    with client(server, ca, token) as online:
        key = _find(online, ladder, name, version)
        online.download_submission(*key, folder)
    print(printable(f"Saved {key[2]} in {folder}."))


@commands.command()
def delete(
    version: Version,
    ladder: Ladder = "",
    name: Name = "",
    server: Server = None,
    ca: Ca = None,
    token: Token = None,
) -> None:
    """Delete a version's files and logs, to make room. Its results stay."""
    with client(server, ca, token) as online:
        key = _find(online, ladder, name, version)
        online.delete_submission(*key)
    print(printable(f"Deleted {key[2]} from {key[0]}."))


@commands.command()
def runtime(server: Server = None, ca: Ca = None, as_json: AsJson = False) -> None:
    """Show the languages, packages and limits that submitted bots get."""
    with client(server, ca, token="") as online:
        offered = online.sandbox_runtime()
    if as_json:
        print(json.dumps(as_dict(offered)))
    else:
        text.show_runtime(offered)


def _find(online: "Client", ladder: str, name: str, version: str) -> tuple[str, str, str]:
    listed = online.submissions(ladder, name)
    found = [each for each in listed if version and each.version.startswith(version.strip())]
    it = _only(found, f"submission of version {version!r}")
    return it.ladder, it.bot, it.version


def _only(found: list["Submission"], what: str) -> "Submission":
    if not found:
        raise BadSetup(f"you have no {what}: see `sixgun submissions`")
    if len(found) > 1:
        some = "; ".join(map(text.title, found[:5]))
        raise BadSetup(f"that fits several ({some}): choose with --ladder and --as")
    return found[0]


def _as_dict(submission: "Submission") -> dict[str, Any]:
    fields = as_dict(submission) | {"status": text.status(submission)}
    if submission.HasField("validation"):
        fields["validation"] = text.outcome_as_dict(submission.validation)
    return fields


def _run_as_dict(run: "Run", ladder: str, bot: str) -> dict[str, Any]:
    about = {"ladder": ladder, "bot": bot, "version": run.version}
    return about | {"end_time": run.end_time.ToJsonString()} | text.outcome_as_dict(run.outcome)
