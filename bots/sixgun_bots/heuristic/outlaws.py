"""A rule-of-thumb player of 25 Outlaws."""

from sixgun.games import outlaws
from sixgun.games.outlaws import Action, View

__all__ = ["Outlaw"]


class Outlaw(outlaws.Bot):
    """Bets good hands, arms its richest outlaw, and picks only fights that pay on average."""

    def act(self, turn: outlaws.Turn) -> Action:
        view = turn.view
        return max(turn.legal, key=lambda action: _merit(view, action))


def _merit(view: View, action: Action) -> float:
    """Compares the answers to one question. Folding and declining are worth 0."""
    row = view.seats[view.seat].outlaws
    match action.WhichOneof("kind"):
        case "pick_outlaw":
            return _speed(row[action.pick_outlaw.outlaw])
        case "call":
            owed = view.stake - view.seats[view.seat].bet
            return _chance_of_pot(view) * (view.pot + owed) - owed
        case "raise_to":
            return 1000 + action.raise_to.stake if _chance_of_pot(view) > 0.6 else -1000
        case "buy":
            return row[action.buy.outlaw].money - 150
        case "hold_up":
            job = action.hold_up
            return _gain_by_fighting(view, row[job.outlaw], job.rival_seat, job.rival_outlaw) - 30
        case "cower":
            return -row[view.holdup.rival.outlaw].money / 2
        case "fight":
            robber = view.holdup.robber
            return _gain_by_fighting(
                view, row[view.holdup.rival.outlaw], robber.seat, robber.outlaw
            )
        case "use_card":
            return _merit_of_card(view, action.use_card)
    return 0


def _merit_of_card(view: View, use: Action.UseCard) -> float:
    if use.card == View.REWARD_FAST_HORSE and view.phase == View.PHASE_ANSWER:
        return 0
    if use.card == View.REWARD_UP_THE_SLEEVE and outlaws.hand_strength(view) > 0.4:
        return -2000
    return 2000 + use.card_index


def _speed(outlaw: View.Outlaw) -> int:
    return outlaw.speed + outlaws.DUEL_BONUSES.get(outlaw.reward, 0)


def _chance_of_pot(view: View) -> float:
    rivals = sum(bool(seat.cards) and not seat.folded for seat in view.seats) - 1
    return outlaws.hand_strength(view) ** rivals


def _gain_by_fighting(view: View, mine: View.Outlaw, seat: int, outlaw: int) -> float:
    odds = outlaws.fight_odds(view, _speed(mine), seat, outlaw)
    return odds * view.seats[seat].outlaws[outlaw].money - (1 - odds) * mine.money
