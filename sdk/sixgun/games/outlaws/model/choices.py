"""The features of a seat's moves, from its own view alone."""

from collections.abc import Sequence

import numpy as np

from sixgun.analysis._network import Groups, floats, one_hot
from sixgun.games.outlaws import GAME, Action, View
from sixgun.games.outlaws.model.gangs import NO_OUTLAW, Town, odds, strength, strength_after_swap
from sixgun.games.outlaws.model.standings import duel_features, seat_features, table_features

_REWARD_PRICE = 30
_NONE = [0.0] * 16
_NO_RIVAL = [*NO_OUTLAW, 0.0, 0.0]


def _kind(action: Action) -> tuple[str, int]:
    """What sort of move it is, whichever outlaws it names."""
    detail = action.pick_gang.gang + action.raise_to.stake + action.use_card.card
    return action.WhichOneof("kind") or "", detail


_ACTIONS = list(GAME.all_actions())
_KINDS = list(dict.fromkeys(map(_kind, _ACTIONS)))
_KIND_OF = floats(one_hot(len(_KINDS)))[[_KINDS.index(_kind(action)) for action in _ACTIONS]]


class Choices:
    """Collects turns. Every legal move gets a row."""

    def __init__(self) -> None:
        self._shared: list[list[float]] = []
        self._rows: list[list[float]] = []
        self._moves: list[int] = []
        self._sizes: list[int] = []

    def add(self, view: View, legal: Sequence[int], also: int | None = None) -> list[int]:
        turn = _Turn(view)
        self._shared.append(turn.features())
        self._rows += [turn.move_features(_ACTIONS[move]) for move in legal]
        self._moves += legal
        self._sizes.append(len(legal))
        return list(legal)

    def groups(self) -> Groups:
        rows = np.hstack([_KIND_OF[self._moves], floats(self._rows)])
        return Groups(floats(self._shared), rows, np.array(self._sizes))


