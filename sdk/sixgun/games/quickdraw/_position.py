"""A turn that is set out in card names, for a bot's tests."""

from collections.abc import Mapping, Sequence
from random import Random

from sixgun.cards import Card, show
from sixgun.errors import BadSetup
from sixgun.games._written import laid_out, named_cards, turn_from
from sixgun.games.bot import Turn
from sixgun.games.game import Game
from sixgun.games.quickdraw._data import BUTTERFINGERS, HAND_SIZE, HEAD_START, ActionCard
from sixgun.games.quickdraw._dice import CardTables
from sixgun.games.quickdraw._game import GAME, Quickdraw
from sixgun.games.quickdraw._text import CARD_NAMES
from sixgun.v1.quickdraw_pb2 import QuickdrawAction as Action
from sixgun.v1.quickdraw_pb2 import QuickdrawEvent as Event
from sixgun.v1.quickdraw_pb2 import QuickdrawOptions as Options
from sixgun.v1.quickdraw_pb2 import QuickdrawView as View

_QUESTIONS = {
    name.removeprefix("QUESTION_").lower(): value for name, value in View.Question.items()[1:]
}


def position(
    asked: str,
    *,
    dice: str = "",
    target: int = 1,
    rival_dice: str = "",
    rival_target: int = 3,
    cards: Sequence[str] = (),
    left: tuple[int, int] = (HAND_SIZE, HAND_SIZE),
    answering: str = "",
    options: Mapping[str, object] | None = None,
    game: Game[Options, View, Action, Event] = GAME,
    seed: int = 0,
) -> Turn[Options, View, Action, Event]:
    """Return seat 0's turn at this table. Raises BadSetup if there can be no such table.

    A die is named by its face, in brackets if it is locked. The others show faces that do not help.
    `target` is the number of the gunslinger that you race for, and `left` each seat's gunslingers.
    `answering` is "Head Start" or the face that a Butterfingers names for "duck", and the faces
    that the rival picked up for "call". What is not named is drawn with `seed`.
    """
    if asked.lower() not in _QUESTIONS:
        raise BadSetup(f"the question is one of {', '.join(_QUESTIONS)}, not {asked!r}")
    if not isinstance(game, Quickdraw):
        raise BadSetup(f"{game.name} is neither quickdraw nor a variant of it")
    tables, rng, question = game.tables, Random(seed), _QUESTIONS[asked.lower()]
    if target == rival_target or not {target, rival_target} <= tables.gunslingers.keys():
        raise BadSetup(f"the targets are two different numbers from 1 to {len(tables.gunslingers)}")
    if not all(1 <= each <= HAND_SIZE for each in left):
        raise BadSetup(f"each seat has 1 to {HAND_SIZE} gunslingers left, not {left}")
    view = View(seat=0, options=game.options(options), duel=1 + 2 * HAND_SIZE - sum(left))
    if tables.encoded is not None:
        view.tables.ParseFromString(tables.encoded)
    spare = [number for number in tables.gunslingers if number not in (target, rival_target)]
    for out, count in zip((rival_target, target), left, strict=True):
        dead = [View.Gunslinger(number=spare.pop()) for _ in range(HAND_SIZE - count)]
        reserve = [View.Gunslinger()] * (count - 1)
        view.seats.add(out=View.Gunslinger(number=out), reserve=reserve, dead=dead)
    mine, theirs = view.seats
    _roll(mine, dice, target, tables, rng)
    _roll(theirs, rival_dice, rival_target, tables, rng)
    mine.cards.extend(map(_action_card, [cards] if isinstance(cards, str) else cards))
    if len(mine.cards) > HAND_SIZE * view.options.action_cards:
        raise BadSetup(f"a seat holds {HAND_SIZE} cards at most, and none with action_cards off")
    mine.asked = question
    _ask(view, answering, tables)
    return turn_from(game, view, seed)


def _die(face: Card, tables: CardTables) -> int:
    for die, faces in enumerate(tables.dice):
        if face in faces:
            return die
    raise BadSetup(f"no die shows {show(face)}")


def _roll(side: View.Seat, text: str, target: int, tables: CardTables, rng: Random) -> None:
    helpful = tables.helpful[target]
    named: dict[int, Card] = {}
    for face, locked in laid_out(text):
        die = _die(face, tables)
        if die in named:
            raise BadSetup(f"{show(named[die])} and {show(face)} are both on die {die}")
        if locked and face not in helpful[die]:
            raise BadSetup(f"{show(face)} cannot be locked against gunslinger {target}")
        named[die] = face
        side.locked[:] = sorted([*side.locked, *[die] * locked])
    if len(side.locked) >= len(tables.gunslingers[target]):
        raise BadSetup(f"with {len(side.locked)} dice locked, gunslinger {target} is already dead")
    for die, faces in enumerate(tables.dice):
        dull = [face for face in faces if face not in helpful[die]]
        side.faces.append(named.get(die) or rng.choice(dull))


def _action_card(name: str) -> ActionCard:
    for card, known in CARD_NAMES.items():
        if name.strip().lower() == known.lower():
            return card
    raise BadSetup(f"an action card is one of {', '.join(CARD_NAMES.values())}, not {name!r}")


def _ask(view: View, answering: str, tables: CardTables) -> None:
    mine, theirs = view.seats
    if mine.asked == View.QUESTION_PICK:
        mine.reserve.append(View.Gunslinger(number=mine.out.number))
        mine.ClearField("out")
    elif mine.asked == View.QUESTION_LOCK:
        helpful = tables.helpful[theirs.out.number]
        if all(
            die in mine.locked or face not in helpful[die] for die, face in enumerate(mine.faces)
        ):
            raise BadSetup(
                "a seat is asked to lock only if an unlocked die shows a face that helps"
            )
    elif mine.asked == View.QUESTION_DUCK:
        _play_card(view, answering, tables)
    elif mine.asked == View.QUESTION_CALL or answering:
        _leave_open_to_call(view, answering, tables)
    if mine.asked == View.QUESTION_MOVE:
        theirs.asked = View.QUESTION_MOVE


def _play_card(view: View, answering: str, tables: CardTables) -> None:
    mine, theirs = view.seats
    if not mine.cards:
        raise BadSetup("only a seat that holds a card is asked whether it Ducks")
    play = View.Play(seat=1, card=HEAD_START)
    if answering.strip().lower() not in ("", "head start"):
        dice = [die for die in mine.locked if [mine.faces[die]] == named_cards(answering)]
        if not dice:
            raise BadSetup(f"a Butterfingers names one of your locked dice, not {answering!r}")
        play = View.Play(seat=1, card=BUTTERFINGERS, die=dice[0])
    view.pending.append(play)
    theirs.played.append(play.card)


def _leave_open_to_call(view: View, answering: str, tables: CardTables) -> None:
    mine, theirs = view.seats
    live = view.options.pace == Options.PACE_LIVE
    if view.options.fouls != Options.FOULS_CALLED or live != (mine.asked == View.QUESTION_MOVE):
        raise BadSetup('a call needs fouls=called, and is "call" in beats or "move" in live')
    faces = named_cards(answering)
    before = dict(sorted((_die(face, tables), face) for face in faces))
    if not faces or len(before) < len(faces):
        raise BadSetup("answering needs the faces that the rival picked up, one for each die")
    theirs.last_reroll.CopyFrom(View.Reroll(dice=before, before=before.values(), open_to_call=True))
