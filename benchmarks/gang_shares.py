"""How often each Outlaws gang wins when `heuristic` plays itself with gangs drawn at random."""

from sixgun.games import outlaws
from sixgun.lab import play
from sixgun_bots.heuristic import Outlaw

MATCHES = 4000
shares = [[] for _ in outlaws.GANGS]


class AnyGang(Outlaw):
    def act(self, turn):
        if turn.view.phase != outlaws.View.PHASE_DRAFT:
            return super().act(turn)
        action = turn.rng.choice(turn.legal)
        self.gang = action.pick_gang.gang
        return action

    def on_end(self, result):
        shares[self.gang].append(result.win_share)


if __name__ == "__main__":
    for seed in range(MATCHES):
        play("outlaws", [AnyGang, AnyGang], seed=seed, keep_log=False)
    for gang, won in enumerate(shares):
        print(f"gang {gang}: {sum(won) / len(won):.1%} of {len(won)} matches")
