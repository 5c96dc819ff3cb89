"""Views, actions and events for a person to read."""

from collections.abc import Sequence

from sixgun.cards import words
from sixgun.games.quickdraw._data import (
    BUTTERFINGERS,
    DUCK,
    FAN_THE_HAMMER,
    HEAD_START,
    ActionCard,
)
from sixgun.games.quickdraw._dice import CardTables
from sixgun.games.quickdraw._variants import card_tables
from sixgun.v1.quickdraw_pb2 import QuickdrawAction as Action
from sixgun.v1.quickdraw_pb2 import QuickdrawEvent as Event
from sixgun.v1.quickdraw_pb2 import QuickdrawOptions as Options
from sixgun.v1.quickdraw_pb2 import QuickdrawView as View

CARD_NAMES = {
    HEAD_START: "Head Start",
    BUTTERFINGERS: "Butterfingers",
    FAN_THE_HAMMER: "Fan the Hammer",
    DUCK: "Duck",
}
_QUESTIONS = {
    View.QUESTION_PICK: "to pick a gunslinger",
    View.QUESTION_LOCK: "to lock",
    View.QUESTION_MOVE: "to move",
    View.QUESTION_DUCK: "to allow or Duck",
    View.QUESTION_CALL: "to call or let go",
}
_PLAIN_ACTIONS = {
    "head_start": "play Head Start",
    "fan_the_hammer": "play Fan the Hammer",
    "allow": "allow the card",
    "duck": "play Duck",
    "call_foul": "call a foul",
    "let_go": "let the re-roll go",
}


def describe_view(view: View) -> str:
    unit = "Moves" if view.options.pace == Options.PACE_LIVE else "beats"
    stage = {View.PHASE_PICK: "Picking gunslingers", View.PHASE_OVER: "Match over"}
    lines = [f"{stage.get(view.phase, f'Duel {view.duel}')}, {view.elapsed} of {view.limit} {unit}"]
    for number, side in enumerate(view.seats):
        you = " (you)" if view.HasField("seat") and view.seat == number else ""
        lines.append(f"Seat {number}{you}: {', '.join(_status(side))}")
        rows = _rows(side, view.seats[1 - number], card_tables(view))
        lines += (f"  {label:<8}{text}" for label, text in rows)
    lines += (f"Pending: seat {play.seat}'s {_play(play)}" for play in view.pending)
    return "\n".join(lines)


def _status(side: View.Seat) -> list[str]:
    notes = (
        f"{_count(side.gunslingers_left, 'gunslinger')} left",
        f"waiting {_count(side.wait, 'roll')}" if side.wait else "",
        "Fan ready" if side.fan else "",
        _QUESTIONS.get(side.asked, ""),
    )
    return [note for note in notes if note]


def _rows(side: View.Seat, rival: View.Seat, tables: CardTables) -> list[tuple[str, str]]:
    dice = [
        f"[{die}:{words(face)}]" if die in side.locked else f"{die}:{words(face)}"
        for die, face in enumerate(side.faces)
    ]
    reroll = side.last_reroll
    fanned = " under a Fan" if reroll.fanned else ""
    rows = (
        ("target", words(rival.out.hand)),
        ("dice", " ".join(dice)),
        ("rolled", f"{_dice(reroll.dice)} from {words(reroll.before)}{fanned}" * bool(reroll.dice)),
        ("reserve", ", ".join(_gunslinger(one) for one in side.reserve)),
        ("cards", ", ".join(map(_card, side.cards))),
        ("played", ", ".join(map(_card, side.played))),
        ("sealed", describe_action(side.sealed, tables) if side.HasField("sealed") else ""),
    )
    return [(label, text) for label, text in rows if text]


def describe_action(action: Action, tables: CardTables) -> str:
    match kind := action.WhichOneof("kind"):
        case "pick":
            number = action.pick.gunslinger
            return f"pick gunslinger {number} ({words(tables.gunslingers.get(number, [0]))})"
        case "lock":
            return f"lock {_dice(action.lock.dice)}"
        case "reroll":
            return f"re-roll {_dice(action.reroll.dice)}"
        case "butterfingers":
            return f"play Butterfingers on die {action.butterfingers.die}"
    return _PLAIN_ACTIONS.get(kind or "", "no action")


def describe_event(event: Event, names: Sequence[str]) -> str:
    match event.WhichOneof("kind"):
        case "dealt":
            return f"{names[event.dealt.seat]} is dealt {_deal(event.dealt)}."
        case "picked":
            gunslinger = _gunslinger(event.picked.gunslinger)
            return f"{names[event.picked.seat]} sends out gunslinger {gunslinger}."
        case "rolled":
            rolled = event.rolled
            return f"{names[rolled.seat]} rolls {words(rolled.faces)} to begin duel {rolled.duel}."
        case "locked":
            return f"{names[event.locked.seat]} locks {words(event.locked.faces) or 'nothing'}."
        case "rerolled":
            roll = event.rerolled
            verb = "fans" if roll.fanned else "re-rolls"
            return f"{names[roll.seat]} {verb} {words(roll.before)} and gets {words(roll.after)}."
        case "played":
            return f"{names[event.played.seat]} plays {_play(event.played)}."
        case "answered":
            verb = "Ducks" if event.answered.ducked else "allows"
            return f"{names[event.answered.seat]} {verb} the {_card(event.answered.card)}."
        case "delayed":
            return f"{names[event.delayed.seat]} must wait {_count(event.delayed.wait, 'roll')}."
        case "fumbled":
            slip = event.fumbled
            change = f"{words(slip.before)} to {words(slip.after)}"
            return f"{names[slip.seat]} fumbles die {slip.die}, which rolls from {change}."
        case "foul_called":
            call = event.foul_called
            verdict = "rightly: those dice go back" if call.right else "wrongly"
            return f"{names[call.seat]} calls a foul on {words(call.before)}, {verdict}."
        case "let_go":
            return f"{names[event.let_go.seat]} calls no foul."
        case "duel_ended":
            return _duel_ended(event.duel_ended, names)
        case "match_ended":
            end = event.match_ended
            result = f"{names[end.winner]} wins" if end.HasField("winner") else "The seats tie"
            return f"{'Time is up. ' if end.out_of_time else ''}{result} the match."
    return ""


def _deal(dealt: Event.Dealt) -> str:
    if not any(one.number for one in dealt.gunslingers):
        cards = f" and {_count(len(dealt.cards), 'action card')}" if dealt.cards else ""
        return _count(len(dealt.gunslingers), "gunslinger") + cards
    cards = f" and the cards {', '.join(map(_card, dealt.cards))}" if dealt.cards else ""
    return f"gunslingers {', '.join(_gunslinger(one) for one in dealt.gunslingers)}{cards}"


def _duel_ended(duel: View.Outcome, names: Sequence[str]) -> str:
    if not duel.HasField("winner"):
        return "Both finish at once, and nobody dies."
    fallen = _gunslinger(duel.fallen)
    return f"Bang! {names[duel.winner]} kills gunslinger {fallen} with {words(duel.shot)}."


def _play(play: View.Play) -> str:
    return _card(play.card) + (f" on die {play.die}" if play.HasField("die") else "")


def _card(card: ActionCard) -> str:
    return CARD_NAMES.get(card, "??")


def _gunslinger(one: View.Gunslinger) -> str:
    return f"{one.number} ({words(one.hand)})" if one.number else "??"


def _dice(dice: Sequence[int]) -> str:
    if not dice:
        return "nothing"
    return f"{'die' if len(dice) == 1 else 'dice'} {' '.join(map(str, dice))}"


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
