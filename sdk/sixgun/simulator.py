"""A game's rules over JSON lines, for bots in other languages. docs/search.md lists the requests.

`python -m sixgun.simulator GAME` answers each line of standard input with a line. It is a bot's
child, and knows only what the bot sends it.
"""

import json
import math
import sys
import time
from collections.abc import Callable
from inspect import signature
from random import Random
from typing import Any

from sixgun import games
from sixgun.engine import from_json, to_json, unwrap, wrap
from sixgun.errors import SixgunError
from sixgun.games import EVERYTHING, PUBLIC, AnyGame, State
from sixgun.support.json_form import Json
from sixgun.v1.game_pb2 import GameAction, GameView

__all__: list[str] = []

MOST_WORLDS = 100_000
"""How many worlds are kept at once, and how many one `rollouts` request may draw."""

_VIEWERS = {"public": PUBLIC, "everything": EVERYTHING}
_REQUESTS = (
    "rollouts",
    "sample",
    "copy",
    "play",
    "rollout",
    "legal",
    "view",
    "free",
    "actions",
)


class Simulator:
    """Each request is the method of its name, and its fields are that method's arguments."""

    def __init__(self, game: AnyGame) -> None:
        self._game = game
        self._worlds: dict[int, State[Any]] = {}
        self._next_world = 0
        self._methods: dict[str, Callable[..., Json]] = {n: getattr(self, n) for n in _REQUESTS}

    def answer_line(self, line: bytes) -> Json | list[Json]:
        try:
            asked = json.loads(line)
        except (ValueError, RecursionError) as error:
            return _error(f"the line is not JSON: {error}")
        return list(map(self.answer, asked)) if isinstance(asked, list) else self.answer(asked)

    def answer(self, request: object) -> Json:
        match list(request.items()) if isinstance(request, dict) else None:
            case [(kind, dict() as fields)] if kind in self._methods:
                method = self._methods[kind]
            case _:
                kinds = ", ".join(_REQUESTS)
                return _error(f'a request is {{"KIND": {{...}}}}, where KIND is one of {kinds}')
        try:
            return {kind: method(**fields)}
        except (SixgunError, ValueError) as error:
            return _error(f"{kind}: {error}")
        except Exception as error:
            try:
                signature(method).bind(**fields)
            except TypeError as wrong:
                known = ", ".join(signature(method).parameters) or "no fields"
                return _error(f"{kind}: {wrong}; it takes {known}")
            return _error(f"{kind}: the rules failed on it: {type(error).__name__}: {error}")

    def rollouts(
        self,
        view: object,
        worlds: object = 100,
        seed: object = None,
        action_ids: object = None,
        max_ms: object = None,
    ) -> Json:
        """Try each move in the same sampled worlds, and play at random to the end."""
        count, rng = _number("worlds", worlds, 1, MOST_WORLDS), _rng(seed)
        allowed_s = math.inf if max_ms is None else _number("max_ms", max_ms) / 1000
        stop_at = time.monotonic() + allowed_s
        seen = self._parsed(view)
        world = self._sampled(seen, rng)
        seat = _seat_of(seen, world)
        moves = (
            list(world.legal(seat)) if action_ids is None else _numbers("action_ids", action_ids)
        )
        wins, drawn = [0.0] * len(moves), 0
        while True:
            for place, move in enumerate(moves):
                future = world.copy()
                future.play(seat, move)
                future.rollout(rng)
                ranks = future.ranks()
                if ranks[seat] == 1:
                    wins[place] += 1 / ranks.count(1)
            drawn += 1
            if drawn == count or time.monotonic() >= stop_at:
                break
            world = self._game.sample(seen, rng)
        reply: Json = {"action_ids": moves, "win_shares": [each / drawn for each in wins]}
        return reply if max_ms is None else reply | {"worlds": drawn}

    def sample(self, view: object, seed: object = None, into: object = None) -> Json:
        return self._keep(self._sampled(self._parsed(view), _rng(seed)), into)

    def copy(self, world: object, into: object = None) -> Json:
        return self._keep(self._world(world).copy(), into)

    def play(self, world: object, action_id: object, seat: object = None) -> Json:
        state = self._world(world)
        state.play(_mover(state, seat), _number("action_id", action_id))
        return _standing(state)

    def rollout(self, world: object, seed: object = None, limit: object = None) -> Json:
        state = self._world(world)
        state.rollout(_rng(seed), -1 if limit is None else _number("limit", limit))
        return _standing(state)

    def legal(self, world: object, seat: object = None) -> Json:
        state = self._world(world)
        mover = _mover(state, seat)
        moves = list(state.legal(mover))
        reply: Json = {"seat": mover, "action_ids": moves}
        return reply | {"default_id": state.default(mover)} if moves else reply

    def view(self, world: object, seat: object = "everything") -> Json:
        state = self._world(world)
        if isinstance(seat, str) and seat not in _VIEWERS:
            raise ValueError('seat is a number, "public" or "everything"')
        viewer = _VIEWERS[seat] if isinstance(seat, str) else _mover(state, seat)
        return to_json(self._game, wrap(GameView, self._game, state.view(viewer)))

    def free(self, world: object = None) -> Json:
        """Forget one world, or all of them."""
        if world is None:
            self._worlds.clear()
        else:
            self._world(world)
            del self._worlds[_number("world", world)]
        return {}

    def actions(self) -> Json:
        """List every action in order of id."""
        game = self._game
        wrapped = (wrap(GameAction, game, action) for action in game.all_actions())
        return {"actions": [to_json(game, action) for action in wrapped]}

    def _parsed(self, view: object) -> Any:
        self._game.require("the simulator", "sample")
        return unwrap(self._game, from_json(GameView, self._game, view))

    def _sampled(self, view: Any, rng: Random) -> State[Any]:
        try:
            return self._game.sample(view, rng)
        except SixgunError:
            raise
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise ValueError(f"no world has this view ({cause}): send a turn's view") from None

    def _world(self, world: object) -> State[Any]:
        found = self._worlds.get(_number("world", world))
        if found is None:
            raise ValueError(f"there is no world {world}")
        return found

    def _keep(self, state: State[Any], into: object) -> Json:
        while into is None:
            self._next_world += 1
            into = None if self._next_world in self._worlds else self._next_world
        number = _number("into", into)
        if len(self._worlds) >= MOST_WORLDS and number not in self._worlds:
            raise ValueError(f"the limit is {MOST_WORLDS:,} worlds at once: free some")
        self._worlds[number] = state
        return {"world": number, **_standing(state)}


