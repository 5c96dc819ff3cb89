"""The events, each in its public form and any private one."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any

from sixgun.games.gunslingers._data import Event
from sixgun.games.gunslingers._moves import target
from sixgun.games.gunslingers._showdown import Showdown
from sixgun.games.story import EventForms, Story


class Narrator:
    __slots__ = ("_tell",)

    def __init__(self, story: Story[Event]) -> None:
        self._tell = story.retell

    def round_started(self, round: int, first_seat: int) -> None:
        self._tell(_round_started(round, first_seat))

    def dealt(self, seat: int, cards: Sequence[int]) -> None:
        self._tell(_secret("dealt", {"seat": seat, "cards": [0] * len(cards)}, cards=cards))

    def drew(self, seat: int, cards: Sequence[int]) -> None:
        self._tell(_drew(seat, *cards))

    def flipped(self, seat: int | None, position: int, card: int) -> None:
        self._tell(_flipped(seat, position, card))

    def played(self, seat: int, card: int) -> None:
        self._tell(_played(seat, card))

    def holstered(self, seat: int, card: int, face_up: bool) -> None:
        self._tell(_holstered(seat, card, face_up))

    def discarded(self, seat: int, card: int, position: int | None) -> None:
        self._tell(_discarded(seat, card, position))

    def revealed(self, seat: int, position: int, card: int) -> None:
        self._tell(_revealed(seat, position, card))

    def peeked(self, seat: int, place: int, card: int) -> None:
        self._tell(_peeked(seat, place, card))

    def replaced(self, position: int, old: int, shown: int) -> None:
        cards = {"discarded": old, "replacement": shown}
        self._tell(EventForms(_event("replaced", {"position": position, **cards})))

    def swapped(self, seat: int, own: int, position: int, given: int, taken: int) -> None:
        where = {"seat": seat, "holster_position": own, "street_position": position}
        self._tell(EventForms(_event("swapped", {**where, "given": given, "taken": taken})))

    def turned_down(self, position: int, card: int) -> None:
        self._tell(_turned_down(position, card))

    def kept(self, seat: int, position: int) -> None:
        self._tell(_kept(seat, position))

    def reshuffled(self, deck_size: int) -> None:
        self._tell(_reshuffled(deck_size))

    def turn_limit_reached(self) -> None:
        self._tell(_turn_limit_reached())

    def showdown(self, showdown: Showdown) -> None:
        self._tell(EventForms(Event(showdown=showdown.message())))


# A few thousand events make up nearly all that is ever told, so each is built once.
@lru_cache(maxsize=1 << 13)
def _drew(seat: int, *cards: int) -> EventForms[Event]:
    return _secret("drew", {"seat": seat, "cards": [0] * len(cards)}, cards=cards)


@cache
def _holstered(seat: int, card: int, face_up: bool) -> EventForms[Event]:
    if face_up:
        return EventForms(_event("holstered", {"seat": seat, "card": card, "face_up": True}))
    return _secret("holstered", {"seat": seat}, card=card)


@cache
def _peeked(seat: int, place: int, card: int) -> EventForms[Event]:
    return _secret("peeked", {"seat": seat, "target": target(place)}, card=card)


def _public(kind: str, *names: str) -> Callable[..., EventForms[Event]]:
    """Makes this kind of event from the values of these fields."""
    return cache(lambda *values: EventForms(_event(kind, dict(zip(names, values, strict=True)))))


_round_started = _public("round_started", "round", "first_seat")
_flipped = _public("flipped", "seat", "position", "card")
_played = _public("played", "seat", "card")
_discarded = _public("discarded", "seat", "card", "holster_position")
_revealed = _public("revealed", "seat", "position", "card")
_turned_down = _public("turned_down", "position", "card")
_kept = _public("kept", "seat", "position")
_reshuffled = _public("reshuffled", "deck_size")
_turn_limit_reached = _public("turn_limit_reached")


def _secret(kind: str, public: dict[str, Any], **secret: Any) -> EventForms[Event]:
    """Only the seat that the event names is told the secret fields."""
    return EventForms(_event(kind, public), {public["seat"]: _event(kind, public | secret)})


def _event(kind: str, fields: dict[str, Any]) -> Event:
    nested: dict[str, Any] = {kind: fields}
    return Event(**nested)
