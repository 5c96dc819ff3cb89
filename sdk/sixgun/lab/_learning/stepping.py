"""The loops of `Tables`, which run once for each table and step."""

from typing import Any

from sixgun.games import AnyGame


def play_moves(states: list[Any], moves: list[int]) -> list[int]:
    """Play a move at each table, and return the numbers of the tables whose match is over."""
    ended = []
    for number, state in enumerate(states):
        state.play(state.actors[0], moves[number])
        if not state.actors:
            ended.append(number)
    return ended


def write_rows(game: AnyGame, states: list[Any], observations: Any, masks: Any) -> list[int]:
    """Fill a row of each flat, zeroed buffer for each table, and return the seats to move."""
    size, actions = len(observations) // len(states), len(masks) // len(states)
    observe, seats = game._observe, []
    for number, state in enumerate(states):
        seat: int = state.actors[0]
        seats.append(seat)
        observe(state, seat, observations[number * size : (number + 1) * size])
        first = number * actions
        move: int
        for move in state.legal(seat):
            masks[first + move] = 1
    return seats
