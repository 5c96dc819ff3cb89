"""A match of Liar's Dice in progress."""

from collections.abc import Sequence
from copy import copy
from typing import Self

from sixgun.games import EVERYTHING, State
from sixgun.games.chance import Stream
from sixgun.games.state import rank_by
from sixgun.games.story import Story

from .liars_dice_pb2 import Bid, Cup, Event, Showdown, View

FACES, MOST_DICE, MOST_SEATS = 6, 5, 6
MOST_BIDS = FACES * MOST_DICE * MOST_SEATS
CALL = 0

Dice = tuple[int, ...]
Made = tuple[int, int]
"""A seat, and the bid that it made."""


def move_of(count: int, face: int) -> int:
    """A higher bid has a higher id."""
    return (count - 1) * FACES + face


def bid_of(move: int) -> tuple[int, int]:
    return (move - 1) // FACES + 1, (move - 1) % FACES + 1


class Table(State[View]):
    """A move replaces fields and never alters one, so copies can share them."""

    def __init__(self, cups: list[Dice], luck: Stream, story: Story[Event] | None) -> None:
        self.cups, self.luck, self.story = cups, luck, story
        self.bids: tuple[Made, ...] = ()
        self.out: tuple[int, ...] = ()
        self.last: tuple[int, Made, list[Dice], int] | None = None
        """The last showdown's caller, bid, cups and loser."""

    def copy(self) -> Self:
        twin = copy(self)
        twin.luck, twin.story = self.luck.copy(), None
        return twin

    def roll(self, opener: int) -> None:
        self.cups = [tuple(sorted(1 + self.luck.below(FACES) for _ in cup)) for cup in self.cups]
        self.actors = (opener,)
        for seat, cup in enumerate(self.cups):
            if self.story and cup:
                public = Event(rolled=Event.Rolled(seat=seat, cup=Cup(dice=[0] * len(cup))))
                private = Event(rolled=Event.Rolled(seat=seat, cup=Cup(dice=cup)))
                self.story.tell(public, {seat: private})

    def legal(self, seat: int) -> Sequence[int]:
        if seat not in self.actors:
            return ()
        past_the_highest = FACES * sum(map(len, self.cups)) + 1
        if not self.bids:
            return range(1, past_the_highest)
        return (CALL, *range(self.bids[-1][1] + 1, past_the_highest))

    def _apply(self, seat: int, move: int) -> None:
        if move == CALL:
            self.call_liar(seat)
            return
        self.bids += ((seat, move),)
        self.actors = (self.first_with_dice(seat + 1),)
        if self.story:
            self.story.tell(Event(bid=_bid(self.bids[-1])))

    def call_liar(self, caller: int) -> None:
        bidder, move = self.bids[-1]
        count, face = bid_of(move)
        loser = caller if sum(cup.count(face) for cup in self.cups) >= count else bidder
        self.last, self.bids = (caller, self.bids[-1], self.cups, loser), ()
        if self.story:
            self.story.tell(Event(showdown=self.showdown()))
        self.cups = [cup[1:] if seat == loser else cup for seat, cup in enumerate(self.cups)]
        if not self.cups[loser]:
            self.out += (loser,)
        if len(self.out) == len(self.cups) - 1:
            self.actors = ()
        else:
            self.roll(opener=self.first_with_dice(loser))

    def first_with_dice(self, start: int) -> int:
        seats = (seat % len(self.cups) for seat in range(start, start + len(self.cups)))
        return next(seat for seat in seats if self.cups[seat])

    def showdown(self) -> Showdown | None:
        if self.last is None:
            return None
        caller, bid, cups, loser = self.last
        return Showdown(caller=caller, bid=_bid(bid), cups=[Cup(dice=c) for c in cups], loser=loser)

    def view(self, viewer: int) -> View:
        return View(
            seat=viewer if viewer >= 0 else None,
            cups=[
                Cup(dice=cup if viewer in (seat, EVERYTHING) or not self.actors else [0] * len(cup))
                for seat, cup in enumerate(self.cups)
            ],
            bids=map(_bid, self.bids),
            actor=self.actors[0] if self.actors else None,
            out=self.out,
            last_showdown=self.showdown(),
        )

    def scores(self) -> Sequence[int]:
        return [len(cup) for cup in self.cups]

    def ranks(self) -> Sequence[int]:
        lasted = {seat: place for place, seat in enumerate(self.out)}
        return rank_by([(len(cup), lasted.get(seat, 0)) for seat, cup in enumerate(self.cups)])

    def is_out(self, seat: int) -> bool:
        return seat in self.out


def _bid(made: Made) -> Bid:
    count, face = bid_of(made[1])
    return Bid(seat=made[0], count=count, face=face)
