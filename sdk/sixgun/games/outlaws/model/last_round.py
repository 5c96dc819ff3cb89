"""The last round that `max_rounds` allows, after which only money counts.

What is left of it is short enough to work out: at most a showdown, a sheriff, purchases and one
holdup. Each seat is taken to make its best choice, and to know what the viewer knows.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from sixgun.games import outlaws
from sixgun.games.outlaws import GAME, Action, View
from sixgun.games.outlaws._data import BANK_JOB_LOOT, CHIP, MONEY_TO_STAY, REWARD_PRICE
from sixgun.games.outlaws.model.gangs import Arms, Town, odds, strength

Who: TypeAlias = tuple[int, int]
"""An outlaw's seat and place."""
Shares: TypeAlias = list[float]
"""Each seat's chance of winning."""

_AFTER_POKER = (View.PHASE_BUY, View.PHASE_HOLDUP, View.PHASE_ANSWER)


def is_last(view: View) -> bool:
    return view.round == view.options.max_rounds


def shares(view: View) -> Shares | None:
    """Each seat's chance, if the last round's poker is over and no duel is on."""
    if not is_last(view) or view.phase not in _AFTER_POKER:
        return None
    return _Purses.of(view).from_here(view)


def values(view: View, legal: Sequence[int]) -> dict[int, float]:
    """The viewer's chance after each move that bears on the money. Empty in other rounds."""
    if not is_last(view) or view.phase not in (View.PHASE_BET, *_AFTER_POKER):
        return {}
    purses = _Purses.of(view)
    found = {move: _value(view, purses, GAME.action(move)) for move in legal}
    return {move: value for move, value in found.items() if value is not None}


def _value(view: View, purses: "_Purses", action: Action) -> float | None:
    me = view.seat
    match action.WhichOneof("kind"):
        case "fold":
            return _after_poker(view, purses, view.stake, folded=True)
        case "call" | "raise_to":
            return _after_poker(view, purses, action.raise_to.stake or view.stake)
        case "buy":
            return _after_buying(view, purses, (me, action.buy.outlaw))
        case "decline":
            return (purses.holdup(view.dealer) if view.phase == View.PHASE_BUY else purses.end())[
                me
            ]
        case "hold_up":
            job = action.hold_up
            return purses.answer((me, job.outlaw), (job.rival_seat, job.rival_outlaw))[me]
        case "cower":
            return purses.cower(*_holdup(view))[me]
        case "fight":
            return purses.fight(*_holdup(view))[me]
    if action.use_card.card == View.REWARD_FAST_HORSE:
        return purses.end()[me]
    if action.use_card.card == View.REWARD_BANK_JOB and view.phase != View.PHASE_BET:
        loot = min(view.bank, BANK_JOB_LOOT)
        return purses.paid({(me, action.use_card.outlaw): loot}).from_here(view)[me]
    return None


def _after_buying(view: View, purses: "_Purses", buyer: Who) -> float:
    purses = purses.paid({buyer: -REWARD_PRICE})
    if purses.is_decided():
        return purses.end()[view.seat]
    unseen = Counter(outlaws.unseen_rewards(view) or view.reward_discards)
    value = 0.0
    for card, count in unseen.items():
        armed = purses._replace(arms={**purses.arms, buyer: (purses.arms[buyer][0], card)})
        # Only the dealer is sure to be asked again, and so to get to use a Bank Job.
        if card == View.REWARD_BANK_JOB and view.seat == view.dealer:
            armed = armed.paid({buyer: min(view.bank + REWARD_PRICE, BANK_JOB_LOOT)})
        value += count * armed.holdup(view.dealer)[view.seat]
    return value / unseen.total()


def _after_poker(view: View, purses: "_Purses", stake: int, folded: bool = False) -> float:
    """The viewer's chance if the betting ends at this stake."""
    me, seats = view.seat, view.seats
    rivals = [at for at, seat in enumerate(seats) if at != me and seat.cards and not seat.folded]

    def pot_to(winner: int, callers: Iterable[int]) -> Shares:
        owed = {at: stake - seats[at].bet for at in callers}
        paid = purses.paid({(at, seats[at].playing): -owed[at] for at in owed})
        won = paid.paid({(winner, seats[winner].playing): view.pot + sum(owed.values())})
        return won.sheriff(view)

    if folded:
        return sum(pot_to(rival, rivals)[me] for rival in rivals) / len(rivals)
    showdown = {winner: pot_to(winner, [me, *rivals]) for winner in [me, *rivals]}
    if stake > view.stake:
        stolen = pot_to(me, [me])
        if all(stolen[at] > _mean(list(showdown.values()))[at] for at in rivals):
            return stolen[me]
    # A rival who has raised counts as two, for the better hand that it probably has.
    raisers = {bet.seat for bet in view.betting if bet.kind == View.Bet.KIND_RAISE}
    hands = len(rivals) + len(raisers.intersection(rivals))
    chance = strength(view.shared, *seats[me].cards) ** hands
    lost = _mean([showdown[rival] for rival in rivals])
    return chance * showdown[me][me] + (1 - chance) * lost[me]


