"""What a bot author writes against. Each game names typed forms of these: `gunslingers.Bot`."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from random import Random
from typing import Any, ClassVar, Generic, TypeVar, overload

from google.protobuf.message import Message

from sixgun.errors import BadBot, IllegalAction
from sixgun.games.chance import NONCE_BYTES, turn_rng
from sixgun.games.game import AnyGame
from sixgun.games.state import State
from sixgun.v1.log_pb2 import MatchResult, Player, TimeControl

__all__ = ["AnyBot", "AnyTurn", "Bot", "Match", "Result", "Turn", "turn_at"]

NOTE_LIMIT = 1000
"""The characters of notes that are kept for one turn."""

O = TypeVar("O", bound=Message)  # noqa: E741
V = TypeVar("V", bound=Message)
A = TypeVar("A", bound=Message)
E = TypeVar("E", bound=Message)


@dataclass(frozen=True, slots=True)
class Match(Generic[O]):
    """A match as one seat knows it at the start."""

    id: str
    game: AnyGame
    options: O
    seat: int
    players: Sequence[Player]
    time_control: TimeControl | None
    nonce: bytes = field(repr=False)
    ladder: str = ""
    tournament: str = ""
    rated: bool = False

    @property
    def seats(self) -> int:
        return len(self.players)


@dataclass(frozen=True, slots=True)
class Result(Generic[E]):
    """How a match came out for one seat."""

    match: Match[Any]
    seats: Sequence[MatchResult.Seat]
    """Each seat's rank, score and faults. Empty if the match is void."""
    events: Sequence[E]
    """What happened after the seat's last turn."""

    @property
    def voided(self) -> bool:
        return not self.seats

    @property
    def rank(self) -> int | None:
        """1 is best. A void match gives none."""
        return self.seats[self.match.seat].rank if self.seats else None

    @property
    def win_share(self) -> float:
        """1 for a win, split among tied winners, and otherwise 0."""
        return 1 / sum(seat.rank == 1 for seat in self.seats) if self.rank == 1 else 0.0


class _Actions(Sequence[A]):
    """Builds only the messages that are looked at: a turn may offer hundreds."""

    __slots__ = ("_action", "_game", "_moves")

    def __init__(self, game: AnyGame, moves: Sequence[int]) -> None:
        self._game = game
        self._action: Callable[[int], A] = game.action
        self._moves = moves

    def __len__(self) -> int:
        return len(self._moves)

    @overload
    def __getitem__(self, index: int) -> A: ...
    @overload
    def __getitem__(self, index: slice) -> list[A]: ...
    def __getitem__(self, index: int | slice) -> A | list[A]:
        if isinstance(index, slice):
            return [self._action(move) for move in self._moves[index]]
        return self._action(self._moves[index])

    def __iter__(self) -> Iterator[A]:
        return map(self._action, self._moves)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"[{'; '.join(map(self._game.describe_action, self))}]"


class Turn(Generic[O, V, A, E]):
    """One question to one seat. Sixgun makes these; tests can get them from `sixgun.lab`."""

    def __init__(
        self,
        match: Match[O],
        id: int,
        view: V,
        moves: Sequence[int],
        default_move: int,
        events: Sequence[E] | Callable[[], Sequence[E]],
        timer: Callable[[], float] | None = None,
    ) -> None:
        self.match = match
        self.id = id
        """Counts this seat's turns from 1."""
        self.view = view
        """All that the seat knows, memories included."""
        self.moves = moves
        """The ids of the legal actions, in the order of `legal`."""
        self.default_move = default_move
        self._events = events
        self.notes = ""
        self._timer = timer
        self._rng: Random | None = None

    @cached_property
    def events(self) -> Sequence[E]:
        """What happened since the seat's last turn."""
        # Most bots never look, so the messages may be left unbuilt until now.
        return self._events() if callable(self._events) else self._events

    @property
    def legal(self) -> Sequence[A]:
        return _Actions(self.match.game, self.moves)

    @property
    def default(self) -> A:
        """What is played if the bot fails or runs out of time."""
        return self.action(self.default_move)

    @property
    def rng(self) -> Random:
        """Luck that the log can reproduce: use it in place of the `random` module."""
        if self._rng is None:
            self._rng = turn_rng(self.match.nonce, self.id)
        return self._rng

    @property
    def seconds_left(self) -> float:
        """Until the default move is played, counting down. Infinite when there is no clock."""
        return float("inf") if self._timer is None else max(0.0, self._timer())

    def action(self, move: int) -> A:
        """The action with this id."""
        action: A = self.match.game.action(move)
        return action

    def sample(self) -> State[V]:
        """A playable world that agrees with the view. Each call draws its secrets afresh."""
        return self.match.game.sample(self.view, self.rng)

    def in_world(self, world: State[V], seat: int) -> "Turn[O, V, A, E]":
        """The turn that one of a sampled world's `actors` has there, for a bot's own `act`.

        It has no events, and shares this turn's `rng`, id and clock. Its notes are not kept.
        """
        if seat not in world.actors:
            raise IllegalAction(f"seat {seat} has no turn in that world now")
        match = self.match if seat == self.match.seat else replace(self.match, seat=seat)
        moves, default = tuple(world.legal(seat)), world.default(seat)
        turn: Turn[O, V, A, E] = Turn(
            match, self.id, world.view(seat), moves, default, (), self._timer
        )
        turn._rng = self.rng
        return turn

    def note(self, text: object) -> None:
        """Keep a line with this answer, which only the bot's owner sees in the replay."""
        line = str(text).encode(errors="replace").decode()
        self.notes = (f"{self.notes}\n{line}" if self.notes else line)[:NOTE_LIMIT]

    def __str__(self) -> str:
        """Describe the view, and then each choice after its id, which `action` takes."""
        game = self.match.game
        lines = [game.describe_view(self.view), f"Turn {self.id} of seat {self.match.seat}:"]
        lines += (f"  {move}: {game.describe_action(self.action(move))}" for move in self.moves)
        return "\n".join(lines)


