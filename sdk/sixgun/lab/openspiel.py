"""Any game as an OpenSpiel game, with explicit chance nodes. docs/training.md describes it."""

from collections.abc import Callable, Mapping
from functools import cache, cached_property
from random import Random
from typing import Any

from sixgun.errors import BadSetup, MissingExtra, SixgunError
from sixgun.games import EVERYTHING, AnyGame, AnyTurn
from sixgun.games.chance import RandomChance
from sixgun.lab._learning.episodes import observation_size, turn_based
from sixgun.lab._learning.game_tree import Node, Setup, World
from sixgun.lab._local.play import chosen_options

try:
    import numpy as np
    import pyspiel
except ImportError as error:
    raise MissingExtra("sixgun.lab.openspiel", "openspiel") from error

from sixgun.lab.encoding import encode_view, layout

__all__ = ["load", "state_of"]

_MOST_OUTCOMES = 4096
_LONGEST_GAME = 1_000_000
_LARGEST_SCORE = float(2**31)
"""A game states none of these three bounds, so they are far above any need."""
_PROBES = 200
_NO_OPTIONS = "default"


def load(
    game: str | AnyGame,
    seats: int = 2,
    options: Mapping[str, object] | None = None,
    returns: str = "win_share",
) -> Any:
    """Return a `pyspiel.Game` whose player N sits in seat N, and whose actions are the game's ids.

    Its returns are win shares less 1 / seats, or with `returns="score"` the game's scores.
    Seats that choose at once move in seat order, unseen by each other.
    """
    rules, _ = turn_based(game, seats, options)
    # OpenSpiel's own syntax for a game's parameters takes "=" and ",".
    words = ";".join(map(":".join, chosen_options(rules, options).items()))
    return _loaded(rules, seats, words or _NO_OPTIONS, returns)


def state_of(turn: AnyTurn, returns: str = "win_share") -> Any:
    """Return a `pyspiel.State` in which a bot has this turn, with secrets from `turn.sample`."""
    match = turn.match
    match.game.require("state_of", "sample")
    game = load(match.game, match.seats, match.game.option_words(match.options), returns)
    return _State(game, World.of_view(game.setup, match.seat, turn.view, turn.rng))


@cache
def _loaded(rules: AnyGame, seats: int, options: str, returns: str) -> "_Game":
    """OpenSpiel holds a Python game weakly, so each is kept for good."""
    if returns not in ("win_share", "score"):
        raise BadSetup(f"returns is 'win_share' or 'score', not {returns!r}")
    pairs = [] if options == _NO_OPTIONS else [pair.split(":", 1) for pair in options.split(";")]
    _, settled = turn_based(rules, seats, dict(pairs))
    _register(rules)
    parameters = {"players": seats, "options": options, "returns": returns}
    return _Game(Setup(rules, settled, seats), parameters)


@cache
def _register(rules: AnyGame) -> None:
    """Let OpenSpiel load the game by its name, as it does to read a stored state."""
    game_type = _game_type(rules, pyspiel.GameType.Utility.ZERO_SUM)

    # OpenSpiel lets go of this after Python has ended, which only a class survives.
    class Loader:
        def __new__(cls, given: Mapping[str, Any]) -> Any:
            values = {**game_type.parameter_specification, **given}
            return _loaded(rules, values["players"], values["options"], values["returns"])

    pyspiel.register_game(game_type, Loader)


def _game_type(rules: AnyGame, utility: Any) -> Any:
    kinds, has_tensors = pyspiel.GameType, rules.has("layout", "encode")
    return kinds(
        short_name=f"sixgun_{rules.name}",
        long_name=rules.title,
        dynamics=kinds.Dynamics.SEQUENTIAL,
        chance_mode=kinds.ChanceMode.EXPLICIT_STOCHASTIC,
        information=kinds.Information.IMPERFECT_INFORMATION,
        utility=utility,
        reward_model=kinds.RewardModel.TERMINAL,
        max_num_players=rules.seats[-1],
        min_num_players=rules.seats[0],
        provides_information_state_string=True,
        provides_information_state_tensor=has_tensors,
        provides_observation_string=True,
        provides_observation_tensor=has_tensors,
        parameter_specification={
            "players": rules.seats[0],
            "options": _NO_OPTIONS,
            "returns": "win_share",
        },
    )


def _constant_score(setup: Setup) -> int | None:
    """Return the sum of the seats' scores if random matches all end with the same one."""
    rng, sums = Random(0), set()
    for _ in range(_PROBES):
        state = setup.game.start(setup.options, setup.seats, RandomChance(rng), None)
        state.rollout(rng)
        sums.add(sum(state.scores()))
        if len(sums) > 1:
            return None
    return sums.pop()


