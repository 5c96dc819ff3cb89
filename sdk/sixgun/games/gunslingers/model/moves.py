"""Each move in the terms that the features use, and which of a turn's moves are worth a look."""

from collections.abc import Sequence
from typing import NamedTuple

from sixgun.games.gunslingers import GAME, Action
from sixgun.games.gunslingers.model.boards import RANKS

# Holstering a 2 to 6 face up, and playing a 7 to Ace, are kinds 1 to 13: the card's rank.
FOUR, EIGHT, NINE, TEN, JACK, QUEEN, ACE = 3, 7, 8, 9, 10, 11, 13
FLIP, HOLSTER, DISCARD, REVEAL, SURRENDER, KEEP, REPLACE = 0, *range(14, 20)
KINDS = 20
NONE = -1


class Move(NamedTuple):
    kind: int
    card: int = 0
    street: int = NONE
    own: int = NONE
    """The position in the mover's holster that is given up, traded or turned up."""
    rival: tuple[int, int] | None = None
    """The seat and position of a holster card that is looked at."""
    holsters: bool = False


def _read(action: Action) -> Move:
    match kind := action.WhichOneof("kind"):
        case "flip":
            return Move(FLIP, street=action.flip.position)
        case "discard":
            return Move(DISCARD, action.discard.card)
        case "reveal":
            return Move(REVEAL, own=action.reveal.position)
        case "surrender":
            return Move(SURRENDER, own=action.surrender.position)
        case "keep" | "replace":
            return Move(KEEP if kind == "keep" else REPLACE)
    put = action.holster
    use = action.play if kind == "play" else put
    target = use.target
    street = target.street if target.HasField("street") else NONE
    rival = (target.seat, target.holster) if target.HasField("seat") else None
    if kind == "play":
        own = target.holster if RANKS[use.card] == EIGHT else NONE
        return Move(RANKS[use.card], use.card, street, own, rival)
    own = put.give_up if put.HasField("give_up") else NONE
    return Move(RANKS[put.card] if put.face_up else HOLSTER, put.card, street, own, rival, True)


MOVES = [_read(action) for action in GAME.all_actions()]


def candidates(
    legal: Sequence[int],
    hand: list[int],
    kept: int,
    weaker: int,
    street: list[int],
    holsters: list[list[int]],
) -> list[int]:
    """One move for each idea. `hand` is best first, and its first `kept` cards may go face down.

    `weaker` is the position of the holster's weaker card, which alone makes way for a 4 or an 8.
    """
    spare = {RANKS[card]: card for card in hand}
    worth_holstering = hand[:kept]
    ideas: dict[object, int] = {}
    for id in legal:
        kind, card, position, own, rival, _ = MOVES[id]
        idea: object = id
        if kind == HOLSTER:
            if card not in worth_holstering:
                continue
        elif kind == FLIP:
            idea = kind, street[position]
        elif kind < HOLSTER:
            if card != spare[kind]:
                continue
            if kind in (FOUR, EIGHT):
                if own not in (NONE, weaker):
                    continue
            elif rival is not None:
                idea = kind, own, "rival", bool(holsters[rival[0]][rival[1]])
            elif kind == QUEEN:
                idea = kind, street[position]
            else:
                idea = kind, own, kind == TEN and bool(street[position])
        ideas.setdefault(idea, id)
    return list(ideas.values())
