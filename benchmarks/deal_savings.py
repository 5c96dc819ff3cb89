"""Measures what repeating deals saves: python -m benchmarks.deal_savings [MATCHES]"""

import sys
from importlib.resources import files
from statistics import fmean, variance

from sixgun import games
from sixgun.lab._arena.executors import choose_executor
from sixgun.lab._arena.measuring import Arena
from sixgun.lab._arena.terms import checked_terms
from sixgun.loading import load_bot


def starter(game):
    names = {}
    exec(files(f"sixgun.games.{game}").joinpath("starter.py.txt").read_text("utf-8"), names)
    return names["MyBot"]


def slipping(game):
    class Slipping(load_bot("heuristic", games.get(game))):
        def act(self, turn):
            action = super().act(turn)
            return turn.rng.choice(turn.legal) if turn.rng.random() < 0.05 else action

    return Slipping


def main(matches=2000):
    for game in games.NAMES:
        for rival in (starter(game), slipping(game)):
            run = Arena(checked_terms(game, matches=matches, seed=1), ["heuristic", rival])
            run.play(choose_executor(1), print)
            shares = run.contests[0].shares[0]
            deals = [fmean(shares[at : at + 2]) for at in range(0, matches, 2)]
            # Matches on fresh deals would have the variance of single matches, and no covariance.
            saved = 1 - 2 * variance(deals) / variance(shares)
            print(f"{game}: wins {fmean(shares):.0%} against {rival.__name__}, {saved:.0%} saved")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
