"""Views, actions and events for a person to read."""

from collections.abc import Iterable, Sequence

from sixgun.cards import show
from sixgun.games.outlaws import _data as data
from sixgun.games.outlaws._data import CardTables, Reward, Wanted
from sixgun.games.outlaws._variants import card_tables
from sixgun.v1.outlaws_pb2 import OutlawsAction as Action
from sixgun.v1.outlaws_pb2 import OutlawsEvent as Event
from sixgun.v1.outlaws_pb2 import OutlawsView as View

_CATEGORIES = {
    View.CATEGORY_HIGH_CARD: "high card",
    View.CATEGORY_PAIR: "a pair",
    View.CATEGORY_STRAIGHT: "a straight",
    View.CATEGORY_FLUSH: "a flush",
    View.CATEGORY_THREE_OF_A_KIND: "three of a kind",
    View.CATEGORY_STRAIGHT_FLUSH: "a straight flush",
}
_QUESTIONS = {
    data.DRAFT: "picks a gang",
    data.PICK: "picks an outlaw to play",
    data.BET: "bets",
    data.SHERIFF: "may use a card against the sheriff",
    data.BUY: "may buy a reward card",
    data.HOLDUP: "may hold up a rival",
    data.ANSWER: "cowers or fights",
    data.DUEL: "may use a card in the duel",
}
_DECLINED = {data.BUY: "buys nothing", data.HOLDUP: "holds up nobody"}


def describe_view(view: View) -> str:
    names = [f"Seat {seat}" for seat in range(len(view.seats))]
    stage = f"Round {view.round} of {view.options.max_rounds}" if view.round else "The draft"
    if view.HasField("actor"):
        question = f"seat {view.actor} {_QUESTIONS.get(view.phase, 'is asked')}"
    else:
        question = "the game is over"
    lines = [f"{stage}: {question}. Bank ${view.bank}."]
    if view.shared:
        pot = f", pot ${view.pot}, stake ${view.stake}" if view.pot else ""
        lines.append(f"Shared card {show(view.shared)}{pot}.")
    for seat in range(len(view.seats)):
        lines += _seat_lines(view, seat)
    if view.HasField("holdup"):
        lines.append(_holdup(view.holdup, names))
    if view.HasField("duel") and not view.duel.outcome:
        lines.append(_duel(view.duel, names))
    return "\n".join(lines)


def describe_action(action: Action, tables: CardTables) -> str:
    match action.WhichOneof("kind"):
        case "pick_gang":
            return f"pick {_gang(action.pick_gang.gang, tables)}"
        case "pick_outlaw":
            return f"play the hand with outlaw {action.pick_outlaw.outlaw}"
        case "call":
            return "check or call"
        case "raise_to":
            return f"raise to ${action.raise_to.stake}"
        case "buy":
            return f"buy a reward card for outlaw {action.buy.outlaw}"
        case "use_card":
            use = action.use_card
            text = f"use outlaw {use.outlaw}'s {_reward(use.card)}"
            if use.card == data.UP_THE_SLEEVE:
                return f"{text} to swap the {'lower' if use.card_index else 'higher'} card"
            return text
        case "hold_up":
            job = action.hold_up
            rival = f"seat {job.rival_seat}'s outlaw {job.rival_outlaw}"
            return f"hold up {rival} with outlaw {job.outlaw}"
        case kind:
            return kind or "no action"