class _Purses(NamedTuple):
    """The living outlaws' money and arms."""

    seats: int
    money: Mapping[Who, int]
    arms: Mapping[Who, Arms]

    @staticmethod
    def of(view: View) -> "_Purses":
        living = {
            (seat, place): outlaw
            for seat, gang in enumerate(Town(view).gangs)
            for place, outlaw in gang.outlaws.items()
        }
        money = {who: outlaw.money for who, outlaw in living.items()}
        return _Purses(len(view.seats), money, {who: each.arms for who, each in living.items()})

    def paid(self, gains: Mapping[Who, int]) -> "_Purses":
        """An outlaw that owes more than it has is helped out by its richest gangmates."""
        money = dict(self.money)
        for who, gain in gains.items():
            money[who] += gain
            while money[who] < 0:
                money[
                    max((mate for mate in money if mate[0] == who[0]), key=money.__getitem__)
                ] -= CHIP
                money[who] += CHIP
        return self._replace(money=money)

    def totals(self) -> list[int]:
        totals = [0] * self.seats
        for (seat, _), money in self.money.items():
            totals[seat] += money
        return totals

    def is_decided(self) -> bool:
        return sum(total >= MONEY_TO_STAY for total in self.totals()) < 2

    def end(self, giver: int = 0, taker: int = 0, money: int = 0) -> Shares:
        """The shares if the match ends once one seat has handed another some money."""
        totals = self.totals()
        totals[giver] -= money
        totals[taker] += money
        most = max(totals)
        return [(total == most) / totals.count(most) for total in totals]

    def from_here(self, view: View) -> Shares:
        if view.phase == View.PHASE_ANSWER:
            return self.answer(*_holdup(view))
        return self.holdup(view.dealer)

    def sheriff(self, view: View) -> Shares:
        card, spared = outlaws.WANTED_FOR[view.shared], self.holdup(view.dealer)
        for (seat, place), arms in self.arms.items():
            if card in view.seats[seat].outlaws[place].wanted and not self.is_decided():
                if arms[1] == View.REWARD_FAST_HORSE:
                    break
                left = {who: money for who, money in self.money.items() if who != (seat, place)}
                shot = self._replace(money=left).holdup(view.dealer)
                return _mix(odds(arms, ((outlaws.SHERIFF_SPEEDS[card],), 0)), spared, shot)
        return spared

    def holdup(self, dealer: int) -> Shares:
        choices = [self.end()]
        if choices[0][dealer] < 1 and not self.is_decided():
            robbers = [who for who in self.money if who[0] == dealer]
            rivals = [who for who in self.money if who[0] != dealer]
            choices += [self.answer(robber, rival) for robber in robbers for rival in rivals]
        return max(choices, key=lambda shares: shares[dealer])

    def answer(self, robber: Who, rival: Who) -> Shares:
        choices = [self.cower(robber, rival), self.fight(robber, rival)]
        if self.arms[rival][1] == View.REWARD_FAST_HORSE:
            choices.append(self.end())
        # A rival who cannot win either way is taken to do what suits the robber least.
        return max(choices, key=lambda shares: (shares[rival[0]], -shares[robber[0]]))

    def cower(self, robber: Who, rival: Who) -> Shares:
        return self.end(rival[0], robber[0], self.money[rival] // (2 * CHIP) * CHIP)

    def fight(self, robber: Who, rival: Who) -> Shares:
        won = self.end(rival[0], robber[0], self.money[rival])
        lost = self.end(robber[0], rival[0], self.money[robber])
        return _mix(odds(self.arms[robber], self.arms[rival]), won, lost)


def _holdup(view: View) -> tuple[Who, Who]:
    robber, rival = view.holdup.robber, view.holdup.rival
    return (robber.seat, robber.outlaw), (rival.seat, rival.outlaw)


def _mix(chance: float, first: Shares, second: Shares) -> Shares:
    chance = min(chance, 1.0)  # A sum of odds may round to just over 1.
    return [other + chance * (one - other) for one, other in zip(first, second, strict=True)]


def _mean(outcomes: Sequence[Shares]) -> Shares:
    return [sum(each) / len(outcomes) for each in zip(*outcomes, strict=True)]