class _Game(pyspiel.Game):  # type: ignore[misc]
    def __init__(self, setup: Setup, parameters: dict[str, Any]) -> None:
        self.setup = setup
        self.by_score = parameters["returns"] == "score"
        self.total = _constant_score(setup) if self.by_score else 0
        self._parameters = parameters
        kinds, par = pyspiel.GameType.Utility, 1 / setup.seats
        utility = {None: kinds.GENERAL_SUM, 0: kinds.ZERO_SUM}.get(self.total, kinds.CONSTANT_SUM)
        info = pyspiel.GameInfo(
            num_distinct_actions=setup.game.action_count,
            max_chance_outcomes=_MOST_OUTCOMES,
            num_players=setup.seats,
            min_utility=-_LARGEST_SCORE if self.by_score else -par,
            max_utility=_LARGEST_SCORE if self.by_score else 1 - par,
            utility_sum=self.total,
            max_game_length=_LONGEST_GAME,
        )
        super().__init__(_game_type(setup.game, utility), info, parameters)

    def __reduce__(self) -> tuple[Any, ...]:
        return _loaded, (self.setup.game, *self._parameters.values())

    @cached_property
    def _root(self) -> Node:
        return self.setup.root()

    def new_initial_state(self) -> "_State":
        return _State(self, self._root)

    def make_py_observer(self, kind: Any = None, params: Any = None) -> "_Observer":
        private = pyspiel.PrivateInfoType.SINGLE_PLAYER
        if params or (kind and not (kind.public_info and kind.private_info == private)):
            raise BadSetup("a Sixgun game is observed as one seat sees it, with no parameters")
        return _Observer(self.setup.game, bool(kind and kind.perfect_recall))


class _State(pyspiel.State):  # type: ignore[misc]
    """OpenSpiel clones it by a deep copy of `node`, which costs nothing."""

    def __init__(self, game: _Game, node: Node) -> None:
        super().__init__(game)
        self.node = node

    def current_player(self) -> int:
        if (seat := self.node.seat) is not None:
            return seat
        return int(pyspiel.PlayerId.CHANCE if self.node.bounds else pyspiel.PlayerId.TERMINAL)

    def is_terminal(self) -> bool:
        return self.node.seat is None and not self.node.bounds

    def chance_outcomes(self) -> list[tuple[int, float]]:
        bound = self.node.bounds[0]
        if bound > _MOST_OUTCOMES:
            raise BadSetup(f"a chance node has at most {_MOST_OUTCOMES} outcomes, not {bound}")
        return [(outcome, 1 / bound) for outcome in range(bound)]

    def returns(self) -> list[float]:
        game, state = self.get_game(), self.node.state
        if state is None or not self.is_terminal():
            return [0.0] * self.node.setup.seats
        if not game.by_score:
            ranks = list(state.ranks())
            return [(rank == 1) / ranks.count(1) - 1 / len(ranks) for rank in ranks]
        if game.total not in (None, sum(state.scores())):
            raise SixgunError(
                "these scores nearly always have one sum, but not here: use win_share"
            )
        return [float(score) for score in state.scores()]

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "_State":
        """Draw the secrets afresh. Early in a small game the result has a whole history."""
        game, node = self.get_game(), self.node.resampled(player, Random(sampler()))
        if isinstance(node, World):
            return _State(game, node)
        state: _State = game.new_initial_state()
        for step in (*node.steps, *([node.unfinished] if node.bounds else [])):
            for action in step.draws if step.seat is None else (step.move, *step.draws):
                state.apply_action(action)
        return state

    def _legal_actions(self, player: int) -> list[int]:
        assert self.node.state is not None
        return sorted(self.node.state.legal(player))

    def _apply_action(self, action: int) -> None:
        self.node = self.node.after(action)

    def _action_to_string(self, player: int, action: int) -> str:
        rules = self.node.setup.game
        if player == pyspiel.PlayerId.CHANCE:
            return f"draw {action}"
        return rules.describe_action(rules.action(action))

    def __str__(self) -> str:
        node = self.node
        table = (
            "" if node.state is None else node.setup.game.describe_view(node.state.view(EVERYTHING))
        )
        return f"{table}\nhistory: {self.history_str()}".lstrip()


class _Observer:
    """Both tensors are the encoded view, since no fixed size could hold every history."""

    def __init__(self, rules: AnyGame, perfect_recall: bool) -> None:
        self._rules = rules
        self._perfect_recall = perfect_recall
        self.tensor: Any = None
        self.dict: dict[str, Any] = {}
        if rules.has("layout", "encode"):
            self.tensor = np.zeros(observation_size(rules), np.float32)
            self.dict = {name: self.tensor[part] for name, part in layout(rules).items()}

    def set_from(self, state: _State, player: int) -> None:
        if self.tensor is not None:
            dealt = state.node.state
            self.tensor[:] = 0 if dealt is None else encode_view(self._rules, dealt.view(player))

    def string_from(self, state: _State, player: int) -> str:
        if self._perfect_recall:
            return "\n".join(state.node.knowledge(player))
        dealt = state.node.state
        return "" if dealt is None else self._rules.describe_view(dealt.view(player))
