"""The `champion` bot, which plays the strategy of `sixgun.analysis`. See docs/champion.md."""

from sixgun import analysis
from sixgun.games import AnyBot, AnyGame, AnyTurn, gunslingers, outlaws, quickdraw

__all__ = ["GunslingersChampion", "OutlawsChampion", "QuickdrawChampion"]


class _UsesModel(AnyBot):
    @classmethod
    def check_game(cls, game: AnyGame) -> None:
        analysis.check_game(game)
        super().check_game(game)

    @classmethod
    def setup(cls) -> None:
        if cls.game is not None:
            analysis.prepare(cls.game)


class GunslingersChampion(_UsesModel, gunslingers.Bot):
    files = tuple(map(str, analysis.model_files(gunslingers.GAME)))

    def act(self, turn: gunslingers.Turn) -> gunslingers.Action:
        return turn.action(_choose(turn))


class OutlawsChampion(_UsesModel, outlaws.Bot):
    files = tuple(map(str, analysis.model_files(outlaws.GAME)))

    def act(self, turn: outlaws.Turn) -> outlaws.Action:
        return turn.action(_choose(turn))


class QuickdrawChampion(_UsesModel, quickdraw.Bot):
    files = tuple(map(str, analysis.model_files(quickdraw.GAME)))

    def act(self, turn: quickdraw.Turn) -> quickdraw.Action:
        return turn.action(_choose(turn))


def _choose(turn: AnyTurn) -> int:
    odds = analysis.strategy(turn)
    return turn.rng.choices(list(odds), list(odds.values()))[0]
