"""The gangs as one view shows them, and a rough measure of their power for the features to use."""

from collections.abc import Mapping
from functools import cache, lru_cache
from itertools import combinations
from math import exp, log, sqrt

from sixgun.cards import Card
from sixgun.games import outlaws
from sixgun.games.outlaws import View

MONEY_TO_STAY = 100
UNKNOWN_CARD = -1
_BONUSES: dict[int, int] = dict(outlaws.DUEL_BONUSES.items())
_CARDS: dict[int, int] = dict(outlaws.REWARD_COUNTS.items())
_SHERIFFS: dict[int, int] = dict(outlaws.SHERIFF_SPEEDS.items())
_BONUS_OF = {card: float(_BONUSES.get(card, 0)) for card in range(8)} | {UNKNOWN_CARD: 0.9}

Arms = tuple[tuple[int, ...], int]
"""The speeds that an outlaw may have, and its reward card."""


@cache
def odds(mine: Arms, theirs: Arms) -> float:
    """The chance of winning a duel in which both use their cards."""

    def totals(speeds: tuple[int, ...], card: int) -> list[tuple[int, float]]:
        cards = _CARDS if card == UNKNOWN_CARD else {card: 1}
        whole = len(speeds) * sum(cards.values())
        return [
            (speed + _BONUSES.get(each, 0), count / whole)
            for speed in speeds
            for each, count in cards.items()
        ]

    return sum(
        p * q * outlaws.duel_odds(a, b) for a, p in totals(*mine) for b, q in totals(*theirs)
    )


@cache
def _traits(arms: Arms, wanted: tuple[int, ...], coming: int) -> list[float]:
    """An outlaw's speed with its bonus, and then the features that its money has no part in."""
    speeds, card = arms
    speed = sum(speeds) / len(speeds)
    risks = {each: 1 - odds(arms, ((_SHERIFFS.get(each, 3),), 0)) for each in wanted}
    return [
        speed + _BONUS_OF.get(card, 0),
        *(1.0, speed / 2 - 1.5, _BONUS_OF.get(card, 0) / 2, (speeds[-1] - speeds[0]) / 4),
        *(card == View.REWARD_FAST_HORSE, card != 0, card == View.REWARD_BANK_JOB),
        *(card == View.REWARD_PARDON, sum(risks.values()), 2 * risks.get(coming, 0)),
    ]


@cache
def _unplaced(gang: int, placed: tuple[int, ...]) -> tuple[int, ...]:
    speeds = list(outlaws.GANGS[gang])
    for speed in filter(None, placed):
        speeds.remove(speed)
    return tuple(speeds)


NO_OUTLAW = [0.0] * 15


class Outlaw:
    __slots__ = ("arms", "features", "money", "seen_as", "speed")

    def __init__(self, arms: Arms, seen_as: Arms, money: int, traits: list[float]) -> None:
        self.arms = arms
        self.seen_as = seen_as
        """Its arms as the other seats know them."""
        self.money = money
        self.speed = traits[0]
        self.features = traits[1:]


class Gang:
    __slots__ = ("features", "living", "money", "outlaws", "power")

    def __init__(self, seat: View.Seat, coming: int) -> None:
        """`coming` is the wanted card whose sheriff is on the way, or 0."""
        row, number = seat.outlaws[:], seat.gang
        self.money: int = seat.money
        self.outlaws: dict[int, Outlaw] = {}
        public = _unplaced(number, tuple([each.speed * each.speed_shown for each in row]))
        playing = seat.playing if seat.HasField("playing") else -1
        for place, each in enumerate(() if seat.out_in_round else row):
            if each.alive:
                speed, money, shown = each.speed, each.money, each.speed_shown
                hidden_card = UNKNOWN_CARD if each.has_reward else 0
                arms = (speed,) if speed else public, each.reward or hidden_card
                seen_as = (speed,) if shown else public, hidden_card
                traits = _traits(arms, tuple(each.wanted[:]), coming)
                outlaw = self.outlaws[place] = Outlaw(arms, seen_as, money, traits)
                outlaw.features += (
                    *(sqrt(money) / 10 - 1, 2 * money / (self.money or 1) - 0.7),
                    *(shown, each.played, place == playing),
                )
        self.living = sorted(self.outlaws.values(), key=lambda outlaw: -outlaw.speed)
        self.power = self.power_with(0)
        self.features = [
            log(self.money / 300 + 0.1),
            max(0, 2 - self.money / 100) * 2,
            log(self.power + 0.05) / 2,
        ]
        for outlaw in self.living:
            self.features += outlaw.features
        self.features += NO_OUTLAW * (3 - len(self.living))

    def power_with(self, gain: int, by: Outlaw | None = None, dead: Outlaw | None = None) -> float:
        """The gang's odds of winning beside another's, after a gain by one outlaw or a death."""
        money = self.money + gain - (dead.money if dead else 0)
        fastest = speeds = guarded = 0.0
        for outlaw in self.living:
            if outlaw is not dead:
                fastest = fastest or outlaw.speed
                speeds += outlaw.speed
                guarded += outlaw.speed * outlaw.money
        if money < MONEY_TO_STAY or not fastest:
            return 0.0
        guarded += gain * (by.speed if by else fastest)
        return money / 300 * exp(0.3 * fastest + 0.08 * speeds + 0.15 * guarded / money - 2.5)


