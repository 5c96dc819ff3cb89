"""Turns as arrays. The PettingZoo environment uses the same code, so a model sees no difference."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, TypedDict

from google.protobuf.message import Message

from sixgun import games
from sixgun.errors import MissingExtra
from sixgun.games import AnyGame, AnyTurn

try:
    import numpy as np
    from numpy.typing import NDArray
except ImportError as error:
    raise MissingExtra("sixgun.lab.encoding", "rl") from error

__all__ = [
    "Observation",
    "action_id",
    "action_mask",
    "encode",
    "encode_view",
    "layout",
    "mask_of",
    "observe",
]


class Observation(TypedDict):
    observation: NDArray[np.float32]
    action_mask: NDArray[np.int8]


def observe(turn: AnyTurn) -> Observation:
    """What the environment's `observe` gives for the same position."""
    return {"observation": encode(turn), "action_mask": action_mask(turn)}


def encode(turn: AnyTurn) -> NDArray[np.float32]:
    """The turn's view as numbers from 0 to 1, in the order of `layout`."""
    return encode_view(turn.match.game, turn.view)


def action_mask(turn: AnyTurn) -> NDArray[np.int8]:
    """1 at the id of each legal action, and 0 at the game's other ids."""
    return mask_of(turn.match.game, turn.moves)


def action_id(turn: AnyTurn, action: Message) -> int:
    """The inverse of `turn.action(id)`."""
    return turn.match.game.action_id(action)


def encode_view(game: str | AnyGame, view: Any) -> NDArray[np.float32]:
    """`encode` for a seat's view that comes without a turn, as in an exported row."""
    return np.array(_rules(game).encode(view), dtype=np.float32)


def mask_of(game: str | AnyGame, ids: Sequence[int]) -> NDArray[np.int8]:
    """`action_mask` for ids that come without a turn."""
    mask = np.zeros(_rules(game).action_count, dtype=np.int8)
    mask[list(ids)] = 1
    return mask


def layout(game: str | AnyGame) -> dict[str, slice]:
    """Where each named feature lies in an encoded view."""
    features = _rules(game).layout()
    ends = accumulate(feature.size for feature in features)
    return {
        feature.name: slice(end - feature.size, end)
        for feature, end in zip(features, ends, strict=True)
    }


def _rules(game: str | AnyGame) -> AnyGame:
    return games.get(game) if isinstance(game, str) else game
