"""The events, each in its public form and any private one."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

from sixgun.games.gunslingers._moves import target
from sixgun.games.gunslingers._showdown import Showdown
from sixgun.games.gunslingers._tables import Event
from sixgun.games.story import Story


class Narrator:
    __slots__ = ("_tell",)

    def __init__(self, story: Story[Event]) -> None:
        self._tell = story.tell

    def round_started(self, round: int, first_seat: int) -> None:
        self._public(_spelt("round_started", round=round, first_seat=first_seat))

    def dealt(self, seat: int, cards: Sequence[int]) -> None:
        public = _spelt("dealt", seat=seat, cards=(0,) * len(cards))
        self._secret(public, seat, _spell("dealt", seat=seat, cards=cards))

    def drew(self, seat: int, cards: Sequence[int]) -> None:
        public = _spelt("drew", seat=seat, cards=(0,) * len(cards))
        self._secret(public, seat, _spelt("drew", seat=seat, cards=tuple(cards)))

    def flipped(self, seat: int | None, position: int, card: int) -> None:
        self._public(_spelt("flipped", seat=seat, position=position, card=card))

    def played(self, seat: int, card: int) -> None:
        self._public(_spelt("played", seat=seat, card=card))

    def holstered(self, seat: int, card: int, face_up: bool) -> None:
        whole = _spelt("holstered", seat=seat, card=card, face_up=face_up)
        if face_up:
            self._public(whole)
        else:
            self._secret(_spelt("holstered", seat=seat), seat, whole)

    def discarded(self, seat: int, card: int, position: int | None) -> None:
        self._public(_spelt("discarded", seat=seat, card=card, holster_position=position))

    def revealed(self, seat: int, position: int, card: int) -> None:
        self._public(_spelt("revealed", seat=seat, position=position, card=card))

    def peeked(self, seat: int, place: int, card: int) -> None:
        self._secret(_peek(seat, place, 0), seat, _peek(seat, place, card))

    def replaced(self, position: int, old: int, shown: int) -> None:
        self._public(_spelt("replaced", position=position, discarded=old, replacement=shown))

    def swapped(self, seat: int, own: int, position: int, given: int, taken: int) -> None:
        where = {"seat": seat, "holster_position": own, "street_position": position}
        self._public(_spell("swapped", **where, given=given, taken=taken))

    def turned_down(self, position: int, card: int) -> None:
        self._public(_spelt("turned_down", position=position, card=card))

    def kept(self, seat: int, position: int) -> None:
        self._public(_spelt("kept", seat=seat, position=position))

    def reshuffled(self, deck_size: int) -> None:
        self._public(_spelt("reshuffled", deck_size=deck_size))

    def turn_limit_reached(self) -> None:
        self._public(_spelt("turn_limit_reached"))

    def showdown(self, showdown: Showdown) -> None:
        self._tell(Event(showdown=showdown.message()))

    def _public(self, event: bytes) -> None:
        self._tell(_parse(event))

    def _secret(self, public: bytes, seat: int, private: bytes) -> None:
        self._tell(_parse(public), {seat: _parse(private)})


def _spell(kind: str, **fields: Any) -> bytes:
    nested: dict[str, Any] = {kind: fields}
    return Event(**nested).SerializeToString()


# Parsing an event is several times quicker than building it, so those that recur are kept as bytes.
_spelt = lru_cache(maxsize=1 << 14)(_spell)
_parse = Event.FromString


@cache
def _peek(seat: int, place: int, card: int) -> bytes:
    return _spell("peeked", seat=seat, target=target(place), card=card)
