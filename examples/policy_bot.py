"""Serves the linear policy that train_policy.py saves beside this file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from sixgun.games import outlaws
from sixgun.lab.encoding import action_mask, encode


class Policy(outlaws.Bot):
    # The weights count towards the version, so a retrained model gets a rating of its own.
    files = ("policy.npy",)
    weights: ClassVar[NDArray[Any]]

    @classmethod
    def setup(cls) -> None:
        path = Path(__file__).with_name(cls.files[0])
        if not path.exists():
            raise FileNotFoundError(f"there is no {path}: run train_policy.py first")
        cls.weights = np.load(path)

    @classmethod
    def act_batch(cls, turns: Sequence[outlaws.Turn]) -> list[outlaws.Action]:
        observations = np.stack([encode(turn) for turn in turns])
        masks = np.stack([action_mask(turn) for turn in turns])
        scores = np.where(masks, observations @ cls.weights.T, -np.inf)
        return [turn.action(int(row.argmax())) for turn, row in zip(turns, scores, strict=True)]
