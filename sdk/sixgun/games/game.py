"""What a game provides, so that nothing else needs to know one game from another."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from functools import cached_property
from itertools import accumulate
from random import Random
from typing import Any, Generic, NamedTuple, Self, TypeVar

from google.protobuf.message import Message

from sixgun.errors import BadSetup, MalformedAction
from sixgun.games._options import option_words, parse_options
from sixgun.games._rows import Rows
from sixgun.games.chance import Chance
from sixgun.games.state import State
from sixgun.games.story import Story

__all__ = ["AnyGame", "Feature", "Game"]

O = TypeVar("O", bound=Message)  # noqa: E741
V = TypeVar("V", bound=Message)
A = TypeVar("A", bound=Message)
E = TypeVar("E", bound=Message)


class Feature(NamedTuple):
    """A run of numbers in an encoded view."""

    name: str
    size: int
    meaning: str


def feature_starts(layout: Sequence[Feature]) -> dict[str, int]:
    """Return where each feature begins in an encoded view."""
    starts = accumulate((feature.size for feature in layout), initial=0)
    return {feature.name: start for feature, start in zip(layout, starts, strict=False)}


_ACTION_BYTES = 256
"""The longest action that is normalised. A huge one would hold up a server's other matches."""


class Game(ABC, Generic[O, V, A, E]):
    name: str
    """As commands take it. It is also the game's field in each envelope."""
    title: str
    seats: range
    score_unit: str
    rules_version: int
    """The rules that this object plays: the newest, unless it came from `at_version`."""
    options_type: type[O]
    view_type: type[V]
    action_type: type[A]
    event_type: type[E]

    def __init__(self) -> None:
        # print() gives the readable form, and repr() keeps protobuf's text format.
        for kind in (self.view_type, self.action_type, self.event_type):
            kind.__str__ = lambda message: self.describe(message)  # type: ignore[method-assign,arg-type]

    @abstractmethod
    def settle(self, options: O) -> O:
        """Return a copy of the options with defaults filled in. Raises BadSetup for a bad value."""

    @abstractmethod
    def start(self, options: O, seats: int, chance: Chance, story: Story[E] | None) -> State[V]:
        """Deal a match under settled options. The state adds its events to `story`, if given."""

    @abstractmethod
    def sample(self, view: V, rng: Random) -> State[V]:
        """Return a playable state that agrees with a seat's view, with random hidden cards."""

    @abstractmethod
    def all_actions(self) -> Iterable[A]:
        """Yield every action in order of id. Ids are fixed for good: new actions go at the end."""

    @abstractmethod
    def describe_view(self, view: V) -> str:
        """Describe the table in a few lines."""

    @abstractmethod
    def describe_action(self, action: A) -> str:
        """Return an imperative phrase that tells this action from all others."""

    @abstractmethod
    def describe_event(self, event: E, names: Sequence[str]) -> str:
        """Return a sentence that calls the seats by `names`, or "" for an unknown kind of event."""

    @abstractmethod
    def layout(self) -> Sequence[Feature]:
        """List the parts of an encoded view, in order. It is the same for all seat counts."""

    @abstractmethod
    def encode(self, view: V) -> list[float]:
        """Encode a seat's view as numbers from 0 to 1."""

    def at_version(self, rules_version: int) -> Self:
        """Return this game under earlier rules: a copy with another `rules_version`.

        A game that has changed reads `self.rules_version` in `settle`, `start` and `sample`.
        """
        if rules_version == self.rules_version:
            return self
        if not 1 <= rules_version < self.rules_version:
            raise BadSetup(
                f"{self.name} has rules versions 1 to {self.rules_version}, not {rules_version}"
            )
        versions = self._earlier_versions
        if rules_version not in versions:
            versions[rules_version] = earlier = copy(self)
            earlier.rules_version = rules_version
        return versions[rules_version]

    def is_fair_online(self, options: O) -> bool:
        """Whether a match can be rated: not if it rewards the quicker connection."""
        return True

    def _tidy(self, action: A) -> None:
        """Put an action in the form that `all_actions` gives it, such as by sorting a set."""

    def _observe(self, state: State[V], seat: int, row: Rows) -> None:
        """Write `encode(state.view(seat))` into a row of zeros. A game may have a quicker way."""
        for place, number in enumerate(self.encode(state.view(seat))):
            row.put(place, number)

    def describe(self, message: V | A | E, names: Sequence[str] | None = None) -> str:
        """Describe a view, an action or an event, for a person to read."""
        if isinstance(message, self.view_type):
            return self.describe_view(message)
        if isinstance(message, self.action_type):
            return self.describe_action(message)
        if isinstance(message, self.event_type):
            return self.describe_event(
                message, names or [f"Seat {seat}" for seat in range(self.seats[-1])]
            )
        raise TypeError(f"{type(message).__name__} is not a view, action or event of {self.name}")

    def options(self, values: Mapping[str, object] | None = None) -> O:
        """Parse options from names and values, typed or as text, and fill in the defaults."""
        return self.settle(parse_options(self.name, self.options_type, values or {}))

    def option_words(self, options: O) -> dict[str, str]:
        """Write options as a person would type them."""
        return option_words(options)

    def check_seats(self, seats: int) -> None:
        if seats not in self.seats:
            low, high = self.seats[0], self.seats[-1]
            allowed = f"{low} to {high}" if high > low else f"{low}"
            raise BadSetup(f"{self.name} takes {allowed} seats, not {seats}")

    @property
    def action_count(self) -> int:
        return len(self._encoded_actions)

    def action(self, move: int) -> A:
        """Return a new message for the action with this id."""
        encoded = self._encoded_actions
        if not 0 <= move < len(encoded):
            raise MalformedAction(f"{self.name} has no action with id {move}")
        return self.action_type.FromString(encoded[move])

    def action_id(self, action: A) -> int:
        """Return an action's id. Raises MalformedAction if the game has no such action."""
        if not isinstance(action, self.action_type):
            raise MalformedAction(f"it is {type(action).__name__}, not a {self.name}.Action")
        move = self._ids.get(encoded := action.SerializeToString())
        if move is None:
            if len(encoded) > _ACTION_BYTES:
                raise MalformedAction(f"it is longer than the limit of {_ACTION_BYTES} bytes")
            tidy = self.action_type()
            tidy.CopyFrom(action)
            tidy.DiscardUnknownFields()
            self._tidy(tidy)
            move = self._ids.get(tidy.SerializeToString())
            if move is None:
                raise MalformedAction(f"{self.name} has no such action")
        return move

    @cached_property
    def _earlier_versions(self) -> dict[int, Self]:
        return {}

    @cached_property
    def _encoded_actions(self) -> list[bytes]:
        return [action.SerializeToString() for action in self.all_actions()]

    @cached_property
    def _ids(self) -> dict[bytes, int]:
        return {encoded: move for move, encoded in enumerate(self._encoded_actions)}


AnyGame = Game[Any, Any, Any, Any]
