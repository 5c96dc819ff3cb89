"""The features of a seat's moves, from its own view alone."""

from collections.abc import Sequence
from functools import cache
from itertools import chain
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sixgun.analysis._network import Floats, Groups, Ints, floats, one_hot
from sixgun.games.gunslingers import View
from sixgun.games.gunslingers.model import moves as kinds
from sixgun.games.gunslingers.model.boards import (
    ALONE,
    EMPTY,
    FIRST,
    HOLDS,
    JOKER,
    PAIR_OF,
    RANK_OF,
    RANKS,
    SECOND,
    SLOTS,
    Boards,
    best_first,
    unseen_mask,
)
from sixgun.games.gunslingers.model.moves import MOVES, NONE

_HOT = one_hot(7)
_KIND = np.eye(kinds.KINDS, dtype=np.float32)
_RANK = np.eye(JOKER + 1, dtype=np.float32)
_OF_RANK = _RANK[RANK_OF][:, 1:]
_RIVALS = 4
"""How many rival holsters of each sort are imagined on each board."""
_QUANTILES = 32
_HIDDEN = -1
_APPEAL = floats([0, *[0.4 + 0.012 * rank**2 for rank in RANKS[1:53]], 6, 6])
"""Roughly how likely each card is to be holstered, before it is known to make a pair."""
_WITHOUT = ~HOLDS
_WITHOUT[EMPTY] = True