def describe_event(event: Event, names: Sequence[str], tables: CardTables) -> str:
    match event.WhichOneof("kind"):
        case "gang_picked":
            picked = event.gang_picked
            text = f"{names[picked.seat]} picks {_gang(picked.gang, tables)}"
            if any(picked.speeds):
                text += f", stands {_speeds(picked.speeds)} in a row"
                text += f" and puts away {_speeds(picked.put_away)}"
            return f"{text}."
        case "round_started":
            return f"Round {event.round_started.round}: {names[event.round_started.dealer]} deals."
        case "outlaw_picked":
            return f"{_who(event.outlaw_picked.who, names)} plays the hand."
        case "dealt":
            hand = show(event.dealt.cards) if any(event.dealt.cards) else "two cards"
            return f"{names[event.dealt.seat]} antes ${data.ANTE} and is dealt {hand}."
        case "shared_turned":
            return f"The shared card is {show(event.shared_turned.card)}."
        case "bet":
            bet = event.bet
            if bet.raised:
                return f"{names[bet.seat]} raises to ${bet.stake}."
            return f"{names[bet.seat]} {f'calls ${bet.paid}' if bet.paid else 'checks'}."
        case "folded":
            return f"{names[event.folded.seat]} folds."
        case "showdown":
            return " ".join(_hand(hand, names) for hand in event.showdown.hands)
        case "declined":
            declined = event.declined
            return f"{names[declined.seat]} {_DECLINED.get(declined.phase, 'uses no card')}."
        case "reward_bought":
            bought = event.reward_bought
            card = f": {_reward(bought.card)}" if bought.card else ""
            return f"{_who(bought.who, names)} buys a reward card{card}."
        case "card_used":
            used = event.card_used
            return f"{_who(used.who, names)} uses {_reward(used.card)}{_effect(used)}."
        case "holdup":
            return _holdup(event.holdup, names)
        case "cowered":
            return f"{_who(event.cowered.who, names)} cowers and hands over ${event.cowered.money}."
        case "duel_started":
            return _duel(event.duel_started, names)
        case "duel_ended":
            return _duel_ending(event.duel_ended, names)
        case "died":
            died = event.died
            left = _belongings(died.money, [died.reward], died.wanted)
            return f"{_who(died.who, names)} dies, leaving {left}."
        case "wanted_drawn":
            drawn = event.wanted_drawn
            if not drawn.card:
                return f"No wanted card is left for {_who(drawn.who, names)}."
            return f"{_who(drawn.who, names)} is wanted: {_wanted([drawn.card])}."
        case "rewards_rebuilt":
            return "The discarded reward cards are shuffled into a new deck."
        case "wanted_rebuilt":
            return "The discarded wanted cards are shuffled into a new deck."
        case "seat_out":
            out = event.seat_out
            left = _belongings(out.money, out.rewards, out.wanted)
            return f"{names[out.seat]} is out, leaving {left}."
        case "game_over":
            over = event.game_over
            places = sorted(zip(over.ranks, names, over.money, strict=False))
            standings = ", ".join(f"{rank}. {name} ${money}" for rank, name, money in places)
            return f"The game is over: {standings}."
    return ""


def _seat_lines(view: View, number: int) -> list[str]:
    seat = view.seats[number]
    name = f"Seat {number}{' (you)' if view.HasField('seat') and view.seat == number else ''}"
    if not seat.HasField("gang"):
        return [f"{name}: no gang yet"]
    facts = _facts(
        (seat.rank, f"rank {seat.rank}"),
        (True, _gang(seat.gang, card_tables(view))),
        (seat.out_in_round, f"out in round {seat.out_in_round}"),
        (not seat.out_in_round, f"${seat.money}"),
        (number == view.dealer, "dealer"),
        (seat.cards, show(seat.cards)),
        (seat.set_aside, f"set aside {show(seat.set_aside)}"),
        (seat.bet, f"bet ${seat.bet}"),
        (seat.folded, "folded"),
    )
    lines = [f"{name}: {facts}"]
    for place, outlaw in enumerate(() if seat.out_in_round else seat.outlaws):
        playing = outlaw.alive and seat.HasField("playing") and seat.playing == place
        facts = _facts(
            (True, f"speed {outlaw.speed or '?'}{' (shown)' if outlaw.speed_shown else ''}"),
            (True, f"${outlaw.money}" if outlaw.alive else "dead"),
            (playing, "playing"),
            (outlaw.played and not playing, "played"),
            (outlaw.has_reward, _reward(outlaw.reward)),
            (outlaw.wanted, f"wanted ({_wanted(outlaw.wanted)})"),
        )
        lines.append(f"  outlaw {place}: {facts}")
    return lines


