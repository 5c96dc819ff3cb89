"""Dice and hands other than the standard ones: checking them, and reading them from a view."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import combinations
from typing import TypeAlias

from sixgun import cards
from sixgun.cards import Card, show
from sixgun.errors import BadSetup
from sixgun.games.quickdraw._data import DICE, GUNSLINGERS, LONGEST_HAND, SIDES
from sixgun.games.quickdraw._dice import STANDARD, CardTables, Rows, shared_tables
from sixgun.v1.quickdraw_pb2 import QuickdrawView as View

Cards: TypeAlias = str | Iterable[int]
"""Text such as "As 10h X1", or the cards themselves."""


def card_tables(view: View) -> CardTables:
    """The tables of the game that a view comes from: the standard ones, or a variant's."""
    return _read(view.tables.SerializeToString()) if view.HasField("tables") else STANDARD


@lru_cache(maxsize=64)
def _read(encoded: bytes) -> CardTables:
    tables = View.Tables.FromString(encoded)
    return checked_tables(
        [die.faces for die in tables.dice], [each.hand for each in tables.gunslingers]
    )


def checked_tables(
    dice: Iterable[Cards] | None, hands: Iterable[Cards] | Mapping[int, Cards] | None
) -> CardTables:
    """Return the standard tables with these changes. Raises BadSetup if they cannot work."""
    if isinstance(hands, Mapping):
        for number in hands.keys() - GUNSLINGERS.keys():
            raise BadSetup(f"gunslingers are numbered 1 to {len(GUNSLINGERS)}, not {number!r}")
        hands = list({**GUNSLINGERS, **hands}.values())
    faces = DICE if dice is None else _rows(dice, "dice", "die", range(len(DICE)))
    targets = _rows(GUNSLINGERS.values() if hands is None else hands, "hands", "hand", GUNSLINGERS)
    _check_dice(faces)
    for number, hand in enumerate(targets, 1):
        _check_hand(f"hand {number} ({show(hand)})", hand, faces)
    return shared_tables(faces, targets)


def _rows(given: Iterable[Cards], plural: str, noun: str, numbers: Iterable[int]) -> Rows:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise BadSetup(f"{plural} must be a list, with the cards of each {noun}, not {given!r}")
    rows, labels = list(given), [f"{noun} {number}" for number in numbers]
    if len(rows) != len(labels):
        raise BadSetup(f"there must be {len(labels)} {plural}, not {len(rows)}")
    return tuple(map(_cards, labels, rows))


def _cards(label: str, row: Cards) -> tuple[Card, ...]:
    try:
        values = cards.parse(row) if isinstance(row, str) else list(row)
    except (TypeError, ValueError) as error:
        raise BadSetup(f"{label}: {error}") from None
    for value in values:
        if value not in cards.DECK:
            raise BadSetup(f"{label}: {value!r} is not a card")
    return tuple(cards.DECK[int(value) - 1] for value in values)


def _check_dice(dice: Rows) -> None:
    for number, faces in enumerate(dice):
        if len(faces) != SIDES:
            raise BadSetup(f"die {number} must have {SIDES} faces, not {len(faces)}")
    every = [face for faces in dice for face in faces]
    if missing := [card for card in cards.DECK if card not in every]:
        repeated = [card for card in cards.DECK if every.count(card) > 1]
        raise BadSetup(
            "the dice must show each card of the deck once, "
            f"but they repeat {show(repeated)} and lack {show(missing)}"
        )


def _check_hand(label: str, hand: tuple[Card, ...], dice: Rows) -> None:
    if not 1 <= len(hand) <= LONGEST_HAND:
        raise BadSetup(f"{label} must have 1 to {LONGEST_HAND} cards, not {len(hand)}")
    if any(map(cards.is_joker, hand)):
        raise BadSetup(f"{label} cannot have a Joker, which is wild")
    for one, other in combinations(hand, 2):
        if one == other:
            raise BadSetup(f"{label} has {show(one)} twice")
        for number, faces in enumerate(dice):
            if one in faces and other in faces:
                raise BadSetup(
                    f"{label} cannot be rolled: {show(one)} and {show(other)} "
                    f"are both on die {number}"
                )
