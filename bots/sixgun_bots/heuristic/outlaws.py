"""A rule-of-thumb player of 25 Outlaws."""

from sixgun.games import outlaws
from sixgun.games.outlaws import Action, View

__all__ = ["Outlaw"]

_REWARD_PRICE = 30
_MONEY_TO_STAY = 100


class Outlaw(outlaws.Bot):
    """Bets good hands, arms its richer outlaws, and picks only fights that pay on average."""

    def act(self, turn: outlaws.Turn) -> Action:
        view, legal = turn.view, list(turn.legal)
        for action in legal:
            if action.HasField("use_card") and _is_worth_using(view, action.use_card):
                return action
        if view.phase == View.PHASE_BET:
            return _bet(view) or turn.default
        plain = [action for action in legal if not action.HasField("use_card")]
        return max(plain, key=lambda action: _merit(view, action))


def _is_worth_using(view: View, use: Action.UseCard) -> bool:
    if use.card == View.REWARD_UP_THE_SLEEVE:
        return use.card_index == 1 and outlaws.hand_strength(view) < 0.4
    if use.card == View.REWARD_FAST_HORSE and view.phase == View.PHASE_ANSWER:
        return _gain_by_fighting_back(view) < 0
    return True


def _bet(view: View) -> Action | None:
    rivals = sum(bool(seat.cards) and not seat.folded for seat in view.seats) - 1
    chance = outlaws.hand_strength(view) ** rivals
    if chance > 0.6 and view.stake < 50:
        return Action(raise_to=Action.RaiseTo(stake=50))
    owed = view.stake - view.seats[view.seat].bet
    return Action(call=Action.Call()) if chance * (view.pot + owed) >= owed else None


def _merit(view: View, action: Action) -> float:
    """Compares the answers to one question. Declining is worth 0."""
    row = view.seats[view.seat].outlaws
    match action.WhichOneof("kind"):
        case "pick_outlaw":
            return _speed(row[action.pick_outlaw.outlaw])
        case "buy":
            if view.seats[view.seat].money - _REWARD_PRICE < _MONEY_TO_STAY:
                return -1
            return row[action.buy.outlaw].money - 90
        case "hold_up":
            job = action.hold_up
            # Every holdup also brings a wanted card, and so perhaps a sheriff.
            return _gain_by_fighting(view, job.outlaw, job.rival_seat, job.rival_outlaw) - 30
        case "cower":
            return -row[view.holdup.rival.outlaw].money / 2
        case "fight":
            return _gain_by_fighting_back(view)
    return 0


def _speed(outlaw: View.Outlaw) -> int:
    return outlaw.speed + outlaws.DUEL_BONUSES.get(outlaw.reward, 0)


def _gain_by_fighting(view: View, own: int, rival_seat: int, rival: int) -> float:
    mine = view.seats[view.seat].outlaws[own]
    odds = outlaws.fight_odds(view, _speed(mine), rival_seat, rival)
    return odds * view.seats[rival_seat].outlaws[rival].money - (1 - odds) * mine.money


def _gain_by_fighting_back(view: View) -> float:
    robber = view.holdup.robber
    return _gain_by_fighting(view, view.holdup.rival.outlaw, robber.seat, robber.outlaw)
