"""Seeded random matches for the checks to examine, and ways to play one again."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, NamedTuple

from google.protobuf.descriptor import FieldDescriptor

from sixgun.errors import BadSetup
from sixgun.games import EVERYTHING, PUBLIC, AnyGame, State
from sixgun.games._options import words_of
from sixgun.games.chance import Chance, KeyedChance
from sixgun.games.story import Story

_MOST_MOVES = 400
"""How far into a match the checks of positions look."""

Move = tuple[int, int]
"""A seat, and the id of its action."""


class Failure(Exception):
    """A check has failed. The message is for the game's author."""


def expect(holds: object, problem: str) -> None:
    if not holds:
        raise Failure(problem)


@dataclass(frozen=True)
class Setup:
    game: AnyGame
    seats: int
    options: Mapping[str, object] = field(default_factory=dict)
    effort: int = 100
    """About how many positions each check examines."""

    def __str__(self) -> str:
        return ", ".join([f"{self.seats} seats", *(f"{k}={v}" for k, v in self.options.items())])

    @property
    def viewers(self) -> list[int]:
        return [*range(self.seats), PUBLIC]

    def start(self, luck: int | Chance, story: Story[Any] | None = None) -> State[Any]:
        chance = seeded(luck) if isinstance(luck, int) else luck
        return self.game.start(self.game.options(self.options), self.seats, chance, story)

    def random_moves(self, seed: int) -> list[Move]:
        """Return the first moves of a random match with this seed's luck."""
        rng, state = Random(seed), self.start(seed, Story())
        moves: list[Move] = []
        while state.actors and len(moves) < _MOST_MOVES:
            seat = rng.choice(state.actors)
            moves.append((seat, rng.choice(state.legal(seat))))
            state.play(*moves[-1])
        return moves

    def after(self, seed: int, moves: Sequence[Move], story: Story[Any] | None) -> State[Any]:
        state = self.start(seed, story)
        for move in moves:
            state.play(*move)
        return state

    def positions(self) -> Iterator["Position"]:
        """Yield a few positions of each of many matches. Each has a state of its own."""
        for seed in range(max(1, self.effort // 4)):
            moves = self.random_moves(seed)
            for at in Random(seed).sample(range(len(moves)), min(4, len(moves))):
                story: Story[Any] = Story()
                yield Position(self.after(seed, moves[:at], story), story, seed, moves, at)

    def all_shown(self, state: State[Any]) -> object:
        """Return all that can be seen of a state, to compare with another."""
        shown = [sent_to(state, viewer) for viewer in (*self.viewers, EVERYTHING)]
        return shown, list(state.scores())


class Position(NamedTuple):
    state: State[Any]
    story: Story[Any]
    seed: int
    moves: list[Move]
    """Those of the whole match."""
    played: int

    @property
    def seat(self) -> int:
        return self.moves[self.played][0]


def seeded(seed: int) -> Chance:
    return KeyedChance(b"%d" % seed, [])


def sent_to(state: State[Any], viewer: int) -> tuple[Any, list[int] | None, int | None]:
    """Return all that the referee sends a viewer about a position."""
    if viewer not in state.actors:
        return state.view(viewer), None, None
    return state.view(viewer), list(state.legal(viewer)), state.default(viewer)


def setups_of(game: AnyGame) -> list[Setup]:
    """Return every seat count with the default options, and then each option at other values."""
    expect(game.seats and game.seats[0] >= 2, "`seats` must be a range that starts at 2 or more")
    fields = game.options_type.DESCRIPTOR.fields_by_name
    expect(
        isinstance(game.default_options, Mapping),
        '`default_options` must be a dict of names and values, such as {"rounds": 3}',
    )
    for name in (*game.default_options, *game.option_ranges, *game.length_options):
        expect(name in fields, f"{name} is not a field of the options message")
    for name, option in fields.items():
        value = getattr(game.options_type(), name)
        expect(isinstance(value, int), f"option {name} is not a whole number, a switch or an enum")
        expect(
            option.has_presence
            or option.type == FieldDescriptor.TYPE_ENUM
            or name not in game.default_options,
            f"mark option {name} as `optional`, or else 0 and off would mean its default",
        )
        expect(
            name in game.default_options or not option.has_presence,
            f"give option {name} a value in `default_options`",
        )
    defaults = game.options()
    expect(game.settle(defaults) == defaults, "`settle` changes options that are settled")
    usual = game.option_words(defaults)
    expect(game.options(usual) == defaults, "the default options do not read back from words")
    setups = [Setup(game, seats) for seats in game.seats]
    for name, option in fields.items():
        number = getattr(defaults, name)
        values = {value: word for word, value in reversed((words_of(option) or {}).items())}
        values = values or {each: str(each) for each in (1, number + 1)}
        for word in (word for value, word in values.items() if value != number):
            try:
                game.options({name: word})
            except BadSetup:
                continue
            setups.append(Setup(game, game.seats[len(setups) % len(game.seats)], {name: word}))
    return setups