class Bot(Generic[O, V, A, E]):
    """Subclass a game's `Bot` and write `act`. Each match gets its own instance."""

    game: ClassVar[AnyGame | None] = None
    """None for a bot that plays any game."""
    files: ClassVar[Sequence[str]] = ()
    """Files, folders and globs that count towards the bot's version, relative to its own file."""

    @classmethod
    def check_game(cls, game: AnyGame) -> None:
        """Raise BadBot or BadSetup if the bot cannot play this game. It may play variants."""
        if cls.game is not None and cls.game.name not in (game.name, game.base_name):
            raise BadBot(f"it plays {cls.game.name}, not {game.name}")

    @classmethod
    def setup(cls) -> Awaitable[None] | None:
        """Runs once per process, before any clock does: the place to load a model."""
        return None

    def on_start(self, match: Match[O]) -> Awaitable[None] | None:
        """Runs before the first turn, also in a process that takes over a match midway."""
        return None

    def act(self, turn: Turn[O, V, A, E]) -> A | Awaitable[A]:
        """Choose one of `turn.legal`. This and every other hook may be `async`."""
        raise NotImplementedError(f"{type(self).__name__} has no act method")

    @classmethod
    def act_batch(cls, turns: Sequence[Turn[O, V, A, E]]) -> Sequence[A] | Awaitable[Sequence[A]]:
        """Override in place of `act` to answer all the turns that are ready, in their order."""
        raise NotImplementedError(f"{cls.__name__} has no act_batch method")

    def on_end(self, result: Result[E]) -> Awaitable[None] | None:
        return None


AnyBot = Bot[Any, Any, Any, Any]
AnyTurn = Turn[Any, Any, Any, Any]


def turn_at(
    game: AnyGame, state: State[Any], seat: int | None = None, *, options: Any = None, seed: int = 0
) -> AnyTurn:
    """Return the turn that a seat has in a state, for a test. The default is the first actor.

    The turn has no events and no clock, and `seed` fixes its `rng`.
    """
    if not state.actors:
        raise IllegalAction("the game is over, so no seat has a turn")
    seat = state.actors[0] if seat is None else seat
    if seat not in state.actors:
        waiting = " and ".join(map(str, state.actors))
        raise IllegalAction(f"seat {seat} has no turn there: the game waits for seat {waiting}")
    view = state.view(seat)
    if not isinstance(options, Message):
        shown = getattr(view, "options", None)
        in_view = options is None and isinstance(shown, game.options_type)
        options = game.settle(shown) if in_view else game.options(options)
    players = [Player(bot=f"Seat {each}") for each in range(len(state.scores()))]
    match = Match("position", game, options, seat, players, None, seed.to_bytes(NONCE_BYTES))
    return Turn(match, 1, view, tuple(state.legal(seat)), state.default(seat), ())


def overrides(bot: type[AnyBot], hook: str) -> bool:
    """Whether a bot class defines this hook. Not promised to users."""
    return any(hook in vars(kind) for kind in bot.__mro__ if kind is not Bot)