def _facts(*facts: tuple[object, str]) -> str:
    return ", ".join(text for holds, text in facts if holds)


def _gang(gang: int, tables: CardTables) -> str:
    speeds = f" ({_speeds(tables.gangs[gang])})" if gang < len(tables.gangs) else ""
    return f"gang {gang}{speeds}"


def _speeds(speeds: Iterable[int]) -> str:
    return " ".join(map(str, speeds))


def _reward(card: Reward) -> str:
    return data.REWARD_NAMES.get(card, "a reward card")


def _wanted(cards: Iterable[Wanted]) -> str:
    return ", ".join(data.WANTED_NAMES.get(card, "?") for card in cards)


def _who(who: View.Who, names: Sequence[str]) -> str:
    return f"{names[who.seat]}'s outlaw {who.outlaw}"


def _belongings(money: int, rewards: Iterable[Reward], wanted: Sequence[Wanted]) -> str:
    cards = [(card, _reward(card)) for card in rewards]
    return _facts((True, f"${money}"), *cards, (wanted, f"wanted cards ({_wanted(wanted)})"))


def _hand(hand: View.Showdown.Hand, names: Sequence[str]) -> str:
    if not hand.cards:
        return f"{_who(hand.who, names)} takes ${hand.won} without showing."
    category = _CATEGORIES.get(hand.category, "an unknown kind of hand")
    shows = f"{_who(hand.who, names)} shows {show(hand.cards)} for {category}"
    return f"{shows} and takes ${hand.won}." if hand.won else f"{shows}."


def _effect(used: Event.CardUsed) -> str:
    if used.card in data.DUEL_BONUSES:
        return f" for +{data.DUEL_BONUSES[used.card]}"
    if used.card == data.FAST_HORSE:
        return " and gets away"
    if used.card == data.PARDON:
        return f" and is no longer wanted ({_wanted(used.wanted)})"
    if used.card == data.BANK_JOB:
        return f" and takes ${used.money}"
    if used.drawn:
        return f" and swaps {show(used.set_aside)} for {show(used.drawn)}"
    return " and swaps a card"


def _holdup(holdup: View.Holdup, names: Sequence[str]) -> str:
    return f"{_who(holdup.robber, names)} holds up {_who(holdup.rival, names)}."


def _duellist(side: View.Duel.Side, names: Sequence[str]) -> str:
    return _who(side.who, names) if side.HasField("who") else "The sheriff"


def _duel(duel: View.Duel, names: Sequence[str]) -> str:
    attacker, defender = (
        f"{_duellist(side, names)} (speed {side.speed}{f' + {side.bonus}' if side.bonus else ''})"
        for side in (duel.attacker, duel.defender)
    )
    if duel.wanted:
        return f"{attacker} comes for {defender}, wanted on the {_wanted([duel.wanted])}."
    return f"{attacker} duels {defender}."


def _duel_ending(duel: View.Duel, names: Sequence[str]) -> str:
    if duel.outcome == View.Duel.OUTCOME_ESCAPED:
        return "The sheriff leaves empty-handed."
    winner, loser = duel.attacker, duel.defender
    if duel.outcome == View.Duel.OUTCOME_DEFENDER_WON:
        winner, loser = loser, winner
    high, low = (side.speed + side.bonus + side.rolls[-1] for side in (winner, loser))
    ties = len(winner.rolls) - 1
    after = f" after {ties} tie{'s' * (ties > 1)}" if ties else ""
    dice = f"rolling {winner.rolls[-1]} against {loser.rolls[-1]}"
    return f"{_duellist(winner, names)} wins the duel {high} to {low}, {dice}{after}."
