"""Gathers what is sent as a bot: its files and wheels, within the limits, with no credential."""

from collections.abc import Callable, Sequence
from pathlib import Path

from sixgun.errors import BadBot
from sixgun.games import AnyGame
from sixgun.runtime.archive import known_contents
from sixgun.runtime.contents import Contents
from sixgun.runtime.credentials import refuse_credentials
from sixgun.runtime.project import Project, split_name
from sixgun.runtime.unpacking import MAX_BYTES, MAX_FILES, open_zip
from sixgun.sandbox.launcher import built, start_bot
from sixgun.sandbox.wheels import FILE_NAME, with_wheels
from sixgun.v1.worker_service_pb2 import SandboxRuntime


def contents_of(project: Project, game: AnyGame) -> Contents:
    """Return what a bot consists of, starting it once if only its process can tell."""
    if project.bundled:
        raise BadBot(f"{project.name} ships with Sixgun: name a file or folder of your own")
    known = known_contents(project)
    # Only a Python bot's class knows the types and the defaults of new parameters.
    has_new_params = split_name(project.name)[1] if project.untrusted else project.params
    if known and (project.is_program or not has_new_params):
        return known
    process = start_bot(built(project), game)
    try:
        loaded = process.wait_ready().python
        contents = process.contents()
    finally:
        process.close()
    if contents.file_bot and (fixed := [name for name in loaded.files if Path(name).is_absolute()]):
        raise BadBot(f"{project.name} lists {fixed[0]} in files: give it relative to the bot")
    return contents


def ready_to_send(
    bot: str,
    contents: Contents,
    runtimes: Callable[[], Sequence[SandboxRuntime]],
    scratch: Path,
    *,
    trusted: bool,
) -> Contents:
    """Check a bot's files, and download its wheels into `scratch`. Raises BadBot."""
    sizes = [(contents.root / name).stat().st_size for name in contents.files]
    _check_size(bot, sizes, "leave some out with `exclude` in bot.toml")
    refuse_credentials(contents)
    contents = with_wheels(contents, runtimes, scratch, trusted=trusted)
    for wheel in contents.wheels:
        with open_zip(wheel) as archive:
            sizes += [wheel.stat().st_size, *(member.file_size for member in archive.infolist())]
    remedy = f"list less in {FILE_NAME}, or ask the operator to add a large package to the runtime"
    _check_size(bot, sizes, remedy)
    return contents


def _check_size(bot: str, sizes: Sequence[int], remedy: str) -> None:
    if len(sizes) > MAX_FILES or sum(sizes) > MAX_BYTES:
        raise BadBot(
            f"{bot} has {len(sizes):,} files and {sum(sizes):,} bytes, and the limits "
            f"are {MAX_FILES:,} and {MAX_BYTES:,}: {remedy}"
        )
