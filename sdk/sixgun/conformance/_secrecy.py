"""Checks for leaks, which need no list of a game's secrets.

A game says who may know what twice: in its events and in its views. The checks play two matches
that differ in one draw or one move. A viewer who is told the same events in both must be sent the
same views, and one who is told different luck must see a difference in its view.
"""

from collections.abc import Iterator
from itertools import pairwise
from random import Random
from typing import Any, NamedTuple

from google.protobuf.message import Message
from google.protobuf.text_format import MessageToString

from sixgun.conformance._matches import Failure, Move, Setup, expect, seeded, sent_to
from sixgun.games import EVERYTHING, PUBLIC, State
from sixgun.games.chance import Chance, Stream
from sixgun.games.story import Story

_MOVES_AFTER = 60
"""How long two matches are followed after they differ."""


class _AlteredChance(Chance):
    """A seed's luck, with another number for one of its draws."""

    def __init__(self, seed: int, altered: int = -1) -> None:
        self._real, self._rng, self._altered = seeded(seed), Random(altered), altered
        self.draws = 0

    def stream(self, label: str) -> Stream:
        return _AlteredStream(self, self._real.stream(label))

    def alter(self, drawn: int, bound: int) -> int:
        self.draws += 1
        if self.draws - 1 != self._altered or bound == 1:
            return drawn
        return (drawn + self._rng.randrange(1, bound)) % bound

    @property
    def has_differed(self) -> bool:
        return self.draws > self._altered >= 0


class _AlteredStream(Stream):
    def __init__(self, chance: _AlteredChance, real: Stream) -> None:
        self._chance, self._real = chance, real

    def below(self, bound: int) -> int:
        return self._chance.alter(self._real.below(bound), bound)

    def copy(self) -> Stream:
        return self._real.copy()


class _Sight(NamedTuple):
    """What one viewer gets from two matches at one moment, having had the same events before."""

    viewer: int
    where: str
    events: list[list[Message]]
    states: list[State[Any]]
    has_looked: bool
    """Whether the viewer's own move showed it a secret, which a new deal may have swept away."""

    @property
    def who(self) -> str:
        return "a spectator" if self.viewer == PUBLIC else f"seat {self.viewer}"


def views(setup: Setup) -> None:
    for sight in (sight for alter in (_other_luck, _other_moves) for sight in alter(setup)):
        if sight.events[0] != sight.events[1]:
            continue
        one, other = (sent_to(state, sight.viewer) for state in sight.states)
        if one[0] != other[0]:
            raise Failure(
                f"the view leaks. {sight.where}, {sight.who} has been told the same events in two "
                f"matches, and sees\n  {_line(one[0])}\nin one, but\n  {_line(other[0])}\n"
                "in the other. Hide the difference, or if it is no secret, tell it in an event."
            )
        expect(
            one == other,
            f"the turn leaks. {sight.where}, {sight.who} knows the same of two matches, and its "
            f"legal moves and default are {one[1:]} in one, but {other[1:]} in the other.",
        )


def events(setup: Setup) -> None:
    for sight in _other_luck(setup):
        one, other = ([e for e in told if not setup.game.reveals(e)] for told in sight.events)
        first, second = (state.view(sight.viewer) for state in sight.states)
        if one != other and first == second and not sight.has_looked:
            differing = [e for e in one if e not in other] + [e for e in other if e not in one]
            raise Failure(
                f"an event leaks. {sight.where}, {sight.who} is told\n  "
                f"{_line((differing or one)[0])}\nwhich depends on luck that its view hides. "
                "Give the secret only in a private form. If it is no secret, keep it in the view, "
                "or let `Game.reveals` return True for the event."
            )
    for sight in _other_sealed_moves(setup):
        one, other = ([e for e in told if not setup.game.reveals(e)] for told in sight.events)
        first, second = (state.view(sight.viewer) for state in sight.states)
        if one != other and first == second:
            raise Failure(
                f"an event leaks. {sight.where}, {sight.who} has yet to move, and is told\n  "
                f"{_line((one or other)[0])}\nwhich depends on a move that its view hides. "
                "Give a sealed move only in a private form, until the last is in."
            )


