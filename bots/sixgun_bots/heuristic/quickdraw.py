"""A rule-of-thumb player of 9-Shooter Quick Draw."""

from sixgun.games import quickdraw
from sixgun.games.quickdraw import Action, View

__all__ = ["Shooter"]


class Shooter(quickdraw.Bot):
    """Locks all it can, rolls the dice likeliest to help, and hinders an opponent about to win."""

    def act(self, turn: quickdraw.Turn) -> Action:
        view = turn.view
        mine, theirs = view.seats[view.seat], view.seats[1 - view.seat]
        if mine.asked == View.QUESTION_DUCK and quickdraw.DUCK in mine.cards:
            return Action(duck=Action.Duck())
        if mine.asked in (View.QUESTION_CALL, View.QUESTION_MOVE) and _saw_foul(theirs):
            return Action(call_foul=Action.CallFoul())
        if mine.asked == View.QUESTION_MOVE:
            return _hinder(view) or _best_reroll(view)
        return turn.default


def _saw_foul(theirs: View.Seat) -> bool:
    return theirs.last_reroll.open_to_call and quickdraw.is_foul(theirs.last_reroll)


def _hinder(view: View) -> Action | None:
    mine, theirs = view.seats[view.seat], view.seats[1 - view.seat]
    if theirs.wait or quickdraw.locks_needed(view, 1 - view.seat) > 1:
        return None
    if quickdraw.BUTTERFINGERS in mine.cards and theirs.locked:
        return Action(butterfingers=Action.Butterfingers(die=theirs.locked[0]))
    if quickdraw.HEAD_START in mine.cards:
        return Action(head_start=Action.HeadStart())
    return None


def _best_reroll(view: View) -> Action:
    helpful = quickdraw.helpful_faces(view)
    groups = quickdraw.matching_groups(view)
    return quickdraw.reroll(max(groups, key=lambda dice: sum(die in helpful for die in dice)))
