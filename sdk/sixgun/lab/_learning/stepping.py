"""The loops of `Tables`, which run once for each table and step."""

from typing import Any

from sixgun.games import AnyGame
from sixgun.games._rows import Rows
from sixgun.support.native import i64


def play_moves(states: list[Any], moves: list[int]) -> list[int]:
    """Play a move at each table, and return the numbers of the tables whose match is over."""
    ended = []
    for number, state in enumerate(states):
        state.play(state.actors[0], moves[number])
        if not state.actors:
            ended.append(number)
    return ended


def write_observations(game: AnyGame, states: list[Any], seats: list[int], rows: Rows) -> None:
    observe, size = game.observe, len(rows.ones) // len(states)
    for number, state in enumerate(states):
        rows.start = number * size
        observe(state, seats[number], rows)


def seats_and_masks(states: list[Any], actions: i64) -> tuple[list[int], bytearray]:
    """Return each table's seat to move, and its mask of legal actions, one after another."""
    seats, masks = [], bytearray(len(states) * actions)
    first: i64 = 0
    for state in states:
        seat: int = state.actors[0]
        seats.append(seat)
        move: i64
        for move in state.legal(seat):
            masks[first + move] = 1
        first += actions
    return seats, masks