def _other_luck(setup: Setup) -> Iterator[_Sight]:
    rng = Random(1)
    for seed in range(max(1, setup.effort // 5)):
        moves, counted = setup.random_moves(seed), _AlteredChance(seed)
        state = setup.start(counted)
        # A move that shuffles a deck gets no more attention than one that rolls a die.
        marks = [0, counted.draws]
        for move in moves:
            state.play(*move)
            marks.append(counted.draws)
        spans = [range(a, b) for a, b in pairwise(marks) if b > a]
        for span in (spans[:1] * 3 + rng.choices(spans, k=5)) if spans else ():
            yield from _side_by_side(setup, seed, moves, _AlteredChance(seed, rng.choice(span)))


def _other_moves(setup: Setup) -> Iterator[_Sight]:
    rng = Random(2)
    for state, _, seed, moves, played in setup.positions():
        seat, move = moves[played]
        if others := [other for other in state.legal(seat) if other != move]:
            instead = played, rng.choice(others)
            yield from _side_by_side(setup, seed, moves, _AlteredChance(seed), instead)


def _other_sealed_moves(setup: Setup) -> Iterator[_Sight]:
    """Yield what seats see just after another's move, while they are still choosing their own."""
    rng = Random(3)
    for state, _, seed, moves, played in setup.positions():
        seat, move = moves[played]
        others = [other for other in state.legal(seat) if other != move]
        if others and len(state.actors) > 1:
            instead, choosing = (played, rng.choice(others)), set(state.actors)
            twins = _side_by_side(setup, seed, moves[: played + 1], _AlteredChance(seed), instead)
            yield from (it for it in twins if it.viewer in choosing & set(it.states[0].actors))


def _side_by_side(
    setup: Setup,
    seed: int,
    moves: list[Move],
    chance: _AlteredChance,
    instead: tuple[int, int] = (-1, -1),
) -> Iterator[_Sight]:
    """Play a match beside its twin, which has this luck, or `instead` a place and a move."""
    stories: list[Story[Any]] = [Story(), Story()]
    states = [setup.start(_AlteredChance(seed), stories[0]), setup.start(chance, stories[1])]
    viewers, followed = setup.viewers, 0
    for played in range(len(moves) + 1):
        if chance.has_differed or 0 <= instead[0] < played:
            where = f"After {played} moves" if played else "After the deal"
            for viewer in viewers[:]:
                told = [[event.seen_by(viewer) for event in story.events] for story in stories]
                is_mover = played > 0 and moves[played - 1][0] == viewer
                looked = any([*(e.encoded_private or ())] == [viewer] for e in stories[0].events)
                yield _Sight(viewer, where, told, states, is_mover and looked)
                if told[0] != told[1]:
                    viewers.remove(viewer)
            followed += 1
        if played == len(moves) or not viewers or followed > _MOVES_AFTER:
            return
        seat, move = moves[played]
        twins_move = move
        if played == instead[0]:
            twins_move = instead[1]
            viewers.remove(seat)
        if twins_move not in states[1].legal(seat):
            return
        for story in stories:
            story.events.clear()
        states[0].play(seat, move)
        states[1].play(seat, twins_move)


def samples(setup: Setup) -> None:
    game, has_secrets, differed = setup.game, False, False
    for number, position in enumerate(setup.positions()):
        state = position.state
        has_secrets |= any(told.encoded_private for told in position.story.events)
        for viewer in {position.seat, number % setup.seats}:
            view = state.view(viewer)
            world, again = (game.sample(view, Random(number)) for _ in range(2))
            expect(view == state.view(viewer), "`sample` changes the view that it is given")
            if sent_to(world, viewer) != sent_to(state, viewer):
                raise Failure(
                    f"seat {viewer} is sent\n  {_line(view)}\nbut a world sampled from that gives"
                    f"\n  {_line(world.view(viewer))}\nor other legal moves."
                )
            differed |= world.view(EVERYTHING) != state.view(EVERYTHING)
            for each in (world, again):
                each.rollout(Random(number), 40)
            same = setup.all_shown(world) == setup.all_shown(again)
            expect(same, "`sample` must take all its luck from the `rng` that it is given")
    expect(differed or not has_secrets, "every sample is the true state, so the view leaks")


def _line(message: Message) -> str:
    return MessageToString(message, as_one_line=True, use_short_repeated_primitives=True)
