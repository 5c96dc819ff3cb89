"""The `champion` bot, which plays the strategy of `sixgun.analysis`. See docs/champion.md."""

from sixgun import analysis
from sixgun.games import AnyTurn, gunslingers, outlaws, quickdraw

__all__ = ["GunslingersChampion", "OutlawsChampion", "QuickdrawChampion"]


class GunslingersChampion(gunslingers.Bot):
    files = tuple(map(str, analysis.model_files(gunslingers.GAME)))

    @classmethod
    def setup(cls) -> None:
        analysis.prepare(gunslingers.GAME)

    def act(self, turn: gunslingers.Turn) -> gunslingers.Action:
        return turn.action(_choose(turn))


class OutlawsChampion(outlaws.Bot):
    files = tuple(map(str, analysis.model_files(outlaws.GAME)))

    @classmethod
    def setup(cls) -> None:
        analysis.prepare(outlaws.GAME)

    def act(self, turn: outlaws.Turn) -> outlaws.Action:
        return turn.action(_choose(turn))


class QuickdrawChampion(quickdraw.Bot):
    files = tuple(map(str, analysis.model_files(quickdraw.GAME)))

    @classmethod
    def setup(cls) -> None:
        analysis.prepare(quickdraw.GAME)

    def act(self, turn: quickdraw.Turn) -> quickdraw.Action:
        return turn.action(_choose(turn))


def _choose(turn: AnyTurn) -> int:
    odds = analysis.strategy(turn)
    return turn.rng.choices(list(odds), list(odds.values()))[0]
