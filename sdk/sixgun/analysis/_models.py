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


def check_game(game: AnyGame) -> None:
    """Raise BadSetup unless the game has a model. No weights are loaded."""
    _module_of(game)


@cache
def model_of(game: AnyGame) -> Model:
    model: Model = import_module(_module_of(game)).load(game)
    if model.rules_version != game.rules_version:
        raise BadSetup(f"there is no analysis of {game.name} under rules {game.rules_version}")
    return model


def _module_of(game: AnyGame) -> str:
    if game.name != game.base_name:
        raise BadSetup(
            f"champion, --adjust and review know only the standard cards of {game.base_name}, "
            f"not those of its variant {game.name}"
        )
    package = import_module(type(game).__module__).__package__
    if not package or find_spec(f"{package}.model") is None:
        raise BadSetup(
            f"the game {game.name} has no `model` module, for champion, --adjust and review"
        )
    return f"{package}.model"


def prepare(game: AnyGame) -> None:
    """Load a game's weights or tables now, such as in a bot's `setup`, and not on first use."""
    model_of(game)


def model_files(game: AnyGame) -> list[Path]:
    """The files that hold a game's weights or tables, for a bot's `files`."""
    spec = find_spec(_module_of(game))
    folders = spec.submodule_search_locations if spec else None
    return sorted(file for folder in folders or () for file in Path(folder).glob("*.npz"))


def strategy(turn: AnyTurn) -> dict[int, float]:
    """The moves that `champion` would play, each with its probability. It reads only the view."""
    model = model_of(turn.match.game)
    if len(turn.moves) == 1:
        return {turn.moves[0]: 1.0}
    return safe_policy(model, turn.view, turn.moves)


def luck(log: MatchLog) -> list[float]:
    """For each seat, how much of its win share came from the deals, draws and rolls.

    Its mean is 0 for any bots, so a win share less its luck has the same mean and far less noise.
    """
    return model_of(log.game).luck(log, list(log.moments()))


def chances_of(game: AnyGame, states: Sequence[State[Any]]) -> list[list[float]]:
    """For each state of a finished match, each seat's chance of winning from there."""
    return model_of(game).chances_at(states)
