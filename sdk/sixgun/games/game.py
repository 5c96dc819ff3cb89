"""What a game provides, so that nothing else needs to know one game from another."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from random import Random
from typing import Any, Generic, Literal, NamedTuple, Self, TypeVar

from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import Message

from sixgun.errors import BadSetup, MalformedAction
from sixgun.games import _default_text
from sixgun.games._options import option_words, parse_options, settle_options
from sixgun.games._rows import Rows
from sixgun.games.chance import Chance
from sixgun.games.state import State
from sixgun.games.story import Story

__all__ = ["AnyGame", "Feature", "Game"]

Part = Literal["sample", "layout", "encode"]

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
    """A game must set `name`, `seats` and its message types, and write the abstract methods."""

    name: str
    """As commands take it, and as its entry point is called."""
    title: str
    """As people read it. The default is the name with capitals."""
    seats: range
    score_unit: str = "points"
    rules_version: int = 1
    """The rules that this object plays: the newest, unless it came from `at_version`."""
    options_type: type[O] = Empty  # type: ignore[assignment]
    view_type: type[V]
    action_type: type[A]
    event_type: type[E]
    default_options: Mapping[str, object] = {}
    """The value of each option that is not given, as a person would type it."""
    option_ranges: Mapping[str, range] = {}
    """The values that each number option may take."""
    length_options: Sequence[str] = ()
    """The options that a match's length is proportional to, such as a number of rounds."""
    install: str = ""
    """What entrants give to `pip install` to get a plug-in, such as the address of its wheel."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if isinstance(vars(cls).get("name"), str) and "title" not in vars(cls):
            cls.title = cls.name.replace("_", " ").replace("-", " ").title()

    @abstractmethod
    def start(self, options: O, seats: int, chance: Chance, story: Story[E] | None) -> State[V]:
        """Deal a match under settled options. The state adds its events to `story`, if given."""

    @abstractmethod
    def all_actions(self) -> Iterable[A]:
        """Yield every action in order of id. Ids are fixed for good: new actions go at the end."""

    def settle(self, options: O) -> O:
        """Return a copy of the options with defaults filled in. Raises BadSetup for a bad value."""
        return settle_options(self.name, options, self.default_options, self.option_ranges)

    def sample(self, view: V, rng: Random) -> State[V]:
        """Return a playable state that agrees with a seat's view, with random hidden cards."""
        raise self._missing(["sample"], "search")

    def layout(self) -> Sequence[Feature]:
        """List the parts of an encoded view, in order. It is the same for all seat counts."""
        raise self._missing(["layout"], "training")

    def encode(self, view: V) -> list[float]:
        """Encode a seat's view as numbers from 0 to 1."""
        raise self._missing(["encode"], "training")

    def describe_view(self, view: V) -> str:
        """Describe the table in a few lines."""
        return _default_text.view_text(view)

    def describe_action(self, action: A) -> str:
        """Return an imperative phrase that tells this action from all others."""
        return _default_text.phrase(action) or "pass"

    def describe_event(self, event: E, names: Sequence[str]) -> str:
        """Return a sentence that calls the seats by `names`, or "" for an unknown kind of event."""
        return _default_text.phrase(event, names)

    def reveals(self, event: E) -> bool:
        """Whether an event rightly shows a secret that no view keeps. `game check` asks this."""
        return False

    def table_data(self) -> dict[str, Any]:
        """Return the card tables and other constants that `table.js` needs, as JSON."""
        return {}

    def rules_page(self) -> str:
        """Return the rules in Markdown."""
        page = self.file("rules.md")
        return page.read_text("utf-8-sig") if page else f"# {self.title}\n\nIt has no rules page.\n"

    def file(self, name: str) -> Path | None:
        """Return a file in the game's folder, such as `table.js`, or None if it has none.

        The folder is that of the game's class, or else of a class that it derives from.
        """
        for kind in type(self).__mro__[: type(self).__mro__.index(Game)]:
            source = getattr(sys.modules.get(kind.__module__), "__file__", None)
            if source and (path := Path(source).parent / name).is_file():
                return path
        return None

    @property
    def base_name(self) -> str:
        """The name of the game that this one is a variant of, or else its own."""
        named = (vars(kind).get("name") for kind in reversed(type(self).__mro__))
        return next((name for name in named if isinstance(name, str)), self.name)

    def has(self, *parts: Part) -> bool:
        """Whether the game has written these optional methods."""
        return all(getattr(type(self), part) is not getattr(Game, part) for part in parts)

    def require(self, feature: str, *parts: Part) -> None:
        """Raise BadSetup, which names what is missing, unless the game has these methods."""
        if missing := [part for part in parts if not self.has(part)]:
            raise self._missing(missing, feature)

    def _missing(self, parts: Sequence[str], feature: str) -> BadSetup:
        methods = " or ".join(f"`{part}`" for part in parts)
        return BadSetup(f"the game {self.name} has no {methods} method, which {feature} needs")

    def print_in_words(self) -> None:
        """Make `print` describe the game's messages. `repr` keeps protobuf's text format.

        This changes the message classes, so only the package that generated them may call it.
        """
        for kind in (self.view_type, self.action_type, self.event_type):
            kind.__str__ = lambda message: self.describe(message)  # type: ignore[method-assign,arg-type]

    def __reduce_ex__(self, protocol: Any) -> Any:
        """Pickle and copy an installed game by name, since caches go by its identity."""
        from sixgun.games._registry import loaded

        newest = loaded.get(self.name)
        if newest is not None and self in (newest, *newest._earlier_versions.values()):
            return _installed, (self.name, self.rules_version)
        return super().__reduce_ex__(protocol)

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
            versions[rules_version] = earlier = object.__new__(type(self))
            vars(earlier).update(vars(self), rules_version=rules_version)
        return versions[rules_version]

    def is_fair_online(self, options: O) -> bool:
        """Whether a match can be rated: not if it rewards the quicker connection."""
        return True

    def _tidy(self, action: A) -> None:
        """Put an action in the form that `all_actions` gives it, such as by sorting a set."""

    def observe(self, state: State[V], seat: int, row: Rows) -> None:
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


def _installed(name: str, rules_version: int) -> AnyGame:
    from sixgun.games._registry import get

    return get(name).at_version(rules_version)