class Choices:
    """Collects turns, and then works out the features of all their moves at once."""

    def __init__(self, boards: int = 192) -> None:
        self._boards = boards
        self._plain: list[list[float]] = []
        self._hands: list[list[int]] = []
        self._seen: list[list[int]] = []
        self._rivals: list[list[list[int]]] = []
        self._sizes: list[int] = []
        self._now: list[tuple[int, int]] = []
        # An outlook is a street with the seat's cards. A 4, an 8 or a Queen leads to another.
        self._outlooks: list[list[int]] = []
        self._rows: list[tuple[int, ...]] = []

    def add(self, view: View, legal: Sequence[int], also: int | None = None) -> list[int]:
        """Take in a turn. Returns the moves that get a row: those worth a look, and `also`."""
        seats, me, places = view.seats[:], view.seat, view.street[:]
        known: list[int] = [place.card for place in places]
        street = [card if card <= 52 else 0 for card in known]
        holsters: list[list[int]] = [[place.card for place in seat.holster] for seat in seats]
        holster = holsters[me]
        hand = best_first(list(seats[me].hand[:]), street + holster)
        kept = SLOTS - len(holster)
        weaker = holster.index(best_first(holster, street)[-1]) if holster else NONE
        moves = kinds.candidates(legal, hand, kept, weaker, known, holsters)
        slots = [*(holster + hand + [0] * SLOTS)[:SLOTS], 0]
        if also is not None and also not in moves:
            moves.append(also)
            if MOVES[also].holsters and MOVES[also].card not in slots:
                slots[SLOTS - 1] = MOVES[also].card

        hidden = sum(not place.face_up for place in places)
        showing = [place.face_up for place in seats[me].holster]
        rivals = [*range(me + 1, len(seats)), *range(me)]
        self._plain.append(_plain(view, hidden, known, showing, [seats[at] for at in rivals]))
        self._hands.append(hand)
        self._seen.append([view.resolving, *view.discards[:], *known, *hand, *chain(*holsters)])
        imagined = [[*(card or _HIDDEN for card in holsters[at]), 0, 0][:2] for at in rivals]
        self._rivals.append((imagined * _RIVALS)[:_RIVALS])
        held = [*range(len(holster)), EMPTY, EMPTY]
        self._now.append((len(self._outlooks), PAIR_OF[held[0], held[1]]))
        self._outlooks.append([len(self._sizes), *street, *slots])
        for move in moves:
            self._add_move(MOVES[move], view, known, holsters, slots, showing, hidden)
        self._sizes.append(len(moves))
        return moves

    def _add_move(
        self,
        move: kinds.Move,
        view: View,
        known: list[int],
        holsters: list[list[int]],
        slots: list[int],
        showing: list[bool],
        hidden: int,
    ) -> None:
        kind, card, position, own, rival, holsters_it = move
        outlook = self._now[-1][0]
        held, shown = list(range(len(showing))), sum(showing)
        slot = slots.index(card) if card in slots else EMPTY
        spent, lost = slot, 0
        if kind in (kinds.KEEP, kinds.REPLACE):
            position = view.resolving_position
        if kind in (kinds.FOUR, kinds.EIGHT, kinds.REPLACE):
            changed = self._outlooks[outlook][:]
            changed[1 + position] = 0
            if kind == kinds.EIGHT:
                changed[1 + position] = slots[own] if slots[own] <= 52 else 0
                changed[6 + own] = known[position]
            outlook = len(self._outlooks)
            self._outlooks.append(changed)
        if kind in (kinds.EIGHT, kinds.REVEAL):
            shown += not showing[own]
            lost = slots[own]
        elif own != NONE:
            shown -= showing[own]
            spent, lost = held.pop(own), slots[own]
        elif holsters_it:
            spent = EMPTY
        if holsters_it:
            held.append(slot)
            shown += kind != kinds.HOLSTER
        hidden += (kind in (kinds.FOUR, kinds.NINE)) - (kind == kinds.FLIP)
        aimed_at = holsters[rival[0]][rival[1]] if rival else known[position] * (position != NONE)
        first, second, *_ = *held, EMPTY, EMPTY
        self._rows.append(
            (
                *(outlook, PAIR_OF[first, second], first, second, spent, kind, card, lost),
                *(aimed_at, rival is not None, shown, hidden),
            )
        )

    def groups(self) -> Groups:
        outlooks, rows = np.array(self._outlooks), np.array(self._rows)
        now, now_pair = np.array(self._now).T
        unseen = unseen_mask(self._seen)
        odds, at_best = self._odds(outlooks, unseen, now)
        merit = odds.mean(axis=2)

        def standing(outlook: Ints, pair: Ints, first: Ints, second: Ints, spent: Ints) -> Floats:
            """The holster's odds, and its merit after one swap, after two, and after a Jack."""
            left = merit[outlook] * _WITHOUT[spent]
            near = HOLDS[first] | HOLDS[second]
            alone = np.maximum(merit[outlook, ALONE[first]], merit[outlook, ALONE[second]])
            swaps = [(left * near).max(axis=1), left.max(axis=1), alone, at_best[outlook]]
            return np.column_stack([odds[outlook, pair], *swaps])

        outlook, pair, first, second, spent, kind, card, lost, aimed_at, *rest = rows.T
        at_rival, shown, hidden = rest
        before = standing(
            now, now_pair, FIRST[now_pair], SECOND[now_pair], np.full(len(now), EMPTY)
        )
        after = standing(outlook, pair, first, second, spent)
        sizes = np.array(self._sizes)
        ranks = RANK_OF[np.column_stack([outlooks[outlook, 6 + at] for at in (first, second)])]
        features = [
            2 * after - 1,
            4 * (after - np.repeat(before, sizes, axis=0)),
            (hidden == 0)[:, None] * (4 * after[:, :2] - 2),
            _KIND[kind],
            _RANK[RANK_OF[card]][:, 1:],
            hidden[:, None] == np.arange(4),
            *(
                (ranks > 0).sum(axis=1) - 1,
                (ranks == JOKER).sum(axis=1),
                ranks.sum(axis=1) / 14 - 1,
            ),
            *(RANK_OF[lost] / 14, lost > 52, aimed_at > 0, aimed_at > 52, at_rival, shown),
        ]
        in_hand = ~unseen_mask(self._hands) @ _OF_RANK
        shared = [floats(self._plain), 2 * before - 1, in_hand, unseen @ _OF_RANK / 2 - 1]
        return Groups(floats(np.hstack(shared)), floats(np.column_stack(features)), sizes)

    def _odds(self, outlooks: Ints, unseen: NDArray[np.bool_], now: Ints) -> tuple[Floats, Floats]:
        """By outlook and pair: how often it beats one rival and four, as they are and refilled.

        With it comes how often a pair chosen after seeing the board beats four refilled rivals.
        """
        turn, count = outlooks[:, 0], self._boards
        boards = Boards(outlooks[:, 1:6], unseen[turn], count)
        pairs_street = (_OF_RANK[outlooks[now, 1:6]].sum(axis=1) > 0) @ _OF_RANK.T
        weights = np.cumsum(unseen * (_APPEAL + 2.5 * pairs_street), axis=1)
        levels = weights[:, -1:] * ((np.arange(_QUANTILES) + 0.5) / _QUANTILES)
        likely = (weights[:, None, :] < levels[..., None]).sum(axis=2)
        drawn = likely[:, _draws(count)]
        given = np.array(self._rivals).transpose(0, 2, 1)[..., None]
        drawn[:, :, :_RIVALS] = np.where(given == _HIDDEN, drawn[:, :, :_RIVALS], given)
        theirs = boards.of_holsters(drawn[turn, 0], drawn[turn, 1])
        mine = boards.of_pairs(outlooks[:, 6:])
        odds: list[NDArray[Any]] = []
        mean = np.full(count, 1 / count, np.float32)
        for rivals in (theirs[:, :_RIVALS], theirs[:, _RIVALS:]):
            # Two points for each rival that is beaten, and one for a tie.
            points = np.zeros(mine.shape, np.uint8)
            for at in range(_RIVALS):
                rival = np.ascontiguousarray(np.broadcast_to(rivals[:, at, None], mine.shape))
                points += (mine > rival).view(np.uint8)
                points += (mine >= rival).view(np.uint8)
            share = points.astype(np.float32) / (2 * _RIVALS)
            square = share * share
            odds += share @ mean, (square * square) @ mean
        return np.stack(odds, axis=2), share.max(axis=1) ** 4 @ mean


