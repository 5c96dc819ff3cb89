"""9-Shooter Quick Draw: the dice go by rule, and search decides when to spend a card."""

import math
from collections.abc import Sequence
from functools import cache

from sixgun.games import EVERYTHING, State, quickdraw
from sixgun.games.quickdraw import GAME, Action, View
from sixgun_bots.search.core import Guide, search

__all__ = ["QuickdrawSearch"]

_CARD_IN_HAND = 0.15
"""What a card that is saved adds to the log-odds of the match, if it has a duel to be used in."""
_DICE_PER_ROLL = (0, 1, 1.3, 1.7, 2.1, 2.5, 2.9, 3.3)
"""Roughly how many of so many dice match."""


class QuickdrawSearch(quickdraw.Bot):
    budget = 200

    def act(self, turn: quickdraw.Turn) -> Action:
        return turn.action(search(QuickdrawGuide(turn), self.budget))


class QuickdrawGuide(Guide[View]):
    def candidates(self) -> Sequence[int]:
        view, turn = self.view, self.turn
        usual = _by_rule(view) or turn.default_move
        asked = view.seats[self.seat].asked
        if asked == View.QUESTION_DUCK and view.options.pace == quickdraw.Options.PACE_BEATS:
            return turn.moves
        if asked != View.QUESTION_MOVE or not view.seats[self.seat].cards:
            return [usual]
        # A card does most when the duel is about to be decided.
        if min(_missing(view, 0)[0], _missing(view, 1)[0]) > 1:
            return [usual]
        cards = [move for move in turn.moves if move in _card_plays()]
        # In a live race, thinking costs rolls.
        if view.options.pace == quickdraw.Options.PACE_LIVE:
            return cards[:1] or [usual]
        return [usual, *cards]

    def policy(self, world: State[View], view: View) -> int:
        return _by_rule(view) or world.default(view.seat)

    def is_far_enough(self, view: View) -> bool:
        return view.elapsed > self.view.elapsed

    def worth(self, world: State[View]) -> float:
        if not world.actors:
            return super().worth(world)
        view = world.view(EVERYTHING)
        mine, theirs = view.seats[self.seat], view.seats[1 - self.seat]
        lives, rivals = mine.gunslingers_left, theirs.gunslingers_left
        cards = len(mine.cards) - len(theirs.cards)
        if view.phase == View.PHASE_PICK:
            return _match_chance(lives, rivals, cards)
        duel = _duel_chance(view, self.seat)
        won, lost = _match_chance(lives, rivals - 1, cards), _match_chance(lives - 1, rivals, cards)
        return duel * won + (1 - duel) * lost


def _by_rule(view: View) -> int | None:
    """The move for a seat that saves its cards, or None where the default will do."""
    mine, theirs = view.seats[view.seat], view.seats[1 - view.seat]
    if mine.asked == View.QUESTION_PICK:
        return None
    if mine.asked == View.QUESTION_DUCK:
        return GAME.action_id(Action(duck=Action.Duck())) if quickdraw.DUCK in mine.cards else None
    if mine.asked == View.QUESTION_LOCK:
        # A die keeps its face until it is rolled, and Butterfingers can name only a locked one.
        return GAME.action_id(quickdraw.lock([])) if _missing(view, view.seat)[0] else None
    if theirs.last_reroll.open_to_call and quickdraw.is_foul(theirs.last_reroll):
        return GAME.action_id(Action(call_foul=Action.CallFoul()))
    if mine.asked == View.QUESTION_MOVE:
        dice = _best_reroll(view, view.seat, _missing(view, view.seat)[1])
        return GAME.action_id(quickdraw.reroll(dice)) if dice else None
    return None


def _missing(view: View, seat: int) -> tuple[int, dict[int, int]]:
    """How many more dice must show a helpful face, and how many such faces each other die has."""
    faces = view.seats[seat].faces
    helpful = quickdraw.helpful_faces(view, seat)
    hopes = {die: len(good) for die, good in helpful.items() if faces[die] not in good}
    return max(0, quickdraw.locks_needed(view, seat) - len(helpful) + len(hopes)), hopes


def _best_reroll(view: View, seat: int, hopes: dict[int, int]) -> list[int]:
    if view.seats[seat].fan:
        return list(hopes)
    groups = [
        [die for die in dice if die in hopes] for dice in quickdraw.matching_groups(view, seat)
    ]
    return max(groups, key=lambda dice: sum(hopes[die] for die in dice))


def _rolls_left(view: View, seat: int) -> tuple[float, float]:
    """The mean and variance of the rolls that a seat still needs."""
    needed, hopes = _missing(view, seat)
    mean, variance = float(view.seats[seat].wait), 0.0
    for found in range(needed):
        hit = sum(hopes.values()) / len(hopes) * _DICE_PER_ROLL[len(hopes) - found] / 6
        mean += 1 / hit
        variance += (1 - hit) / hit**2
        if not found:
            # The next roll is known to be better or worse than most.
            mean += 1 - sum(hopes[die] for die in _best_reroll(view, seat, hopes)) / 6 / hit
    return mean, variance


def _duel_chance(view: View, seat: int) -> float:
    (mine, my_variance), (theirs, their_variance) = (_rolls_left(view, s) for s in (seat, 1 - seat))
    return _logistic(2 * (theirs - mine) / math.sqrt(my_variance + their_variance + 0.1))


@cache
def _match_chance(lives: int, rivals: int, more_cards: int) -> float:
    """Between duels, which are taken to be even but for the cards."""
    if not lives or not rivals:
        return float(lives > 0)
    even = (_match_chance(lives, rivals - 1, 0) + _match_chance(lives - 1, rivals, 0)) / 2
    return _logistic(math.log(even / (1 - even)) + _CARD_IN_HAND * more_cards)


def _logistic(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2


@cache
def _card_plays() -> set[int]:
    kinds = ("head_start", "butterfingers", "fan_the_hammer")
    return {m for m, action in enumerate(GAME.all_actions()) if action.WhichOneof("kind") in kinds}
