"""python -m training GAME: make that game's weights or tables again, in place."""

import argparse
import time

import numpy as np

from sixgun.analysis._files import FOLDER
from training import betting, hands, quickdraw
from training.recipes import RECIPES
from training.selfplay import SelfPlay


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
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
    print(f"Wrote to {FOLDER} after {time.process_time():.0f} s of processor time")


def _learn(game: str, seed: int, updates: int | None) -> None:
    recipe = RECIPES[game]
    play = SelfPlay(recipe, seed)
    for _ in range(updates or recipe.updates):
        play.update()
        print(f"update {play.updates}: {play.matches:,} matches, {time.process_time():.0f} s")
    np.savez(FOLDER / f"{game}.npz", **play.weights())


if __name__ == "__main__":
    main()
