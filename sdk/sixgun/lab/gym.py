"""One seat against any bots, as a Gymnasium environment. docs/training.md describes it."""

import operator
import os
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, SupportsIndex

from sixgun import games
from sixgun.errors import (
    BadSetup,
    IllegalAction,
    MalformedAction,
    MissingExtra,
    SixgunError,
)
from sixgun.games import AnyBot, AnyGame
from sixgun.lab._learning.episodes import final_info, observation_size, reward, turn_based
from sixgun.lab._learning.learner_match import LearnerMatch, Record
from sixgun.lab._local.bots import find_bot, name_of
from sixgun.lab._local.play import chosen_options
from sixgun.lab._local.seats import RESIGNED
from sixgun.opponents import default_opponent

try:
    import gymnasium
    import numpy as np
    from gymnasium import spaces
    from numpy.typing import NDArray
except ImportError as error:
    raise MissingExtra("sixgun.lab.gym", "rl") from error

from sixgun.lab._learning.observations import observation
from sixgun.lab.encoding import mask_of

__all__ = ["Env", "env"]

_MOST_DEALS = 100
"""How many matches in a row may end before the learner's first turn."""


def env(
    game: str | AnyGame,
    opponents: Sequence[str | type[AnyBot]] | None = None,
    *,
    options: Mapping[str, object] | None = None,
    render_mode: str | None = None,
    trust: bool = False,
) -> "Env":
    """Return an environment whose episode is one match against these bots, a seat for each.

    The default is `heuristic`, or `random` in a game that it does not play.
    With `trust`, a downloaded submission runs with no sandbox.
    """
    return Env(game, opponents, options=options, render_mode=render_mode, trust=trust)


class Env(gymnasium.Env[NDArray[np.float32], SupportsIndex]):
    """The learner's seat is drawn anew for each episode.

    A copy, pickle or fork goes on from the same position, with opponents of its own.
    """

    metadata = {"render_modes": ["ansi"], "render_fps": 1}  # noqa: RUF012

    def __init__(
        self,
        game: str | AnyGame,
        opponents: Sequence[str | type[AnyBot]] | None = None,
        *,
        options: Mapping[str, object] | None = None,
        render_mode: str | None = None,
        trust: bool = False,
    ) -> None:
        if isinstance(opponents, str | type):
            raise BadSetup(f"opponents is a list of bots, such as [{name_of(opponents)!r}]")
        if render_mode not in (None, "ansi"):
            raise BadSetup(f"render_mode is 'ansi' or None, not {render_mode!r}")
        if opponents is None:
            rules = games.get(game) if isinstance(game, str) else game
            # `search` is too slow to train against unless it is asked for.
            name = "heuristic" if default_opponent(rules) == "heuristic" else "random"
            opponents = [name] * (rules.seats[0] - 1)
        self.game, _ = turn_based(game, len(opponents) + 1, options)
        self.game.require("Gymnasium", "layout", "encode")
        self.render_mode = render_mode
        self.observation_space = spaces.Box(0, 1, (observation_size(self.game),), np.float32)
        self.action_space = spaces.Discrete(self.game.action_count)
        self._options = chosen_options(self.game, options)
        self._opponents = [find_bot(bot, self.game, trust=trust) for bot in opponents]
        self._record: Record | None = None
        self._live: LearnerMatch | None = None
        """None in a copy, until it is needed."""
        self._pid = os.getpid()
        self._drawn_generator: object = None
        """`np_random`, if it came from no seed."""

    def __getstate__(self) -> dict[str, Any]:
        record = self._record and replace(self._record, moves=copy(self._record.moves))
        return vars(self) | {"_record": record, "_live": None}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        """Resign any match in play, and deal one in which the learner gets a turn.

        `options` is ignored: give the game's to `env`.
        """
        self.close()
        super().reset(seed=seed)
        if self._np_random is None:
            self._drawn_generator = self.np_random
        for _ in range(_MOST_DEALS):
            deal = int(self.np_random.integers(1 << 62))
            seat, *others = self.np_random.permutation(len(self._opponents) + 1).tolist()
            record = Record(deal, seat, dict(zip(others, self._opponents, strict=True)))
            # Deals recur only from a seed on, so an opponent that starts afresh then forgets all.
            live = LearnerMatch(self.game, self._options, record, may_recur=seed is not None)
            if live.referee.result is None:
                self._record, self._live = record, live
                return self._observation(), {"seat": seat, "action_mask": self._mask()}
        raise SixgunError(f"{_MOST_DEALS} matches in a row ended before the learner's first turn")

    def step(
        self, action: SupportsIndex
    ) -> tuple[NDArray[np.float32], float, bool, bool, dict[str, Any]]:
        """Play an action's id. An illegal one plays the default move, and `info` says so."""
        record, live = self._match()
        referee, seat = live.referee, record.seat
        if referee.result is not None:
            raise IllegalAction("the match is over: call reset() for another")
        try:
            move = operator.index(action)
        except TypeError:
            raise MalformedAction(f"step takes an action's id, not {action!r}") from None
        illegal = move not in referee.state.legal(seat)
        self._record = self._live = None  # An interrupted match cannot go on.
        live.play(referee.state.default(seat) if illegal else move)
        self._record, self._live = record, live
        info: dict[str, Any] = {"seat": seat, "illegal": illegal, "action_mask": self._mask()}
        if referee.result is None:
            return self._observation(), 0.0, False, False, info
        ranks, own = [each.rank for each in referee.result.seats], referee.result.seats[seat]
        info |= final_info(own.rank, ranks, own.score)
        return self._observation(), reward(own.rank, ranks), True, False, info

    def action_masks(self) -> NDArray[np.bool_]:
        """Return True at the id of each legal action, as sb3-contrib asks.

        `info["action_mask"]` holds the same as `int8`, which `action_space.sample` takes.
        """
        return self._mask().view(np.bool_)

    def view(self) -> Any:
        """Return the message that the observation encodes, as a bot gets it in `turn.view`."""
        record, live = self._match()
        return live.referee.state.view(record.seat)

    def render(self) -> Any:
        """Describe the table as the learner sees it, if `render_mode` is "ansi"."""
        return self.game.describe_view(self.view()) if self.render_mode else None

    def close(self) -> None:
        """Resign any match in play, so that the opponents see it end."""
        self._notice_new_process()
        live, self._live, self._record = self._live, None, None
        if live is not None and live.referee.result is None:
            live.play(RESIGNED)

    def _notice_new_process(self) -> None:
        if self._pid != os.getpid():
            self._pid = os.getpid()
            if self._live is not None:
                self._live.abandon()
                self._live = None
            if self._np_random is self._drawn_generator:
                self._np_random = None  # Or every worker would deal the same matches.

    def _match(self) -> tuple[Record, LearnerMatch]:
        self._notice_new_process()
        if self._record is None:
            raise SixgunError("no match is dealt yet: call reset() first")
        if self._live is None:
            self._live = LearnerMatch(self.game, self._options, self._record, may_recur=True)
        return self._record, self._live

    def _mask(self) -> NDArray[np.int8]:
        record, live = self._match()
        over = live.referee.result is not None
        return mask_of(self.game, () if over else live.referee.state.legal(record.seat))

    def _observation(self) -> NDArray[np.float32]:
        record, live = self._match()
        return observation(self.game, live.referee.state, record.seat)
