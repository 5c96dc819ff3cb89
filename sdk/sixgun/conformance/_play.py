"""Checks of moves, endings, copies, words and encodings."""

import json
import time
from collections.abc import Callable, Sequence
from random import Random
from typing import Any

from sixgun.conformance._matches import Failure, Setup, expect
from sixgun.errors import IllegalAction
from sixgun.games import EVERYTHING, PUBLIC, State

_LONGEST_MATCH = 100_000
_LONGEST_MATCH_S = 20


def actions(setup: Setup) -> None:
    game = setup.game
    listed = [game.action(move) for move in range(game.action_count)]
    expect(listed, "`all_actions` gives none")
    seen: dict[str, int] = {}
    for move, action in enumerate(listed):
        expect(game.action_id(action) == move, f"action {move} is listed twice")
        words = game.describe_action(action)
        first = seen.setdefault(words, move)
        expect(words and first == move, f"actions {first} and {move} both read {words!r}")


def ending(setup: Setup) -> None:
    players: dict[str, Callable[[Sequence[int]], int]] = {
        "random moves": Random(0).choice,
        "each seat's first legal move": lambda legal: legal[0],
        "each seat's last legal move": lambda legal: legal[-1],
    }
    for how, choose in players.items():
        for seed in range(max(1, setup.effort // (5 if how == "random moves" else 50))):
            state = setup.start(seed)
            expect(state.actors, "the match is over before its first move")
            _play_out(state, choose, how)
            idle = not any(state.legal(seat) for seat in range(setup.seats))
            expect(idle, "`legal` gives moves after the match is over")
            _check_scores(setup, state)


def _play_out(state: State[Any], choose: Callable[[Sequence[int]], int], how: str) -> None:
    played, stop_at = 0, time.process_time() + _LONGEST_MATCH_S
    while state.actors:
        seat = state.actors[0]
        legal = state.legal(seat)
        expect(legal, f"seat {seat} is in `actors`, and has no legal move")
        state.play(seat, choose(legal))
        played += 1
        if played == _LONGEST_MATCH or (played % 100 == 0 and time.process_time() > stop_at):
            raise Failure(
                f"a match of {how} has not ended after {played:,} moves. "
                "Whatever the seats play, `actors` must become empty."
            )


def _check_scores(setup: Setup, state: State[Any]) -> None:
    scores, ranks = list(state.scores()), list(state.ranks())
    expect(len(scores) == len(ranks) == setup.seats, "`scores` and `ranks` need one for each seat")
    fits = all(isinstance(score, int) and abs(score) < 2**31 for score in scores)
    expect(fits, f"scores must be whole numbers of 32 bits, not {scores}")
    expect(min(ranks) == 1, f"no seat has rank 1 in {ranks}")


def legality(setup: Setup) -> None:
    rng, count = Random(2), setup.game.action_count
    for position in setup.positions():
        state, seat = position.state, position.seat
        before, legal = setup.all_shown(state), list(state.legal(seat))
        expect(list(state.actors) == sorted(set(state.actors)), "`actors` is not in seat order")
        expect(all(move in range(count) for move in legal), f"`legal` gives {legal}, not ids")
        expect(len(set(legal)) == len(legal), f"`legal` repeats a move: {legal}")
        expect(state.default(seat) in legal, "the default move is not legal")
        expect(not any(map(state.is_out, state.actors)), "a seat that is out is asked to move")
        _check_scores(setup, state)
        for move in rng.sample(legal, min(len(legal), 10)):
            state.copy().play(seat, move)
        wrong = [(seat, move) for move in (-1, count, rng.randrange(count)) if move not in legal]
        wrong += [(idle, legal[0]) for idle in range(setup.seats) if idle not in state.actors]
        for mover, move in wrong:
            try:
                state.play(mover, move)
            except IllegalAction:
                continue
            raise Failure(f"seat {mover} may play move {move} while `actors` is {state.actors}")
        state.view(seat).Clear()
        expect(setup.all_shown(state) == before, "a refused move or an edited view changes it")


def copying(setup: Setup) -> None:
    advice = "`copy` must copy every list, dict and stream that a move changes."
    for state, story, seed, moves, played in setup.positions():
        before, told = setup.all_shown(state), len(story.events)
        first, second = state.copy(), state.copy()
        expect(setup.all_shown(first) == before, "a copy differs from its original")
        for move in moves[played:]:
            first.play(*move)
        expect(setup.all_shown(state) == before, f"playing a copy changes the original. {advice}")
        expect(len(story.events) == told, "a copy tells events: its story must be None")
        end = setup.all_shown(setup.after(seed, moves, None))
        for each in (state, second):
            try:
                for move in moves[played:]:
                    each.play(*move)
                same = setup.all_shown(each) == setup.all_shown(first) == end
            except IllegalAction:
                same = False
            expect(same, f"a state and its copy go on differently. {advice}")


def text(setup: Setup) -> None:
    game, names = setup.game, [f"Seat {seat}" for seat in range(setup.seats)]
    json.dumps(game.table_data())
    game.rules_page()
    for state, story, _, moves, played in setup.positions():
        story.events.clear()
        state.play(*moves[played])
        for viewer in (moves[played][0], PUBLIC, EVERYTHING):
            view = state.view(viewer)
            expect(isinstance(view, game.view_type), "`view` does not give a `view_type`")
            expect(game.describe_view(view), "a view has no words")
            for event in (told.seen_by(viewer) for told in story.events):
                expect(isinstance(event, game.event_type), "an event is not an `event_type`")
                expect(game.describe_event(event, names), f"this event has no words: {event!r}")


def encoding(setup: Setup) -> None:
    size = sum(feature.size for feature in setup.game.layout())
    for position in setup.positions():
        state = position.state
        for _ in range(2):
            for seat in range(setup.seats):
                numbers = setup.game.encode(state.view(seat))
                expect(len(numbers) == size, f"`encode` gives {len(numbers)} numbers, not {size}")
                expect(0 <= min(numbers) <= max(numbers) <= 1, "a number is not from 0 to 1")
            state.rollout(Random(0))
