"""The events, each in its public form and any private one."""

from sixgun.games._story_writer import StoryWriter
from sixgun.games.gunslingers._data import STREET_SIZE, holster_at
from sixgun.games.gunslingers._showdown import Showdown
from sixgun.v1 import _encode_gunslingers as encode


class Narrator(StoryWriter):
    __slots__ = ()

    def round_started(self, round: int, first_seat: int) -> None:
        self.tell(encode.event_round_started(round, first_seat))

    def dealt(self, seat: int, cards: list[int]) -> None:
        public = encode.event_dealt(seat, [0] * len(cards))
        self.tell_secret(seat, encode.event_dealt(seat, cards), public)

    def drew(self, seat: int, cards: list[int]) -> None:
        public = encode.event_drew(seat, [0] * len(cards))
        self.tell_secret(seat, encode.event_drew(seat, cards), public)

    def flipped(self, seat: int | None, position: int, card: int) -> None:
        self.tell(encode.event_flipped(seat, position, card))

    def played(self, seat: int, card: int) -> None:
        self.tell(encode.event_played(seat, card))

    def holstered(self, seat: int, card: int, face_up: bool) -> None:
        event = encode.event_holstered(seat, card, face_up)
        if face_up:
            self.tell(event)
        else:
            self.tell_secret(seat, event, public=encode.event_holstered(seat))

    def discarded(self, seat: int, card: int, position: int | None) -> None:
        self.tell(encode.event_discarded(seat, card, position))

    def revealed(self, seat: int, position: int, card: int) -> None:
        self.tell(encode.event_revealed(seat, position, card))

    def peeked(self, seat: int, place: int, card: int) -> None:
        if place < STREET_SIZE:
            target = encode.action_target(street=place)
        else:
            owner, position = holster_at(place)
            target = encode.action_target(seat=owner, holster=position)
        public = encode.event_peeked(seat, target)
        self.tell_secret(seat, encode.event_peeked(seat, target, card), public)

    def replaced(self, position: int, discarded: int, replacement: int) -> None:
        self.tell(encode.event_replaced(position, discarded, replacement))

    def swapped(self, seat: int, own: int, position: int, given: int, taken: int) -> None:
        self.tell(encode.event_swapped(seat, own, position, given, taken))

    def turned_down(self, position: int, card: int) -> None:
        self.tell(encode.event_turned_down(position, card))

    def kept(self, seat: int, position: int) -> None:
        self.tell(encode.event_kept(seat, position))

    def reshuffled(self, deck_size: int) -> None:
        self.tell(encode.event_reshuffled(deck_size))

    def turn_limit_reached(self) -> None:
        self.tell(encode.event_turn_limit_reached())

    def showdown(self, showdown: Showdown) -> None:
        self.tell(encode.event_showdown(showdown.encoded()))
