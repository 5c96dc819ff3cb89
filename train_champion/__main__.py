"""python -m train_champion GAME: make that game's weights or tables again, in place."""

import argparse
import time
from pathlib import Path

import numpy as np

from sixgun import analysis, games
from train_champion import betting, hands, quickdraw
from train_champion.recipes import RECIPES
from train_champion.selfplay import SelfPlay


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m train_champion", description=__doc__)
    parser.add_argument("game", choices=[*RECIPES, "quickdraw"])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--updates", type=int, help="by default, as many as the shipped weights had"
    )
    arguments = parser.parse_args()
    if arguments.game == "quickdraw":
        quickdraw.write(arguments.seed)
    else:
        if arguments.game == "gunslingers":
            hands.write()
        else:
            betting.write()
        _learn(arguments.game, arguments.seed, arguments.updates)
    print(f"Wrote to {_folder(arguments.game)} after {time.process_time():.0f} s of processor time")


def _folder(game: str) -> Path:
    return analysis.model_files(games.get(game))[0].parent


def _learn(game: str, seed: int, updates: int | None) -> None:
    recipe = RECIPES[game]
    play = SelfPlay(recipe, seed)
    for _ in range(updates or recipe.updates):
        play.update()
        print(f"update {play.updates}: {play.matches:,} matches, {time.process_time():.0f} s")
    np.savez(_folder(game) / f"{game}.npz", **play.weights())


if __name__ == "__main__":
    main()