@lru_cache(maxsize=4096)
def _gang(seat: bytes, coming: int) -> Gang:
    """Most moves leave most gangs as they were."""
    return Gang(View.Seat.FromString(seat), coming)


class Town:
    """Every gang, and what a change to some of them does to a seat's share of all the power."""

    def __init__(self, view: View) -> None:
        self.seats = view.seats[:]
        betting = view.phase == View.PHASE_BET
        coming = outlaws.WANTED_FOR[view.shared] if betting else 0
        self.gangs = [_gang(seat.SerializeToString(), coming) for seat in self.seats]
        self.power = sum([gang.power for gang in self.gangs])
        self.still_in = [at for at, seat in enumerate(self.seats) if not seat.out_in_round]

    def share(self, seat: int, changed: Mapping[int, float] = {}) -> float:
        total = self.power
        for at, power in changed.items():
            total += power - self.gangs[at].power
        return (changed.get(seat, self.gangs[seat].power) + 1e-6) / (total + 2e-6)

    def chief_rival(self, seat: int) -> int:
        others = [at for at in range(len(self.gangs)) if at != seat]
        return max(others, key=lambda at: self.gangs[at].power)

    def outcomes(self, robber: tuple[int, int], rival: tuple[int, int]) -> list[dict[int, float]]:
        """The powers that change if the robber wins, if it loses, and if the rival cowers."""
        ours, theirs = self.gangs[robber[0]], self.gangs[rival[0]]
        a, b = ours.outlaws[robber[1]], theirs.outlaws[rival[1]]
        half = b.money // 20 * 10
        return [
            {robber[0]: ours.power_with(b.money, a), rival[0]: theirs.power_with(0, dead=b)},
            {robber[0]: ours.power_with(0, dead=a), rival[0]: theirs.power_with(a.money, b)},
            {robber[0]: ours.power_with(half, a), rival[0]: theirs.power_with(-half, b)},
        ]

    def duel(self, view: View) -> tuple[float, list[dict[int, float]]] | None:
        """For a holdup or a sheriff's duel that is under way: the attacker's odds, and outcomes."""
        if view.phase == View.PHASE_ANSWER:
            robber, rival = view.holdup.robber, view.holdup.rival
            arms = [self.gangs[who.seat].outlaws[who.outlaw].arms for who in (robber, rival)]
        elif view.phase in (View.PHASE_DUEL, View.PHASE_SHERIFF):
            sides = view.duel.attacker, view.duel.defender
            robber, rival = sides[0].who, sides[1].who
            arms = [((side.speed + side.bonus,), self._card_of(side)) for side in sides]
        else:
            return None
        if view.phase == View.PHASE_SHERIFF:
            gang = self.gangs[rival.seat]
            lost = gang.power_with(0, dead=gang.outlaws.get(rival.outlaw))
            return odds(arms[0], arms[1]), [{rival.seat: lost}, {}, {}]
        outcomes = self.outcomes((robber.seat, robber.outlaw), (rival.seat, rival.outlaw))
        return odds(arms[0], arms[1]), outcomes

    def _card_of(self, side: View.Duel.Side) -> int:
        outlaw = self.gangs[side.who.seat].outlaws.get(side.who.outlaw)
        return outlaw.arms[1] if outlaw and side.HasField("who") else 0


@cache
def strength(shared: Card, high: Card, low: Card) -> float:
    """The chance that a hand beats one other."""
    values = _values(shared)
    mine = values[max(high, low), min(high, low)]
    others = [value for pair, value in values.items() if high not in pair and low not in pair]
    return (sum(mine > other for other in others) + others.count(mine) / 2) / len(others)


@cache
def strength_after_swap(shared: Card, kept: Card, gone: Card) -> float:
    drawn = [card for card in outlaws.POKER_DECK if card not in (shared, kept, gone)]
    return sum(strength(shared, kept, card) for card in drawn) / len(drawn)


def hand_order(shared: Card, high: Card, low: Card) -> int:
    """Greater for the better of two hands, and equal for a tie."""
    return _values(shared)[high, low]


@cache
def _values(shared: Card) -> dict[tuple[Card, Card], int]:
    deck = [card for card in outlaws.POKER_DECK[::-1] if card != shared]
    values = {pair: outlaws.hand_value((shared, *pair)) for pair in combinations(deck, 2)}
    order = sorted(set(values.values()))
    return {pair: order.index(value) for pair, value in values.items()}