class _Turn:
    def __init__(self, view: View) -> None:
        self.view, self.me = view, view.seat
        self.town = town = Town(view)
        self.gang, self.now = town.gangs[self.me], town.share(self.me)
        self.duel = duel_features(town, self.me, town.duel(view))
        self.rival = town.chief_rival(self.me)
        self.rivals_in: list[int] = []
        self.strength = 0.0
        if view.phase == View.PHASE_BET:
            self.strength = strength(view.shared, *town.seats[self.me].cards)
            self.rivals_in = [
                at for at in town.still_in if at != self.me and not town.seats[at].folded
            ]
            raisers = [bet.seat for bet in view.betting if bet.kind == View.Bet.KIND_RAISE]
            if raisers and raisers[-1] != self.me:
                self.rival = raisers[-1]
            else:
                self.rival = max(self.rivals_in, key=lambda at: town.gangs[at].power)
        elif view.phase in (View.PHASE_ANSWER, View.PHASE_DUEL):
            self.rival = view.holdup.robber.seat + view.holdup.rival.seat - self.me

    def features(self) -> list[float]:
        view, town = self.view, self.town
        features = table_features(view, town) + self.duel + self._betting()
        for seat in (self.me, self.rival):
            features += seat_features(view, town, seat) + town.gangs[seat].features
        return features

    def _betting(self) -> list[float]:
        view = self.view
        if view.phase != View.PHASE_BET:
            return _NONE[:14]
        raises = [bet for bet in view.betting if bet.kind == View.Bet.KIND_RAISE]
        checked = [bet.seat for bet in view.betting if bet.kind == View.Bet.KIND_CHECK]
        owed, rivals = view.stake - self.town.seats[self.me].bet, len(self.rivals_in)
        called = sum(self.town.seats[at].bet == view.stake > 0 for at in self.rivals_in)
        return [
            *(4 * self.strength - 2, 4 * self.strength**3 - 1, 4 * self.strength**rivals - 2),
            *(owed / 25, 3 * owed / (view.pot + owed), rivals - 1, len(view.waiting), called),
            *(len(raises), raises[0].stake / 25 if raises else 0),
            *(self.me in checked, self.rival in checked, len(checked) / 2),
            any(bet.seat == self.me for bet in raises),
        ]

    def move_features(self, action: Action) -> list[float]:
        """Seven numbers about what may come of it, and then the outlaws that it involves."""
        view = self.view
        kind = action.WhichOneof("kind")
        outcomes: list[float] = []
        own, rival = None, _NO_RIVAL
        if kind == "hold_up":
            return self._holdup(action.hold_up)
        if kind == "raise_to" or kind == "call":
            outcomes = self._bet(action.raise_to.stake or view.stake)
        elif kind == "fold":
            paid = {self.rival: self.town.gangs[self.rival].power_with(view.pot)}
            outcomes = [2 * self._gain(paid)]
        elif kind == "pick_outlaw":
            own = action.pick_outlaw.outlaw
        elif kind == "buy":
            own = action.buy.outlaw
            poorer = self.gang.power_with(-_REWARD_PRICE, self.gang.outlaws[own])
            outcomes = [self._gain({self.me: poorer}), not poorer]
        elif kind == "use_card":
            own = action.use_card.outlaw
            if action.use_card.card == View.REWARD_UP_THE_SLEEVE:
                cards, gone = self.town.seats[self.me].cards, action.use_card.card_index
                after = strength_after_swap(view.shared, cards[1 - gone], cards[gone])
                outcomes = [4 * (after - self.strength)]
        elif kind == "cower" or kind == "fight":
            own, robber = view.holdup.rival.outlaw, view.holdup.robber
            outcomes = [self.duel[3 if kind == "cower" else 4]]
            attacker = self.town.gangs[robber.seat].outlaws[robber.outlaw]
            rival = [*attacker.features, 0, odds(attacker.arms, self.gang.outlaws[own].seen_as)]
        involved = NO_OUTLAW if own is None else self.gang.outlaws[own].features
        return (outcomes + _NONE)[:7] + involved + rival

    def _gain(self, changed: dict[int, float]) -> float:
        return 4 * (self.town.share(self.me, changed) - self.now)

    def _bet(self, stake: int) -> list[float]:
        """What the bet brings if the rival matches it and loses, or matches it and wins."""
        town, pot = self.town, self.view.pot
        mine, theirs = (stake - town.seats[at].bet for at in (self.me, self.rival))
        rival = town.gangs[self.rival]
        winning = {
            self.me: self.gang.power_with(pot + theirs),
            self.rival: rival.power_with(-theirs),
        }
        losing = {self.me: self.gang.power_with(-mine), self.rival: rival.power_with(pot + mine)}
        won, lost = 2 * self._gain(winning), 2 * self._gain(losing)
        chance = self.strength ** len(self.rivals_in)
        return [
            chance * won + (1 - chance) * lost,
            *(not losing[self.me], not winning[self.rival], won, lost),
            *(mine / 25 * (2 * chance - 1), mine / 25 * (2 * chance**3 - 1)),
        ]

    def _holdup(self, job: Action.HoldUp) -> list[float]:
        town, seat = self.town, job.rival_seat
        robber, rival = self.gang.outlaws[job.outlaw], town.gangs[seat].outlaws[job.rival_outlaw]
        outcomes = town.outcomes((self.me, job.outlaw), (seat, job.rival_outlaw))
        won, lost, cowered = map(self._gain, outcomes)
        chance = odds(robber.arms, rival.arms)
        fought = 2 * (chance * won + (1 - chance) * lost)
        return [
            *(min(fought, 2 * cowered), not outcomes[1][self.me], not outcomes[2][seat]),
            *(won, lost, fought, 4 * chance - 2),
            *robber.features,
            *rival.features,
            *(2 * town.share(seat), odds(robber.seen_as, rival.arms)),
        ]
