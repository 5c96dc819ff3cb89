"""OpenSpiel's ISMCTS as a bot for any game that has `sample`. It needs the `openspiel` extra.

sixgun arena gunslingers examples/ismcts_bot.py random --matches 20
"""

from typing import Any

import numpy as np
from open_spiel.python.algorithms import ismcts, mcts

from sixgun.games import AnyBot, AnyTurn
from sixgun.lab.openspiel import state_of


class Ismcts(AnyBot):
    simulations = 200
    returns = "win_share"

    def act(self, turn: AnyTurn) -> Any:
        state, luck = state_of(turn, self.returns), np.random.RandomState(turn.rng.getrandbits(32))
        rollouts = mcts.RandomRolloutEvaluator(random_state=luck)
        search = ismcts.ISMCTSBot(
            state.get_game(), rollouts, 1.0, self.simulations, random_state=luck
        )
        # Its own resampler is unseeded, and a replay could not repeat it.
        search.set_resampler(lambda root, seat: root.resample_from_infostate(seat, turn.rng.random))
        return turn.action(int(search.step(state)))
