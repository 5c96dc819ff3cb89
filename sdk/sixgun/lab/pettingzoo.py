"""Each game as a PettingZoo AEC environment. docs/training.md describes it."""

import operator
import secrets
from collections.abc import Mapping
from random import Random
from typing import Any, SupportsIndex

from sixgun.errors import BadSetup, IllegalAction, MalformedAction, MissingExtra, SixgunError
from sixgun.games import PUBLIC, AnyGame, State
from sixgun.games.chance import KeyedChance
from sixgun.lab._learning.episodes import final_info, observation_size, reward, turn_based
from sixgun.lab._local.play import derive

try:
    import numpy as np
    from gymnasium import spaces
    from pettingzoo import AECEnv
except ImportError as error:
    raise MissingExtra("sixgun.lab.pettingzoo", "rl") from error

from sixgun.lab.encoding import Observation, encode_view, mask_of

__all__ = ["Env", "env"]


def env(
    game: str | AnyGame,
    seats: int = 2,
    *,
    options: Mapping[str, object] | None = None,
    render_mode: str | None = None,
) -> "Env":
    """An environment whose episode is one match, and whose agent `player_N` sits in seat N."""
    return Env(game, seats, options=options, render_mode=render_mode)


class Env(AECEnv):  # type: ignore[misc]
    """Seats that choose at once are asked in seat order, whatever they choose."""

    def __init__(
        self,
        game: str | AnyGame,
        seats: int = 2,
        *,
        options: Mapping[str, object] | None = None,
        render_mode: str | None = None,
    ) -> None:
        super().__init__()
        rules, self._options = turn_based(game, seats, options)
        rules.require("PettingZoo", "layout", "encode")
        self.game = rules
        if render_mode not in (None, "ansi"):
            raise BadSetup(f"render_mode is 'ansi' or None, not {render_mode!r}")
        self.render_mode = render_mode
        self.metadata = {
            "name": f"sixgun_{rules.name}_v{rules.rules_version}",
            "render_modes": ["ansi"],
            "is_parallelizable": False,
        }
        self.possible_agents = [f"player_{seat}" for seat in range(seats)]
        self.agents: list[str] = []
        size = observation_size(rules)
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Box(0, 1, (size,), np.float32),
                action_mask=spaces.Box(0, 1, (rules.action_count,), np.int8),
            )
            for agent in self.possible_agents
        }
        self.action_spaces: dict[str, spaces.Space[Any]] = {
            agent: spaces.Discrete(rules.action_count) for agent in self.possible_agents
        }
        self._seeds: Random | None = None
        """None until a seed is given, so that unseeded copies and forks deal different matches."""
        self._seed: int | None = None
        self._moves: list[tuple[int, int]] = []
        self._dealt: State[Any] | None = None

    def __getstate__(self) -> dict[str, Any]:
        """A game's state need not be picklable, so a copy plays the match again."""
        return vars(self) | {"_dealt": None, "_moves": self._moves[:]}

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Deal as `sixgun play --seed` does. A seed also fixes the deals of later, unseeded resets.

        `options` is ignored, as PettingZoo requires of unknown ones: give the game's to `env`.
        """
        if seed is not None:
            self._seeds = Random(derive("episodes", seed))
        else:
            seed = self._seeds.getrandbits(63) if self._seeds else secrets.randbits(63)
        self._seed, self._moves, self._dealt = seed, [], None
        self.agents = self.possible_agents[:]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self._select()

    def view(self, agent: str) -> Any:
        """The message that the agent's observation encodes, as a bot gets it in `turn.view`."""
        return self._table().view(self._seat(agent))

    def observe(self, agent: str) -> Observation:
        """Only the selected agent's mask has any 1s."""
        moves = self._table().legal(self._seat(agent)) if agent == self.agent_selection else ()
        return {
            "observation": encode_view(self.game, self.view(agent)),
            "action_mask": mask_of(self.game, moves),
        }

    def step(self, action: SupportsIndex | None) -> None:
        """Play an action's id for the selected agent. A bad one raises, and changes nothing."""
        table = self._table()
        if not self.agents:
            raise IllegalAction("the match is over: call reset() for another")
        agent = self.agent_selection
        if self.terminations[agent]:
            if action is not None:
                raise IllegalAction(f"the match is over, so {agent} steps with None")
            self._was_dead_step(None)
            return
        try:
            move = operator.index(action)  # type: ignore[arg-type]
        except TypeError:
            raise MalformedAction(f"{agent} must give an action's id, not {action!r}") from None
        seat = self._seat(agent)
        if move not in table.legal(seat):
            raise IllegalAction(
                f"{agent} may not play action {move} ({self.game.action(move)}) now: "
                "choose where its action_mask is 1"
            )
        table.play(seat, move)
        self._moves.append((seat, move))
        self._select()

    def render(self) -> str | None:
        """The table as a spectator sees it, if `render_mode` is "ansi"."""
        return self.game.describe_view(self._table().view(PUBLIC)) if self.render_mode else None

    def close(self) -> None:
        """There is nothing to release, but PettingZoo requires this beside `render`."""

    def last(self, observe: bool = True) -> Any:
        self._table()
        return super().last(observe)

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        # Without this, a loop that forgot to reset would play nothing and say nothing.
        self._table()
        return super().agent_iter(max_iter)

    def _table(self) -> State[Any]:
        if self._seed is None:
            raise SixgunError("no match is dealt yet: call reset() first")
        if self._dealt is None:
            seats = self.max_num_agents
            nonces = [derive("nonce", self._seed, seat) for seat in range(seats)]
            chance = KeyedChance(derive("secret", self._seed), nonces)
            self._dealt = self.game.start(self._options, seats, chance, None)
            for seat, move in self._moves:
                self._dealt.play(seat, move)
        return self._dealt

    def _seat(self, agent: str) -> int:
        if agent not in self.possible_agents:
            raise BadSetup(f"the agents are {', '.join(self.possible_agents)}, not {agent!r}")
        return self.possible_agents.index(agent)

    def _select(self) -> None:
        actors = self._table().actors
        self.agent_selection = self.possible_agents[actors[0] if actors else 0]
        if not actors:
            self._pay_out()

    def _pay_out(self) -> None:
        table = self._table()
        ranks = list(table.ranks())
        for agent, rank, score in zip(self.agents, ranks, table.scores(), strict=True):
            self.rewards[agent] = reward(rank, ranks)
            self.terminations[agent] = True
            self.infos[agent] = final_info(rank, ranks, score)
        self._accumulate_rewards()
