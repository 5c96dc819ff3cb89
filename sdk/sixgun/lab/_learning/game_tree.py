"""Any game as a tree whose luck is explicit, with what each seat knows at each node.

Nodes never change, so they can be shared. A seat's information state is every event that it was
told, its own moves, and a digest of its view at each of its turns: a game may show a seat something
that no event tells.
"""

import hashlib
import threading
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from random import Random
from typing import Any, NamedTuple, Self

from google.protobuf import text_format
from google.protobuf.message import Message

from sixgun.errors import IllegalAction
from sixgun.games import AnyGame, State
from sixgun.games.story import Story
from sixgun.lab._learning.scripted_luck import DrawsNeeded, ScriptedChance, scripted

_MOST_TRIES = 500
"""Whole histories are resampled if at least one in this many random ones is sure to fit."""


class Step(NamedTuple):
    """The deal or a move, with the luck that it drew."""

    seat: int | None = None
    """None for the deal."""
    move: int = 0
    draws: tuple[int, ...] = ()


@dataclass(frozen=True)
class Setup:
    game: AnyGame
    options: Any
    seats: int

    def root(self) -> "History":
        return History(self, (), None, Step(), (), 1.0).attempted()

    def apply(
        self, state: State[Any] | None, step: Step, story: Story[Any] | None = None
    ) -> State[Any]:
        """Deal, or play a move on `state`. Raises DrawsNeeded if the step has too few draws."""
        if state is None or step.seat is None:
            deal = partial(self.game.start, self.options, self.seats, ScriptedChance(), story)
            return scripted(step.draws, deal)
        scripted(step.draws, partial(state.play, step.seat, step.move))
        return state


@dataclass(frozen=True, eq=False)
class History:
    """A node that was reached from the root."""

    setup: Setup
    steps: tuple[Step, ...]
    state: State[Any] | None
    """After `steps`. It is None until the deal is whole."""
    unfinished: Step
    """At a chance node, the step that waits for its draws."""
    bounds: tuple[int, ...]
    """Those of the draws that it is known to need. It is empty except at a chance node."""
    paths: float
    """One over the chance of this node under random play."""

    def __deepcopy__(self, _: object) -> Self:
        return self

    @property
    def seat(self) -> int | None:
        """Who is to move: None at a chance node or the end. Sealed choices go in seat order."""
        return None if self.bounds or self.state is None else next(iter(self.state.actors), None)

    def after(self, action: int) -> "History":
        """Return the node that follows a draw or a move."""
        if self.bounds:
            if not 0 <= action < self.bounds[0]:
                raise IllegalAction(f"this draw is from 0 to {self.bounds[0] - 1}, not {action}")
            step = self.unfinished._replace(draws=(*self.unfinished.draws, action))
            bounds, choices = self.bounds[1:], self.bounds[0]
        elif self.seat is None or self.state is None:
            raise IllegalAction("the match is over")
        else:
            step, bounds, choices = Step(self.seat, action), (), len(self.state.legal(self.seat))
        node = History(self.setup, self.steps, self.state, step, bounds, self.paths * choices)
        return node if bounds else node.attempted()

    def attempted(self) -> "History":
        """Finish the unfinished step, or find which draws it needs."""
        step = self.unfinished
        try:
            state = self.setup.apply(None if self.state is None else self.state.copy(), step)
        except DrawsNeeded as needed:
            return replace(self, bounds=needed.bounds)
        return replace(self, steps=(*self.steps, step), state=state)

    def knowledge(self, seat: int) -> tuple[str, ...]:
        known = self._knowledge[seat]
        # A move that waits for its luck is already known to its maker.
        own = self.bounds and self.unfinished.seat == seat
        return (*known, _move_line(self.setup.game, self.unfinished.move)) if own else known

    def resampled(self, seat: int, rng: Random) -> "Node":
        """Return a node that the seat cannot tell from this one."""
        if self.state is None:
            return self.setup.root()
        if self.paths > _MOST_TRIES and not self.bounds:
            return _sampled(self, self.state, seat, rng)
        if self.paths > _MOST_TRIES:
            raise IllegalAction("in a game this large, only a seat's turn can be resampled")
        known = self.knowledge(seat)
        own = [step.move for step in (*self.steps, self.unfinished) if step.seat == seat]
        while not (found := self._tried(seat, known, own, rng)):
            pass
        return found

    def _tried(
        self, seat: int, known: tuple[str, ...], own: list[int], rng: Random
    ) -> "History | None":
        """Play the seat's own moves among random luck and others' random moves, if they fit."""
        node, moves = self.setup.root(), iter(own)
        while (so_far := node.knowledge(seat)) == known[: len(so_far)]:
            if so_far == known and (node.seat, bool(node.bounds)) == (self.seat, bool(self.bounds)):
                return node
            if node.bounds:
                node = node.after(rng.randrange(node.bounds[0]))
            elif node.seat is None or node.state is None:
                break
            elif node.seat != seat:
                node = node.after(rng.choice(node.state.legal(node.seat)))
            elif (move := next(moves, None)) is not None:
                node = node.after(move)
            else:
                break
        return None

    @cached_property
    def _knowledge(self) -> list[tuple[str, ...]]:
        return _NARRATOR.knowledge(self.setup, self.steps)


