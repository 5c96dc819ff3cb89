"""The loop of `Tables`, which runs once for each table and step."""

from collections.abc import Callable
from typing import Any

from sixgun.games import AnyGame
from sixgun.games._rows import Rows
from sixgun.support.native import i64


def step_tables(
    game: AnyGame,
    states: list[Any],
    moves: list[int],
    on_end: Callable[[int], Any],
    rows: Rows,
    masks: bytearray,
) -> list[int]:
    """Play the legal moves, if any, and write each table's observation and mask.

    `on_end` takes the number of a table whose match is over, and returns its next state. The result
    is each table's seat to move. All the states do not fit in a core's cache, so each is visited
    once.
    """
    observe, seats = game.observe, []
    size: i64 = len(rows.numerators) // len(states)
    actions: i64 = len(masks) // len(states)
    for number in range(i64(len(states))):
        state = states[number]
        if moves:
            state._apply(state.actors[0], moves[number])
        actors = state.actors
        if not actors:
            state = states[number] = on_end(number)
            actors = state.actors
        seat = actors[0]
        seats.append(seat)
        first = number * actions
        move: i64
        for move in state.legal(seat):
            masks[first + move] = 1
        rows.start = number * size
        observe(state, seat, rows)
    return seats
