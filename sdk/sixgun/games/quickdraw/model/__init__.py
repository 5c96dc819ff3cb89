"""9-Shooter Quick Draw for analysis."""

from collections.abc import Sequence

from sixgun.analysis._model import Model
from sixgun.games import AnyGame
from sixgun.games.quickdraw import GAME, GUNSLINGERS, View, locks_needed
from sixgun.games.quickdraw.model import chances, choices
from sixgun.games.quickdraw.model.race import race
from sixgun.match import MatchLog, Moment

_KINDS = {
    "pick": "picking a gunslinger",
    "reroll": "re-rolling",
    "allow": "not ducking",
    "duck": "ducking",
    "call_foul": "calling a foul",
    "let_go": "letting a foul go",
}


def load(game: AnyGame) -> Model:
    return QuickdrawModel(game)


class QuickdrawModel(Model):
    def __init__(self, game: AnyGame) -> None:
        super().__init__(game)
        for number in GUNSLINGERS:
            race(number)

    def policy(self, view: View, legal: Sequence[int]) -> dict[int, float]:
        values = choices.values(view, legal)
        return {max(values, key=values.__getitem__): 1.0}

    def best(self, view: View, legal: Sequence[int], played: int) -> tuple[int, float]:
        values = choices.values(view, legal, played)
        best = max(values, key=values.__getitem__)
        return best, values[best] - values[played]

    def kind(self, view: View, move: int) -> str:
        action = GAME.action(move)
        if action.HasField("lock"):
            target, faces = race(view.seats[1 - view.seat].out.number), view.seats[view.seat].faces
            if target.stage(faces):
                return "locking early"
            complete = len(action.lock.dice) == locks_needed(view)
            return "locking a whole hand" if complete else "not locking a whole hand"
        return _KINDS.get(action.WhichOneof("kind") or "", "playing a card")

    def chances(self, views: Sequence[View]) -> list[list[float]]:
        firsts = (min(max(chances.chance(view), 0.0), 1.0) for view in views)
        return [[first, 1 - first] for first in firsts]

    def swings(self, log: MatchLog, moments: Sequence[Moment]) -> list[list[float]]:
        # The deal and the chances treat both seats alike, so a deal is expected to give a half.
        swings = [chances.chance(moments[0].view()) - 0.5]
        for moment in moments:
            if rolled := chances.dice_rolled(moment.events()):
                swings.append(chances.luck_of_roll(moment.view(), rolled))
        return [[swing, -swing] for swing in swings]
