"""The features of each seat's standing in the round, for one who sees every seat's cards."""

import numpy as np
from numpy.typing import NDArray

from sixgun.analysis._network import Groups, floats, one_hot
from sixgun.games.gunslingers import View
from sixgun.games.gunslingers.model.boards import (
    ALONE,
    EMPTY,
    HOLDS,
    JOKER,
    PAIR_OF,
    RANK_OF,
    SLOTS,
    Boards,
    best_first,
    unseen_mask,
)

_BOARDS = 40
_HOT = one_hot(7)
_OF_RANK = np.eye(JOKER + 1, dtype=np.float32)[RANK_OF][:, 1:]
_HELD = np.array([PAIR_OF[EMPTY, EMPTY], PAIR_OF[0, EMPTY], PAIR_OF[0, 1]])
_ONE_SWAP = np.array([HOLDS[EMPTY], HOLDS[0], HOLDS[0] | HOLDS[1]])
"""By the number of cards in a holster: the pairs that one more move can make."""


class Standings:
    """Collects tables. A Main Street card that no seat has seen counts as not yet dealt."""

    def __init__(self) -> None:
        self._shared: list[list[float]] = []
        self._plain: list[list[float]] = []
        self._seen: list[list[int]] = []
        self._hands: list[list[int]] = []
        self._seats: list[list[int]] = []
        self._sizes: list[int] = []

    def add(self, view: View) -> None:
        seats, places = view.seats[:], view.street[:]
        known: list[int] = [
            place.card if place.face_up or place.turned_down or place.peeked_by else 0
            for place in places
        ]
        street = [card if card <= 52 else 0 for card in known]
        seen = [view.resolving, *view.discards[:], *known]
        count, to_act, turn_seat = len(seats), view.to_act[:], view.turn_seat
        hidden = sum(not place.face_up for place in places)
        surrendering = view.phase == View.PHASE_SURRENDER
        for number, seat in enumerate(seats):
            holster: list[int] = [place.card for place in seat.holster]
            hand = best_first(list(seat.hand[:]), street + holster)
            seen += holster + hand
            self._hands.append(hand)
            slots = (holster + hand + [0] * SLOTS)[:SLOTS]
            self._seats.append([len(holster), *street, *slots, 0])
            wait = (number - turn_seat) % count
            self._plain.append(
                [
                    *_HOT[min(wait, 3)][:4],
                    *_HOT[len(holster)][:3],
                    *_HOT[(hidden - 1 - wait) % count][:2],
                    view.extra_turns * (not wait),
                    surrendering and number in to_act,
                    not surrendering and number in to_act and view.phase != View.PHASE_TURN,
                    min(len(hand), 12) / 4 - 1,
                    sum(place.face_up for place in seat.holster),
                ]
            )
        self._seen.append(seen)
        self._sizes.append(count)
        self._shared.append(
            [
                *_HOT[hidden][:6],
                *_HOT[count][2:],
                *_HOT[view.extra_turns][1:3],
                street.count(0) / 3,
                view.phase == View.PHASE_TURN,
                surrendering,
            ]
        )

    def groups(self) -> Groups:
        seats, sizes = np.array(self._seats), np.array(self._sizes)
        held, lines = seats[:, 0], np.arange(len(seats))
        starts, counts = np.repeat(np.cumsum(sizes) - sizes, sizes), np.repeat(sizes, sizes)
        # Each seat's rivals in the order of play, repeated up to the size of the largest table.
        steps = 1 + np.arange(sizes.max() - 1)[:, None] % (counts - 1)
        rivals = starts + (lines - starts + steps) % counts

        def points(mine: NDArray[np.uint16], theirs: NDArray[np.uint16]) -> NDArray[np.uint8]:
            return (mine > theirs).view(np.uint8) + (mine >= theirs).view(np.uint8)

        unseen = np.repeat(unseen_mask(self._seen), sizes, axis=0)
        pairs = Boards(seats[:, 1:6], unseen, _BOARDS).of_pairs(seats[:, 6:])
        now, foreseen = pairs[lines, _HELD[held]], pairs.max(axis=1)
        mean = np.full(_BOARDS, 1 / _BOARDS, np.float32)
        marks = [points(pairs, each[rivals].max(axis=0)[:, None]) for each in (now, foreseen)]
        merit = (marks[0] + marks[1]).astype(np.float32) @ mean + 1e-5 * (pairs @ mean)
        best = pairs[lines, merit.argmax(axis=1)]
        swapped = pairs[lines, (merit * _ONE_SWAP[held]).argmax(axis=1)]
        stays = ALONE[(merit[:, ALONE[1]] > merit[:, ALONE[0]]).astype(int)]
        after_jack = pairs[lines, np.where(held == 2, stays, _HELD[0])]
        versions = np.stack([after_jack, now, swapped, best, foreseen], axis=1)
        against = points(versions[:, :, None], versions[rivals].max(axis=0)[:, None])
        shares = (against.astype(np.float32) @ mean).reshape(len(seats), -1) - 1

        plain = floats(self._plain)
        own = np.hstack([plain, ~unseen_mask(self._hands) @ _OF_RANK])
        return Groups(floats(self._shared), floats(np.hstack([shares, own, own[rivals[0]]])), sizes)
