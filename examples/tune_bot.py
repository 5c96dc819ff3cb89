"""Tunes a bot's parameter with Optuna.

pip install optuna
sixgun new outlaws --language python
python tune_bot.py my_bot [TRIALS [MATCHES]]
"""

import sys

import optuna

from sixgun import lab


def win_share(bot: str, matches: int, seed: int) -> lab.Standing:
    """Play the bot against its own defaults, on every core."""
    untuned = bot.partition(",")[0]
    return lab.arena("outlaws", [bot, untuned], matches=matches, seed=seed).bots[0]


def main(bot: str, trials: int = 20, matches: int = 400) -> None:
    def objective(trial: optuna.Trial) -> float:
        tuned = lab.with_params(bot, raise_above=trial.suggest_float("raise_above", 0, 1))
        # Every trial gets the same deals, so that they differ by the parameter alone.
        return win_share(tuned, matches, seed=1).win_share

    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=1))
    study.optimize(objective, n_trials=trials)

    # The best trial was also the luckiest, so its own score is too high. Measure it on new deals.
    best = lab.with_params(bot, study.best_params)
    found = win_share(best, 2 * matches, seed=2)
    print(f"{best} wins {found.win_share:.1%} ({found.low:.1%} to {found.high:.1%})")


if __name__ == "__main__":  # Each worker imports this file.
    main(sys.argv[1], *map(int, sys.argv[2:]))