@dataclass(frozen=True, eq=False)
class World:
    """A node in a world from the game's `sample`.

    It tells no events and draws its own luck, so no chance node follows it.
    """

    setup: Setup
    state: State[Any]
    seat: int | None
    known: tuple[tuple["str | _Shown", ...], ...]
    bounds: tuple[int, ...] = ()

    def __deepcopy__(self, _: object) -> Self:
        return self

    @classmethod
    def of_view(cls, setup: Setup, seat: int, view: Any, rng: Random) -> "World":
        """Return a world in which a seat has this view, and is to move."""
        known: list[tuple[str, ...]] = [(f"seat {number}",) for number in range(setup.seats)]
        known[seat] += (_view_line(view),)
        return cls(setup, setup.game.sample(view, rng), seat, tuple(known))

    def after(self, action: int) -> "World":
        if self.seat is None:
            raise IllegalAction("the match is over")
        state = self.state.copy()
        state.play(self.seat, action)
        seat, known = next(iter(state.actors), None), list(self.known)
        known[self.seat] += (_move_line(self.setup.game, action),)
        if seat is not None:
            known[seat] += (_Shown(state, seat),)
        return World(self.setup, state, seat, tuple(known))

    def knowledge(self, seat: int) -> tuple[str, ...]:
        return tuple(each if isinstance(each, str) else each.line for each in self.known[seat])

    def resampled(self, seat: int, rng: Random) -> "Node":
        return _sampled(self, self.state, seat, rng)


@dataclass
class _Shown:
    """A seat's view, left unbuilt until it is asked for: in a rollout it never is."""

    state: State[Any]
    seat: int

    @cached_property
    def line(self) -> str:
        return _view_line(self.state.view(self.seat))


Node = History | World


def _sampled(node: Node, state: State[Any], seat: int, rng: Random) -> World:
    setup = node.setup
    setup.game.require("resampling a match this large", "sample")
    world = setup.game.sample(state.view(seat), rng)
    mover = node.seat if node.seat in world.actors else next(iter(world.actors), None)
    known: list[tuple[str, ...]] = [(f"seat {number}",) for number in range(setup.seats)]
    if mover is not None:
        known[mover] += (_view_line(world.view(mover)),)
    known[seat] = node.knowledge(seat)
    return World(setup, world, mover, tuple(known))


class _Narrator(threading.local):
    """Replays steps to hear their events, which a copied state does not tell.

    It goes on from where it was whenever it can, so following one match costs one replay.
    """

    def __init__(self) -> None:
        self._setup: Setup | None = None
        self._steps: tuple[Step, ...] = ()
        self._state: State[Any] | None = None
        self._story: Story[Any] = Story()
        self._known: list[list[str]] = []

    def knowledge(self, setup: Setup, steps: tuple[Step, ...]) -> list[tuple[str, ...]]:
        if setup is not self._setup or steps[: len(self._steps)] != self._steps:
            self._steps, self._state, self._story = (), None, Story()
            self._known = [[f"seat {seat}"] for seat in range(setup.seats)]
        self._setup = None  # If this is interrupted, the next call starts again.
        for step in steps[len(self._steps) :]:
            self._state = state = setup.apply(self._state, step, self._story)
            if step.seat is not None:
                self._known[step.seat].append(_move_line(setup.game, step.move))
            for seat, known in enumerate(self._known):
                known += [_text(setup.game, each.encoded_for(seat)) for each in self._story.events]
            self._story.events.clear()
            if state.actors:
                self._known[state.actors[0]].append(_view_line(state.view(state.actors[0])))
        self._setup, self._steps = setup, steps
        return [tuple(known) for known in self._known]


_NARRATOR = _Narrator()


@lru_cache(maxsize=1 << 14)
def _text(game: AnyGame, encoded: bytes) -> str:
    """Unlike a game's own description, this loses nothing."""
    return text_format.MessageToString(game.event_type.FromString(encoded), as_one_line=True)


@lru_cache(maxsize=1 << 14)
def _move_line(game: AnyGame, move: int) -> str:
    return f"> {move}: {game.describe_action(game.action(move))}"


def _view_line(view: Message) -> str:
    encoded = view.SerializeToString(deterministic=True)
    return f"view {hashlib.blake2b(encoded, digest_size=8).hexdigest()}"