def _plain(
    view: View, hidden: int, known: list[int], showing: list[bool], rivals: list[View.Seat]
) -> list[float]:
    """The features of the table that take no poker to work out."""
    hands = [len(seat.hand) for seat in rivals]
    holsters = [seat.holster[:] for seat in rivals]
    places = [place for holster in holsters for place in holster]
    count = len(rivals)
    return [
        *_HOT[hidden][:6],
        *_HOT[count][1:6],
        *_HOT[view.extra_turns][1:3],
        *_HOT[len(holsters[0])][:3],
        *_HOT[len(showing)][:3],
        known.count(0) / 3,
        view.turn_seat == view.seat,
        view.phase == View.PHASE_TURN,
        min(view.turns_taken / (count + 1), 20) / 8,
        min(len(view.seats[view.seat].hand), 12) / 4 - 1,
        min(hands[0], 12) / 4 - 1,
        min(max(hands), 12) / 4 - 1,
        min(sum(hands) / count, 12) / 4 - 1,
        not hands[0],
        sum(showing),
        len(places) / count - 1,
        sum(place.face_up for place in places) / count,
        sum(not place.card for place in places) / count - 1,
    ]


@cache
def _draws(boards: int) -> Ints:
    """By card of the holster, rival and board: which of the likely cards it is."""
    rng = Random(0)
    firsts = [rng.sample(range(boards), boards) for _ in range(2 * _RIVALS)]
    gaps = [[rng.randrange(2, _QUANTILES - 1) for _ in range(boards)] for _ in firsts]
    draws: Ints = np.array([firsts, np.add(firsts, gaps)]) % _QUANTILES
    return draws
