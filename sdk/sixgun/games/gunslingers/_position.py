"""A turn that is set out in card names, for a bot's tests."""

from collections.abc import Mapping, Sequence

from sixgun.cards import JACK, QUEEN, is_joker, rank, show
from sixgun.errors import BadSetup
from sixgun.games._written import laid_out, named_cards, turn_from
from sixgun.games.bot import Turn
from sixgun.games.gunslingers._data import (
    HAND_SIZES,
    HOLSTER_SIZE,
    STREET_SIZE,
    Action,
    Event,
    Options,
    View,
)
from sixgun.games.gunslingers._game import GAME

_ANSWERS = {
    3: View.PHASE_DISCARD,
    5: View.PHASE_REVEAL,
    7: View.PHASE_DISCARD,
    JACK: View.PHASE_SURRENDER,
    QUEEN: View.PHASE_KEEP_OR_REPLACE,
}


def position(
    hand: str,
    *,
    street: str = "?? ?? ?? ?? ??",
    holster: str = "",
    rivals: Sequence[str] = ("",),
    discards: str = "",
    answering: str = "",
    points: Sequence[int] = (),
    round: int = 1,
    options: Mapping[str, object] | None = None,
    seed: int = 0,
) -> Turn[Options, View, Action, Event]:
    """Return seat 0's turn at this table. Raises BadSetup if there can be no such table.

    "9h" lies face up, "[9h]" face down but known to you, and "??" face down and unknown. `rivals`
    has each other seat's holster. `answering` is a 3, 5, 7, Jack or Queen that you must answer.
    """
    holsters = [holster, *([rivals] if isinstance(rivals, str) else rivals)]
    GAME.check_seats(len(holsters))
    view = View(seat=0, options=GAME.options(options), round=round, phase=View.PHASE_TURN)
    if not 1 <= round <= view.options.rounds:
        raise BadSetup(f"round is from 1 to option rounds, {view.options.rounds}, not {round}")
    if points and len(points) != len(holsters):
        raise BadSetup(f"points needs a number for each of the {len(holsters)} seats")
    view.to_act.append(0)
    view.discards.extend(named_cards(discards))
    view.street.extend(_places(street, looked=True))
    for seat, text in enumerate(holsters):
        view.seats.add(
            hand=[] if seat else sorted(named_cards(hand)),
            holster=_places(text, looked=seat > 0),
            points=points[seat] if points else 0,
        )
    for rival in view.seats[1:]:
        rival.hand.extend([0] * HAND_SIZES[len(holsters)])  # type: ignore[list-item]
    if answering:
        _ask_for_answer(view, answering)
    _check(view)
    return turn_from(GAME, view, seed)


def _places(text: str, looked: bool) -> list[View.TableCard]:
    return [
        View.TableCard(
            card=card, face_up=not down, peeked_by=[0] if down and card and looked else []
        )
        for card, down in laid_out(text)
    ]


def _ask_for_answer(view: View, name: str) -> None:
    named = named_cards(name)
    if len(named) != 1 or rank(named[0]) not in _ANSWERS:
        raise BadSetup(f"only a 3, 5, 7, Jack or Queen is answered, not {name!r}")
    (card,) = named
    view.resolving, view.phase = card, _ANSWERS[rank(card)]
    if rank(card) in (3, 5):
        showing = View.TableCard(card=card, face_up=True)
        firers = [seat for seat in range(1, len(view.seats)) if showing in view.seats[seat].holster]
        if not firers:
            raise BadSetup(f"to be answered, {show(card)} must lie face up in a rival's holster")
        view.turn_seat = firers[0]
        return
    places = [*view.street, *(place for seat in view.seats for place in seat.holster)]
    if card in (*view.seats[0].hand, *view.discards, *(place.card for place in places)):
        raise BadSetup(f"{show(card)} is being answered, so it can lie nowhere else")
    if rank(card) == QUEEN:
        seen = [at for at, place in enumerate(view.street) if place.peeked_by]
        if not seen:
            raise BadSetup("a Queen has shown you a Main Street card: write that one as [9h]")
        view.resolving_position = seen[0]


def _check(view: View) -> None:
    if len(view.street) != STREET_SIZE:
        raise BadSetup(f"Main Street has {STREET_SIZE} cards, not {len(view.street)}")
    if all(place.face_up for place in view.street):
        raise BadSetup("with all of Main Street face up, the round is over")
    if any(place.face_up and is_joker(place.card) for place in view.street):
        raise BadSetup("a Joker that is face up on Main Street is replaced at once")
    if any(len(seat.holster) > HOLSTER_SIZE for seat in view.seats):
        raise BadSetup(f"a holster takes at most {HOLSTER_SIZE} cards")
