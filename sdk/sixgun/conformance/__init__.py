"""The checks that every game must pass. `sixgun game check` runs them, and prints their results."""

import traceback
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from sixgun.conformance import _luck, _play, _secrecy
from sixgun.conformance._matches import Failure, Setup, setups_of
from sixgun.games import AnyGame
from sixgun.games.game import Part

__all__: list[str] = []


class Outcome(NamedTuple):
    check: str
    problem: str = ""
    skipped: str = ""


class _Check(NamedTuple):
    name: str
    run: Callable[[Setup], None]
    needs: tuple[Part, ...] = ()
    is_basic: bool = False
    """Whether the later checks would hang or mislead if this one fails."""


_CHECKS = (
    _Check("each action has its own id and words", _play.actions, is_basic=True),
    _Check("every match ends", _play.ending, is_basic=True),
    _Check("all luck comes from the match's streams", _luck.repeats, is_basic=True),
    _Check("a copy is independent", _play.copying, is_basic=True),
    _Check("legal moves are accepted, and no others", _play.legality),
    _Check("no view leaks", _secrecy.views),
    _Check("no event leaks", _secrecy.events),
    _Check("everything has words", _play.text),
    _Check("a log verifies, in another process too", _luck.logs),
    _Check("a sample agrees with its view", _secrecy.samples, ("sample",)),
    _Check("an encoding fits its layout", _play.encoding, ("layout", "encode")),
)


def check_game(game: AnyGame, setups: Sequence[Setup] | None = None) -> Iterator[Outcome]:
    """Run each check on these setups, or on every seat count and a spread of options."""
    try:
        setups = setups or setups_of(game)
    except Exception as error:
        yield Outcome("its options can be read and written", _explained(error))
        return
    is_broken = False
    for check in _CHECKS:
        if is_broken:
            yield Outcome(check.name, skipped="fix the failure above first")
        elif check.needs and not any(map(game.has, check.needs)):
            yield Outcome(check.name, skipped=f"the game has no {' or '.join(check.needs)}")
        else:
            problem = _first_problem(check, setups)
            is_broken = check.is_basic and bool(problem)
            yield Outcome(check.name, problem)


def _first_problem(check: _Check, setups: Sequence[Setup]) -> str:
    for setup in setups:
        try:
            check.run(setup)
        except Exception as error:
            return f"With {setup}: {_explained(error)}"
    return ""


def _explained(error: Exception) -> str:
    if isinstance(error, Failure):
        return str(error)
    return (
        "the game raised an error.\n"
        + "".join(traceback.format_exception(error, limit=-3)).rstrip()
    )
