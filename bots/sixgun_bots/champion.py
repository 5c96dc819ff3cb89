"""The `champion` bot, which plays the strategy of `sixgun.analysis`. See docs/champion.md."""

from typing import Any

from sixgun import analysis
from sixgun.games import AnyBot, AnyGame, AnyTurn, gunslingers, outlaws, quickdraw

__all__ = ["GunslingersChampion", "OutlawsChampion", "QuickdrawChampion"]


class _Champion(AnyBot):
    @classmethod
    def check_game(cls, game: AnyGame) -> None:
        super().check_game(game)
        analysis.check_game(game)

    @classmethod
    def setup(cls) -> None:
        assert cls.game
        analysis.prepare(cls.game)

    def act(self, turn: AnyTurn) -> Any:
        odds = analysis.strategy(turn)
        return turn.action(turn.rng.choices(list(odds), list(odds.values()))[0])


class GunslingersChampion(_Champion, gunslingers.Bot):
    files = tuple(map(str, analysis.model_files(gunslingers.GAME)))


class OutlawsChampion(_Champion, outlaws.Bot):
    files = tuple(map(str, analysis.model_files(outlaws.GAME)))


class QuickdrawChampion(_Champion, quickdraw.Bot):
    files = tuple(map(str, analysis.model_files(quickdraw.GAME)))
