"""The settings that `arena`, `compare` and `league` share."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from sixgun import games
from sixgun.games import AnyGame
from sixgun.lab._local.bots import Limits
from sixgun.lab._local.play import check_positive, chosen_options, seed_or_new
from sixgun.v1.log_pb2 import TimeControl


@dataclass(frozen=True)
class Terms:
    game: AnyGame
    matches: int
    seed: int
    options: Mapping[str, str]
    clock: TimeControl | None
    limits: Limits
    logs: Path | None
    adjust: bool
    trust: bool
    repeat_deals: bool


def checked_terms(
    game: str | AnyGame,
    *,
    matches: int,
    seed: int | None = None,
    options: Mapping[str, object] | None = None,
    clock: TimeControl | None = None,
    hang_after: float | None = None,
    logs: str | os.PathLike[str] | None = None,
    adjust: bool = False,
    trust: bool = False,
    repeat_deals: bool = True,
) -> Terms:
    rules = games.get(game) if isinstance(game, str) else game
    check_positive({"matches": matches, "hang-after": hang_after})
    chosen = chosen_options(rules, options)
    if adjust:
        from sixgun.analysis import prepare

        prepare(rules)
    return Terms(
        game=rules,
        matches=matches,
        seed=seed_or_new(seed),
        options=chosen,
        clock=clock,
        limits=Limits(hang_after),
        logs=None if logs is None else Path(logs),
        adjust=adjust,
        trust=trust,
        repeat_deals=repeat_deals,
    )
