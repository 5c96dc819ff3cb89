"""Views, actions and events for people to read. Seats and positions count from 0, as in code."""

from collections.abc import Iterable, Sequence

from sixgun.cards import DECK, JOKERS, words
from sixgun.games.gunslingers._data import Action, Event, View
from sixgun.poker import best_hand

_ASKED = {
    View.PHASE_DISCARD: "discard from its hand",
    View.PHASE_REVEAL: "turn up a holster card",
    View.PHASE_SURRENDER: "discard from its holster",
    View.PHASE_KEEP_OR_REPLACE: "keep or replace",
}


def describe_view(view: View) -> str:
    lines = [
        f"Round {view.round} of {view.options.rounds}: {_status(view)}",
        f"Main Street: {_laid_out(view.street)}",
    ]
    for number, seat in enumerate(view.seats):
        you = " (you)" if view.HasField("seat") and view.seat == number else ""
        lines.append(
            f"Seat {number}{you}: holster {_laid_out(seat.holster) or 'empty'}; "
            f"hand {_cards(seat.hand)}; {seat.points} points"
        )
    lines.append(f"Deck: {_count(view.deck_size)}. Discards: {words(view.discards) or 'none'}")
    return "\n".join(lines)


def describe_action(action: Action) -> str:
    match action.WhichOneof("kind"):
        case "flip":
            return f"flip street {action.flip.position}"
        case "play":
            return f"play {_card(action.play.card)}{_aim(action.play.target)}"
        case "holster":
            holster = action.holster
            side = "up" if holster.face_up else "down"
            text = f"holster {_card(holster.card)} face {side}{_aim(holster.target)}"
            if holster.HasField("give_up"):
                text += f", giving up holster {holster.give_up}"
            return text
        case "discard":
            return f"discard {_card(action.discard.card)}"
        case "reveal":
            return f"reveal holster {action.reveal.position}"
        case "surrender":
            return f"surrender holster {action.surrender.position}"
        case "keep":
            return "keep the card"
        case "replace":
            return "replace the card"
    return "an empty action"


def describe_event(event: Event, names: Sequence[str]) -> str:
    match event.WhichOneof("kind"):
        case "round_started":
            started = event.round_started
            return f"Round {started.round}: {names[started.first_seat]} goes first."
        case "dealt":
            return f"{names[event.dealt.seat]} is dealt {_cards(event.dealt.cards)}."
        case "drew":
            return f"{names[event.drew.seat]} draws {_cards(event.drew.cards)}."
        case "flipped":
            flipped = event.flipped
            if not flipped.HasField("seat"):
                return f"Street {flipped.position} turns up: {words(flipped.card)}."
            return f"{names[flipped.seat]} flips street {flipped.position}: {words(flipped.card)}."
        case "played":
            return f"{names[event.played.seat]} plays {words(event.played.card)}."
        case "holstered":
            holstered = event.holstered
            side = "up" if holstered.face_up else "down"
            return f"{names[holstered.seat]} holsters {_cards([holstered.card])} face {side}."
        case "discarded":
            discarded = event.discarded
            source = "its hand"
            if discarded.HasField("holster_position"):
                source = f"holster {discarded.holster_position}"
            return f"{names[discarded.seat]} discards {words(discarded.card)} from {source}."
        case "revealed":
            shown = event.revealed
            return f"{names[shown.seat]} turns up holster {shown.position}: {words(shown.card)}."
        case "peeked":
            peeked, target = event.peeked, event.peeked.target
            place = f"street {target.street}"
            if target.HasField("seat"):
                place = f"{names[target.seat]}'s holster {target.holster}"
            sight = f" and sees {words(peeked.card)}" if peeked.card else ""
            return f"{names[peeked.seat]} looks at {place}{sight}."
        case "replaced":
            replaced = event.replaced
            new = words(replaced.replacement) if replaced.replacement else "a face-down card"
            return f"{words(replaced.discarded)} leaves street {replaced.position} for {new}."
        case "swapped":
            swap = event.swapped
            return (
                f"{names[swap.seat]} trades {words(swap.given)} in holster {swap.holster_position} "
                f"for {words(swap.taken)} on street {swap.street_position}."
            )
        case "turned_down":
            down = event.turned_down
            return f"{words(down.card)} on street {down.position} is turned face down."
        case "kept":
            return f"{names[event.kept.seat]} keeps street {event.kept.position}."
        case "reshuffled":
            return f"The discards are shuffled into a deck of {_count(event.reshuffled.deck_size)}."
        case "turn_limit_reached":
            return "The round has reached its turn limit."
        case "showdown":
            return _showdown(event.showdown, names)
    return ""


def _showdown(showdown: View.Showdown, names: Sequence[str]) -> str:
    sentences = [f"Showdown on {words(showdown.street)}."]
    for name, hand in zip(names, showdown.hands, strict=False):
        value = best_hand([*showdown.street, *hand.holster])
        prize = f" and takes {hand.points} points" if hand.points else ""
        sentences.append(f"{name} shows {words(hand.holster) or 'nothing'} for {value}{prize}.")
    return " ".join(sentences)


def _status(view: View) -> str:
    if not view.to_act:
        return "the match is over"
    turn = f"turn {view.turns_taken + 1}, seat {view.to_act[0]}"
    if view.phase not in _ASKED:
        extra = f" (extra turn {3 - view.extra_turns} of 2)" if view.extra_turns else ""
        return f"{turn} to move{extra}"
    place = f" street {view.resolving_position}" if view.HasField("resolving_position") else ""
    return f"{turn} to {_ASKED[view.phase]}{place} for {words(view.resolving)}"


def _aim(target: Action.Target) -> str:
    places = []
    if target.HasField("street"):
        places.append(f"street {target.street}")
    if target.HasField("seat") or target.HasField("holster"):
        owner = f"seat {target.seat}'s" if target.HasField("seat") else "your"
        position = f" {target.holster}" if target.HasField("holster") else ""
        places.append(f"{owner} holster{position}")
    return f" on {' and '.join(places)}" if places else ""


def _laid_out(places: Iterable[View.TableCard]) -> str:
    """A face-down card stands in brackets."""
    return " ".join(
        words(each.card) if each.face_up else f"[{words(each.card)}]" for each in places
    )


def _card(card: int) -> str:
    """A bot may put any number in an action, and the refusal has to quote it."""
    if card == JOKERS[1]:
        return "Joker #2"  # No two actions may read alike.
    return words(card) if 0 <= card <= len(DECK) else f"card {card}"


def _cards(cards: Sequence[int]) -> str:
    return words(cards) if any(cards) else _count(len(cards))


def _count(cards: int) -> str:
    return "a card" if cards == 1 else f"{cards or 'no'} cards"
