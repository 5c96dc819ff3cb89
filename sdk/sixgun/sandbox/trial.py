"""Moved to sixgun.lab._local.trial."""

import tempfile
from pathlib import Path
from typing import Any

from sixgun.lab._local import trial
from sixgun.runtime.archive import contents_of, pack
from sixgun.runtime.project import find_project
from sixgun.sandbox.prepared import prepare


def try_bot(game: Any, names: Any, seed: Any, clock: Any, env: Any, limits: Any, on: Any) -> Any:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as archive:
        pack(contents_of(find_project(names[0]), game), archive)
        archive.seek(0)
        prepared = prepare(archive, Path(folder), env, limits)
        return trial.try_bot(prepared, game, names, seed, clock, env, limits, on)


def validate(bot: Any, game: Any, assignment: Any) -> str | None:
    failure = trial.validate(bot, game, assignment)
    return None if failure is None else failure.message
