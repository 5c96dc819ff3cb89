"""25 Outlaws: the heuristic plays out the round, and a formula values the gangs that are left."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import combinations

from sixgun.cards import Card
from sixgun.games import EVERYTHING, State, Turn, outlaws
from sixgun.games.outlaws import GAME, Action, View
from sixgun_bots.heuristic import Outlaw
from sixgun_bots.search.core import Guide, search

__all__ = ["OutlawsSearch"]

_GANGS_BEST_FIRST = (2, 4, 0, 3, 1)
"""By their wins when the heuristic plays itself. Rollouts of one round could not tell."""
_LIFE = 100
"""About what an outlaw is worth in dollars, apart from its money."""
_OUT_OF_CHARACTER = 0.15
"""How likely a rival is to bluff or to check a good hand, beside betting it as it is."""


class OutlawsSearch(outlaws.Bot):
    budget = 400

    def act(self, turn: outlaws.Turn) -> Action:
        return turn.action(search(OutlawsGuide(turn), self.budget))


class OutlawsGuide(Guide[View]):
    def candidates(self) -> Sequence[int]:
        view, turn = self.view, self.turn
        legal = dict(zip(turn.moves, turn.legal, strict=True))
        if view.phase == View.PHASE_DRAFT:
            return [max(legal, key=lambda move: _merit(view, legal[move].pick_gang.gang))]
        usual = Outlaw().act(turn)
        if view.phase == View.PHASE_PICK or usual.HasField("use_card"):
            return [GAME.action_id(usual)]
        if view.phase in (View.PHASE_BUY, View.PHASE_HOLDUP):
            deeds = [m for m in legal if m != turn.default_move and not legal[m].use_card.card]
            deeds.sort(key=lambda move: -_promise(view, legal[move]))
            others = [turn.default_move, *deeds[: 1 if view.phase == View.PHASE_BUY else 2]]
        else:
            # Between a check and the top stake there is little that a middling raise does better.
            others = [m for m, action in legal.items() if action.raise_to.stake in (0, 50)]
        return list(dict.fromkeys([GAME.action_id(usual), *others]))

    def imagine(self) -> State[View]:
        """While the betting is on, deal each rival a hand that fits what it has bet."""
        if self.view.phase != View.PHASE_BET:
            return self.turn.sample()
        guess = View()
        guess.CopyFrom(self.view)
        dealt: set[Card] = set()
        for seat, weights in self._likelihoods.items():
            while dealt.intersection(hand := self.turn.rng.choices(self._hands, weights)[0]):
                pass
            dealt.update(hand)
            guess.seats[seat].cards[:] = hand
        return self.turn.match.game.sample(guess, self.turn.rng)

    @cached_property
    def _hands(self) -> list[tuple[Card, Card]]:
        """Every hand that a rival may hold, from worst to best."""
        hands = combinations(outlaws.unseen_cards(self.view)[::-1], 2)
        return sorted(hands, key=lambda hand: outlaws.hand_value([*hand, self.view.shared]))

    @cached_property
    def _likelihoods(self) -> dict[int, list[float]]:
        """For each rival that has put in money or checked, the weight of each of `_hands`."""
        view, count = self.view, len(self._hands)
        good = [place > 0.6 * count for place in range(count)]
        return {
            number: [1 if is_good == bool(seat.bet) else _OUT_OF_CHARACTER for is_good in good]
            for number, seat in enumerate(view.seats)
            if number != self.seat and seat.cards and (seat.bet or number not in view.waiting)
        }

    def policy(self, world: State[View], view: View) -> int:
        seat = view.seat
        turn: outlaws.Turn = Turn(
            self.turn.match, self.turn.id, view, world.legal(seat), world.default(seat), ()
        )
        return GAME.action_id(Outlaw().act(turn))

    def is_far_enough(self, view: View) -> bool:
        # The duels that follow a hand would drown what a bet won or lost.
        if self.view.phase == View.PHASE_BET:
            return view.phase != View.PHASE_BET
        return view.round > self.view.round

    def worth(self, world: State[View]) -> float:
        if not world.actors:
            return super().worth(world)
        powers = [_power(seat) for seat in world.view(EVERYTHING).seats]
        return powers[self.seat] / sum(powers)


def _merit(view: View, gang: int) -> float:
    """Orders the gangs. A variant's go by `_power`'s terms for speed, over all their rows."""
    gangs = outlaws.card_tables(view).gangs
    if gangs == outlaws.GANGS:
        return -_GANGS_BEST_FIRST.index(gang)
    return sum(0.137 * sum(row) + 0.32 * max(row) for row in combinations(gangs[gang], 3))


def _promise(view: View, action: Action) -> float:
    """Orders purchases by the buyer's speed, and holdups by what a duel would win on average."""
    row = view.seats[view.seat].outlaws
    if action.HasField("buy"):
        return row[action.buy.outlaw].speed
    job = action.hold_up
    robber, rival = row[job.outlaw], view.seats[job.rival_seat].outlaws[job.rival_outlaw]
    odds = outlaws.fight_odds(view, _speed(robber), job.rival_seat, job.rival_outlaw)
    return odds * (rival.money + _LIFE) - (1 - odds) * (robber.money + _LIFE)


def _speed(outlaw: View.Outlaw) -> int:
    return outlaw.speed + outlaws.DUEL_BONUSES.get(outlaw.reward, 0)


def _power(seat: View.Seat) -> float:
    """A gang's odds of winning, beside another's.

    The weights are a logistic regression on 6,000 two-seat matches of the heuristic.
    """
    if seat.money < 100:
        return 0
    log_odds, fastest = 1.1 * math.log(seat.money), 0
    for outlaw in seat.outlaws:
        if outlaw.alive:
            speed = _speed(outlaw)
            fastest = max(fastest, speed)
            share = outlaw.money / seat.money
            log_odds += 0.1 * outlaw.speed + share * (0.11 * speed - 0.21 * len(outlaw.wanted))
    return math.exp(log_odds + 0.32 * fastest)