def _standing(state: State[Any]) -> Json:
    scores, ranks = list(state.scores()), list(state.ranks())
    return {"actors": list(state.actors), "scores": scores, "ranks": ranks}


def _seat_of(view: Any, world: State[Any]) -> int:
    """Return the actor whose view this is."""
    seats = [seat for seat in world.actors if world.view(seat) == view]
    if not seats and getattr(view, "seat", None) in world.actors:
        seats = [view.seat]
    if not seats:
        raise ValueError("the seat with this view has no move to make")
    return seats[0]


def _mover(state: State[Any], seat: object) -> int:
    if seat is not None:
        return _number("seat", seat, 0, len(state.scores()) - 1)
    if not state.actors:
        raise ValueError("the game is over in that world")
    return state.actors[0]


def _rng(seed: object) -> Random:
    return Random(None if seed is None else _number("seed", seed, -(2**63), 2**64 - 1))


def _number(field: str, value: object, low: int = 0, high: int = 2**31 - 1) -> int:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) is not int or not low <= value <= high:
        raise ValueError(f"{field} is a whole number from {low:,} to {high:,}, not {value!r:.80}")
    return value


def _numbers(field: str, values: object) -> list[int]:
    if not isinstance(values, list):
        raise ValueError(f"{field} is a list of whole numbers")
    return [_number(field, value) for value in values]


def _error(message: str) -> Json:
    return {"error": {"message": message}}


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit("usage: python -m sixgun.simulator GAME")
    # What a game's rules print must not be taken for a reply.
    replies, sys.stdout = sys.stdout, sys.stderr
    try:
        simulator = Simulator(games.get(sys.argv[1]))
    except SixgunError as error:
        sys.exit(f"error: {error}")
    try:
        for line in sys.stdin.buffer:
            if line.strip():
                reply = json.dumps(simulator.answer_line(line), separators=(",", ":"))
                replies.write(reply + "\n")
                replies.flush()
    except (BrokenPipeError, KeyboardInterrupt):
        pass


if __name__ == "__main__":
    main()
