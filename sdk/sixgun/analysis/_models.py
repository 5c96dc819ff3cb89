"""Each game's model, and the questions that it answers directly."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from sixgun.analysis._files import FOLDER
from sixgun.analysis._gunslingers.model import GunslingersModel
from sixgun.analysis._model import Model
from sixgun.analysis._outlaws.model import OutlawsModel
from sixgun.analysis._quickdraw.model import QuickdrawModel
from sixgun.errors import BadSetup
from sixgun.games import AnyGame, AnyTurn, State
from sixgun.match import MatchLog

_MODELS: dict[tuple[str, int], Callable[[], Model]] = {
    ("gunslingers", 1): GunslingersModel,
    ("outlaws", 1): OutlawsModel,
    ("quickdraw", 1): QuickdrawModel,
}
"""By game and version of its rules."""


@cache
def model_of(game: AnyGame) -> Model:
    if (model := _MODELS.get((game.name, game.rules_version))) is None:
        raise BadSetup(f"there is no analysis of {game.name} under rules {game.rules_version}")
    return model()


def prepare(game: AnyGame) -> None:
    """Load a game's weights or tables now, such as in a bot's `setup`, and not on first use."""
    model_of(game)


def model_files(game: AnyGame) -> list[Path]:
    """The files that hold a game's weights or tables, for a bot's `files`."""
    return sorted(FOLDER.glob(f"{game.name}*.npz"))


def strategy(turn: AnyTurn) -> dict[int, float]:
    """The moves that `champion` would play, each with its probability. It reads only the view."""
    if len(turn.moves) == 1:
        return {turn.moves[0]: 1.0}
    return model_of(turn.match.game).policy(turn.view, turn.moves)


def luck(log: MatchLog) -> list[float]:
    """For each seat, how much of its win share came from the deals, draws and rolls.

    Its mean is 0 for any bots, so a win share less its luck has the same mean and far less noise.
    """
    return model_of(log.game).luck(log, list(log.moments()))


def chances_of(game: AnyGame, states: Sequence[State[Any]]) -> list[list[float]]:
    """For each state of a finished match, each seat's chance of winning from there."""
    return model_of(game).chances_at(states)
