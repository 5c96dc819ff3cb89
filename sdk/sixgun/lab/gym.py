"""One seat against any bots, as a Gymnasium environment. docs/training.md describes it."""

import operator
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any, SupportsIndex

from sixgun.engine import Referee
from sixgun.errors import BadSetup, IllegalAction, MalformedAction, MissingExtra, SixgunError
from sixgun.games import AnyBot, AnyGame
from sixgun.lab._learning.episodes import final_info, observation_size, reward, turn_based
from sixgun.lab._local.bots import Limits, find_bot, lined_up, name_of
from sixgun.lab._local.play import chosen_options, derive, new_header, print_fault, print_warnings
from sixgun.lab._local.processes import SHARED_POOL
from sixgun.lab._local.seats import FAILED, RESIGNED, Seat

try:
    import gymnasium
    import numpy as np
    from gymnasium import spaces
    from numpy.typing import NDArray
except ImportError as error:
    raise MissingExtra("sixgun.lab.gym", "rl") from error

from sixgun.lab._learning.observations import observations
from sixgun.lab.encoding import mask_of

__all__ = ["Env", "env"]

_MOST_DEALS = 100
"""How many matches in a row may end before the learner's first turn."""


def env(
    game: str | AnyGame,
    opponents: Sequence[str | type[AnyBot]] = ("heuristic",),
    *,
    options: Mapping[str, object] | None = None,
    render_mode: str | None = None,
) -> "Env":
    """Return an environment whose episode is one match against these bots, a seat for each."""
    return Env(game, opponents, options=options, render_mode=render_mode)


class Env(gymnasium.Env[NDArray[np.float32], SupportsIndex]):
    """The learner's seat is drawn anew for each episode."""

    metadata = {"render_modes": ["ansi"], "render_fps": 1}  # noqa: RUF012

    def __init__(
        self,
        game: str | AnyGame,
        opponents: Sequence[str | type[AnyBot]] = ("heuristic",),
        *,
        options: Mapping[str, object] | None = None,
        render_mode: str | None = None,
    ) -> None:
        if isinstance(opponents, str | type):
            raise BadSetup(f"opponents is a list of bots, such as [{name_of(opponents)!r}]")
        if render_mode not in (None, "ansi"):
            raise BadSetup(f"render_mode is 'ansi' or None, not {render_mode!r}")
        self.game, _ = turn_based(game, len(opponents) + 1, options)
        self.render_mode = render_mode
        self.observation_space = spaces.Box(0, 1, (observation_size(self.game),), np.float32)
        self.action_space = spaces.Discrete(self.game.action_count)
        self._options = chosen_options(self.game, options)
        self._opponents = [find_bot(bot, self.game) for bot in opponents]
        self._dealt: Referee | None = None
        self._seat = 0
        self._others: dict[int, Seat] = {}
        self._processes = ExitStack()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        """Resign any match in play, and deal one in which the learner gets a turn.

        `options` is ignored: give the game's to `env`.
        """
        super().reset(seed=seed)
        self.close()
        for _ in range(_MOST_DEALS):
            if self._deal().result is None:
                return self._observation(), {"seat": self._seat}
        raise SixgunError(f"{_MOST_DEALS} matches in a row ended before the learner's first turn")

    def step(
        self, action: SupportsIndex
    ) -> tuple[NDArray[np.float32], float, bool, bool, dict[str, Any]]:
        """Play an action's id. An illegal one plays the default move, and `info` says so."""
        referee = self._referee()
        if referee.result is not None:
            raise IllegalAction("the match is over: call reset() for another")
        try:
            move = operator.index(action)
        except TypeError:
            raise MalformedAction(f"step takes an action's id, not {action!r}") from None
        illegal = move not in referee.state.legal(self._seat)
        referee.play(self._seat, referee.state.default(self._seat) if illegal else move, 0, 0)
        self._play_opponents(referee)
        info: dict[str, Any] = {"seat": self._seat, "illegal": illegal}
        if referee.result is None:
            return self._observation(), 0.0, False, False, info
        ranks, own = [seat.rank for seat in referee.result.seats], referee.result.seats[self._seat]
        info |= final_info(own.rank, ranks, own.score)
        return self._observation(), reward(own.rank, ranks), True, False, info

    def action_masks(self) -> NDArray[np.bool_]:
        """Return True at the id of each legal action."""
        referee = self._referee()
        moves = referee.state.legal(self._seat) if referee.result is None else ()
        return mask_of(self.game, moves).astype(np.bool_)

    def view(self) -> Any:
        """Return the message that the observation encodes, as a bot gets it in `turn.view`."""
        return self._referee().state.view(self._seat)

    def render(self) -> Any:
        """Describe the table as the learner sees it, if `render_mode` is "ansi"."""
        return self.game.describe_view(self.view()) if self.render_mode else None

    def close(self) -> None:
        """Resign any match in play, so that the opponents see it end."""
        referee, self._dealt = self._dealt, None
        if referee is not None and referee.result is None:
            referee.resign(self._seat)
            self._play_opponents(referee)

    def _referee(self) -> Referee:
        if self._dealt is None:
            raise SixgunError("no match is dealt yet: call reset() first")
        return self._dealt

    def _observation(self) -> NDArray[np.float32]:
        return observations(self.game, [self._referee().state], [self._seat]).ravel()

    def _deal(self) -> Referee:
        seed = int(self.np_random.integers(1 << 62))
        self._seat, *numbers = self.np_random.permutation(len(self._opponents) + 1).tolist()
        names = ["learner"] * (len(numbers) + 1)
        for number, bot in zip(numbers, self._opponents, strict=True):
            names[number] = name_of(bot)
        header = new_header(self.game, names, seed, self._options, None)
        lineup = self._processes.enter_context(
            lined_up(self._opponents, self.game, SHARED_POOL, Limits())
        )
        print_warnings(lineup.warnings)
        self._others = {
            number: lineup.seat(place, header, number, print_fault)
            for place, number in enumerate(numbers)
        }
        self._dealt = referee = Referee(header, derive("secret", seed), logged=False)
        self._play_opponents(referee, starting=True)
        return referee

    def _play_opponents(self, referee: Referee, starting: bool = False) -> None:
        """Play on until the learner is asked, or to the end, which frees the opponents."""
        with self._processes as held:
            self._dealt, dealt = None, self._dealt  # An interrupted match cannot go on.
            if starting:
                absent = [number for number, seat in self._others.items() if not seat.start()]
                referee.begin()
                for number in absent:
                    referee.resign(number)
            while referee.result is None and self._seat not in referee.turns:
                number, turn = next(iter(referee.turns.items()))
                move = self._others[number].ask(referee, turn, 0)
                if move == RESIGNED:
                    referee.resign(number)
                elif move == FAILED:
                    referee.time_out(number, 0, failed_after_us=0)
                else:
                    referee.play(number, move, 0, 0)
            self._dealt = dealt
            if referee.result is None:
                self._processes = held.pop_all()
                return
            for number, seat in self._others.items():
                if seat.wants_end:
                    seat.end(referee.result, referee.unseen(number))
