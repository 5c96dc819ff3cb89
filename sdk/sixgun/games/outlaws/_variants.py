"""Card tables other than the standard ones: checking them, and reading them from a view."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from numbers import Integral
from typing import Any

from sixgun.errors import BadSetup
from sixgun.games.outlaws._data import (
    GANG_SIZE,
    MAX_SEATS,
    REWARD_COUNTS,
    REWARD_NAMES,
    ROW,
    STANDARD,
    TOP_DUEL_SPEED,
    TOP_SPEED,
    WANTED_DECK,
    WANTED_NAMES,
    CardTables,
)
from sixgun.v1.outlaws_pb2 import OutlawsView as View

_FEWEST_REWARDS = MAX_SEATS * ROW
_MOST_REWARDS = 100


def card_tables(view: View) -> CardTables:
    """The tables of the game that a view comes from: the standard ones, or a variant's."""
    return _read(view.tables.SerializeToString()) if view.HasField("tables") else STANDARD


@lru_cache(maxsize=64)
def _read(encoded: bytes) -> CardTables:
    tables = View.Tables.FromString(encoded)
    if len(tables.reward_counts) != len(REWARD_COUNTS):
        raise BadSetup(f"a view's tables count {len(REWARD_COUNTS)} kinds of reward card")
    return checked_tables(
        [gang.speeds for gang in tables.gangs],
        tables.sheriff_speeds,
        dict(zip(REWARD_COUNTS, tables.reward_counts, strict=True)),
    )


def checked_tables(
    gangs: Iterable[Iterable[int]] | None,
    sheriffs: Iterable[int] | Mapping[Any, int] | None,
    rewards: Mapping[Any, int] | None,
) -> CardTables:
    """Return the standard tables with these changes. Raises BadSetup if they cannot work."""
    rows = STANDARD.gangs if gangs is None else _gangs(_listed("gangs", gangs))
    speeds = _sheriffs({} if sheriffs is None else sheriffs)
    counts = _rewards({} if rewards is None else rewards)
    standard = STANDARD.gangs, [*STANDARD.sheriff_speeds.values()], [*REWARD_COUNTS.values()]
    if (rows, speeds, counts) == standard:
        return STANDARD
    message = View.Tables(
        gangs=[View.Tables.Gang(speeds=row) for row in rows],
        sheriff_speeds=speeds,
        reward_counts=counts,
    )
    return CardTables(rows, speeds, counts, message.SerializeToString())


def _gangs(gangs: list[Any]) -> tuple[tuple[int, ...], ...]:
    if len(gangs) != MAX_SEATS:
        raise BadSetup(f"there must be {MAX_SEATS} gangs, one for each seat, not {len(gangs)}")
    rows = []
    for number, gang in enumerate(gangs):
        speeds = _listed(f"gang {number}", gang)
        if len(speeds) != GANG_SIZE:
            raise BadSetup(f"gang {number} must have {GANG_SIZE} speeds, not {len(speeds)}")
        what = f"a speed in gang {number}"
        rows.append(tuple(sorted(_whole(what, speed, 1, TOP_SPEED) for speed in speeds)))
    return tuple(rows)


def _sheriffs(sheriffs: Iterable[int] | Mapping[Any, int]) -> list[int]:
    if not isinstance(sheriffs, Mapping):
        speeds = _listed("sheriffs", sheriffs)
        if len(speeds) == len(WANTED_DECK) // 2:
            speeds = [speed for speed in speeds for _ in ("black", "red")]
        if len(speeds) != len(WANTED_DECK):
            raise BadSetup(
                "sheriffs must have 5 speeds, for the ranks from 10 to Ace, "
                f"or 10, for the black and the red card of each, not {len(speeds)}"
            )
        sheriffs = dict(zip(WANTED_DECK, speeds, strict=True))
    chosen = {**STANDARD.sheriff_speeds, **_by_card("wanted", WANTED_NAMES, sheriffs)}
    return [
        _whole(f"the speed of the {WANTED_NAMES[card]}'s sheriff", speed, 1, TOP_DUEL_SPEED)
        for card, speed in chosen.items()
    ]


def _rewards(rewards: Mapping[Any, int]) -> list[int]:
    if not isinstance(rewards, Mapping):
        raise BadSetup(f"rewards must be a dictionary such as {{'Dead Eye': 4}}, not {rewards!r}")
    chosen = {**REWARD_COUNTS, **_by_card("reward", REWARD_NAMES, rewards)}
    counts = [
        _whole(f"the count of {REWARD_NAMES[card]}", count, 0, _MOST_REWARDS)
        for card, count in chosen.items()
    ]
    if not _FEWEST_REWARDS <= sum(counts) <= _MOST_REWARDS:
        raise BadSetup(
            f"the reward deck must have {_FEWEST_REWARDS} to {_MOST_REWARDS} cards, "
            f"so that every outlaw can hold one, not {sum(counts)}"
        )
    return counts


def _by_card(deck: str, names: Mapping[Any, str], given: Mapping[Any, int]) -> dict[Any, int]:
    """Key a table by card. It may be given by a card's name, in any letter case, or by value."""
    cards = {name.lower(): card for card, name in names.items()}
    found = {}
    for key, value in given.items():
        card = cards.get(key.strip().lower().replace("_", " ")) if isinstance(key, str) else key
        if card not in names:
            raise BadSetup(f"there is no {deck} card {key!r}: they are {', '.join(names.values())}")
        found[card] = value
    return found


def _listed(what: str, items: object) -> list[Any]:
    if isinstance(items, str | Mapping) or not isinstance(items, Iterable | Sequence):
        raise BadSetup(f"{what} must be a list, not {items!r}")
    return list(items)


def _whole(what: str, number: object, low: int, high: int) -> int:
    if (
        isinstance(number, bool)
        or not isinstance(number, Integral)
        or not low <= int(number) <= high
    ):
        raise BadSetup(f"{what} must be a whole number from {low} to {high}, not {number!r}")
    return int(number)
