"""Packs and builds a bot as `submit` and a worker would, with none of it run outside a sandbox."""

import tempfile
from dataclasses import replace
from pathlib import Path

from sixgun.errors import BadBot
from sixgun.games import AnyGame
from sixgun.runtime.archive import known_contents, pack
from sixgun.runtime.contents import Contents
from sixgun.runtime.project import Project
from sixgun.sandbox.bot import SandboxedBot
from sixgun.sandbox.commands import describe_runtime
from sixgun.sandbox.environment import Environment
from sixgun.sandbox.errors import BuildFailed
from sixgun.sandbox.limits import with_defaults
from sixgun.sandbox.packing import ready_to_send
from sixgun.sandbox.prepared import (
    PreparedBot,
    prepare,
    prepare_local,
    reported_contents,
)
from sixgun.v1.worker_service_pb2 import SandboxLimits, SandboxOutcome


def sandboxed_contents(
    project: Project, game: AnyGame, scratch: Path, environment: Environment, limits: SandboxLimits
) -> Contents:
    """Return what a bot consists of. A loose file is loaded in a sandbox, to see its imports."""
    if project.bundled:
        raise BadBot(f"{project.name} ships with Sixgun: name a file or folder of your own")
    if known := known_contents(project):
        return known
    prepared = prepare_local(project, scratch, environment, limits)
    bot, detail = SandboxedBot(prepared, project.name, game, environment, limits), ""
    try:
        loaded = bot.wait_ready(with_defaults(limits).load_seconds).python
    except BadBot as error:
        detail = str(error)
    finally:
        outcome = bot.finish(SandboxOutcome.STATUS_LOAD_FAILED, detail)
    if detail:
        if "No module named" in detail:
            outcome.detail += "\nIf it is your own, outside this file's folder, add --trust."
        raise BuildFailed(outcome)
    return reported_contents(project, prepared, loaded)


def prepare_as_submitted(
    project: Project,
    contents: Contents,
    scratch: Path,
    environment: Environment,
    limits: SandboxLimits,
) -> PreparedBot:
    """Raises BadBot for what `submit` would refuse, and BuildFailed for what a worker would."""
    name = project.name
    contents = ready_to_send(
        name,
        contents,
        lambda: [describe_runtime(environment)],
        scratch,
        trusted=not project.untrusted,
    )
    with tempfile.TemporaryFile() as archive:
        pack(contents, archive, compression=0)
        archive.seek(0)
        prepared = prepare(archive, scratch, environment, limits)
    return replace(prepared, project=replace(prepared.project, name=name))
