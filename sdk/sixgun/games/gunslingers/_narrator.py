"""The events, each in its public form and any private one."""

from collections.abc import Sequence
from typing import Any

from sixgun.games.gunslingers._moves import target
from sixgun.games.gunslingers._showdown import Showdown
from sixgun.games.gunslingers._tables import Event
from sixgun.games.story import Story


class Narrator:
    __slots__ = ("_story",)

    def __init__(self, story: Story[Event]) -> None:
        self._story = story

    def round_started(self, round: int, first_seat: int) -> None:
        self._public(round_started={"round": round, "first_seat": first_seat})

    def dealt(self, seat: int, cards: Sequence[int]) -> None:
        self._secret("dealt", {"seat": seat, "cards": [0] * len(cards)}, cards=cards)

    def drew(self, seat: int, cards: Sequence[int]) -> None:
        self._secret("drew", {"seat": seat, "cards": [0] * len(cards)}, cards=cards)

    def flipped(self, seat: int | None, position: int, card: int) -> None:
        self._public(flipped={"seat": seat, "position": position, "card": card})

    def played(self, seat: int, card: int) -> None:
        self._public(played={"seat": seat, "card": card})

    def holstered(self, seat: int, card: int, face_up: bool) -> None:
        if face_up:
            self._public(holstered={"seat": seat, "card": card, "face_up": True})
        else:
            self._secret("holstered", {"seat": seat}, card=card)

    def discarded(self, seat: int, card: int, position: int | None) -> None:
        self._public(discarded={"seat": seat, "card": card, "holster_position": position})

    def revealed(self, seat: int, position: int, card: int) -> None:
        self._public(revealed={"seat": seat, "position": position, "card": card})

    def peeked(self, seat: int, place: int, card: int) -> None:
        self._secret("peeked", {"seat": seat, "target": target(place)}, card=card)

    def replaced(self, position: int, old: int, shown: int) -> None:
        self._public(replaced={"position": position, "discarded": old, "replacement": shown})

    def swapped(self, seat: int, own: int, position: int, given: int, taken: int) -> None:
        where = {"seat": seat, "holster_position": own, "street_position": position}
        self._public(swapped={**where, "given": given, "taken": taken})

    def turned_down(self, position: int, card: int) -> None:
        self._public(turned_down={"position": position, "card": card})

    def kept(self, seat: int, position: int) -> None:
        self._public(kept={"seat": seat, "position": position})

    def reshuffled(self, deck_size: int) -> None:
        self._public(reshuffled={"deck_size": deck_size})

    def turn_limit_reached(self) -> None:
        self._public(turn_limit_reached={})

    def showdown(self, showdown: Showdown) -> None:
        self._public(showdown=showdown.message())

    def _public(self, **kind: Any) -> None:
        self._story.tell(Event(**kind))

    def _secret(self, kind: str, public: dict[str, Any], **secret: Any) -> None:
        """Only the seat that the event names is told the secret fields."""
        for_all: dict[str, Any] = {kind: public}
        for_seat: dict[str, Any] = {kind: public | secret}
        self._story.tell(Event(**for_all), {public["seat"]: Event(**for_seat)})
