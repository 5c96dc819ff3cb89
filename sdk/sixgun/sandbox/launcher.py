"""The launcher of local commands: builds and starts a bot plainly, or in the sandbox.

It can be imported on any system, so it imports the sandbox itself only for an untrusted bot.
"""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from sixgun.errors import BadBot
from sixgun.games import AnyGame
from sixgun.runtime.build import build
from sixgun.runtime.files import list_files, stamps
from sixgun.runtime.process import BotProcess
from sixgun.runtime.project import Project, find_project
from sixgun.sandbox.errors import BuildKilled, SandboxUnavailable
from sixgun.sandbox.requirements import find_bubblewrap
from sixgun.v1.worker_service_pb2 import SandboxLimits

if TYPE_CHECKING:
    from sixgun.sandbox.environment import Environment
    from sixgun.sandbox.prepared import PreparedBot


@dataclass(frozen=True)
class _Prepared(Project):
    """An untrusted bot that has been built."""

    prepared: "PreparedBot | None" = None


_latest: dict[str, tuple[object, _Prepared]] = {}
"""By name, each untrusted bot's latest build, with what shows whether it is still current."""


def find_bot_project(name: str, trust: bool) -> Project:
    project = find_project(name)
    return replace(project, untrusted=False) if trust else project


def built(project: Project) -> Project:
    """Build a bot if it needs that. The result serves any process here while this one lasts."""
    if not project.untrusted:
        build(project)
        return project
    if isinstance(project, _Prepared):
        return project
    folder = Path(project.entry.root) if project.entry and project.folder else project.folder
    state = project, folder and stamps(folder / name for name in list_files(folder))
    if project.name in _latest and _latest[project.name][0] == state:
        return _latest[project.name][1]
    with _or_refused(project):
        from sixgun.sandbox.prepared import prepare_local

        scratch = Path(tempfile.mkdtemp(dir=_scratch().name))
        prepared = prepare_local(project, scratch, _environment(), SandboxLimits())
    result = _Prepared(**vars(project), prepared=prepared)
    if folder:
        _latest[project.name] = state, result
    return result


def start_bot(
    project: Project,
    game: AnyGame,
    *,
    concurrency: int = 1,
    local: bool = False,
    interactive: bool = False,
) -> BotProcess:
    """Start a bot that `built` returned. The keywords are those of BotProcess."""
    if not project.untrusted:
        return BotProcess(
            project, game, concurrency=concurrency, local=local, interactive=interactive
        )
    project = built(project)
    assert isinstance(project, _Prepared) and project.prepared
    with _or_refused(project):
        from sixgun.sandbox.bot import LocallySandboxedBot

        where = project.prepared, project.name, game, _environment(), SandboxLimits()
        bot = LocallySandboxedBot(*where, local=local, concurrency=concurrency)
    bot.source = project
    return bot


@contextmanager
def _or_refused(project: Project) -> Iterator[None]:
    try:
        find_bubblewrap()
        yield
    except BuildKilled as error:
        raise BadBot(f"{project.name}: {error}") from None
    except SandboxUnavailable as error:
        raise SandboxUnavailable(
            f"{project.name} is someone else's code, and {error}. "
            "To run it with all your rights instead, add --trust"
        ) from None


@cache
def _environment() -> "Environment":
    from sixgun.sandbox.environment import find_environment

    return find_environment(callers_packages=True)


@cache
def _scratch() -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(prefix="sixgun-built-")
