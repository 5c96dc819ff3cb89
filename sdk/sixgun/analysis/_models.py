"""Each game's model, and the questions that it answers directly."""

from collections.abc import Sequence
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from sixgun.analysis._model import Model
from sixgun.analysis._sure_losses import safe_policy
from sixgun.errors import BadSetup
from sixgun.games import AnyGame, AnyTurn, State
from sixgun.match import MatchLog


@cache
def model_of(game: AnyGame) -> Model:
    """Load the model in a game's folder. Raises BadSetup if it has none for these rules."""
    name = f"{import_module(type(game).__module__).__package__}.model"
    if name == ".model" or find_spec(name) is None:
        raise BadSetup(f"{game.name} has no model, which champion, --adjust and review need")
    model: Model = import_module(name).load(game)
    return model


def prepare(game: AnyGame) -> None:
    """Load a game's weights or tables now, such as in a bot's `setup`, and not on first use."""
    model_of(game)


def model_files(game: AnyGame) -> list[Path]:
    """The files that hold a game's weights or tables, for a bot's `files`."""
    return sorted(
        Path(import_module(type(game).__module__).__file__ or "").parent.glob("model/*.npz")
    )


def strategy(turn: AnyTurn) -> dict[int, float]:
    """The moves that `champion` would play, each with its probability. It reads only the view."""
    if len(turn.moves) == 1:
        return {turn.moves[0]: 1.0}
    return safe_policy(model_of(turn.match.game), turn.view, turn.moves)


def luck(log: MatchLog) -> list[float]:
    """For each seat, how much of its win share came from the deals, draws and rolls.

    Its mean is 0 for any bots, so a win share less its luck has the same mean and far less noise.
    """
    return model_of(log.game).luck(log, list(log.moments()))


def chances_of(game: AnyGame, states: Sequence[State[Any]]) -> list[list[float]]:
    """For each state of a finished match, each seat's chance of winning from there."""
    return model_of(game).chances_at(states)
