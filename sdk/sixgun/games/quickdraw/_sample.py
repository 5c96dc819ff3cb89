"""A playable table from a view alone."""

from random import Random

from sixgun.errors import BadSetup
from sixgun.games.chance import RandomChance
from sixgun.games.quickdraw import _moves as moves
from sixgun.games.quickdraw._aids import unseen_action_cards, unseen_gunslingers
from sixgun.games.quickdraw._data import ACTION_DECK, FAN_THE_HAMMER, GUNSLINGERS, HEAD_START
from sixgun.games.quickdraw._dice import CardTables, dice_mask, face_mask
from sixgun.games.quickdraw._seat import Seat
from sixgun.games.quickdraw._table import Table
from sixgun.games.quickdraw._variants import card_tables
from sixgun.games.quickdraw._views import STANDOFF, Outcome
from sixgun.v1.quickdraw_pb2 import QuickdrawOptions as Options
from sixgun.v1.quickdraw_pb2 import QuickdrawView as View


def sample(pace: type[Table], view: View, rng: Random) -> Table:
    """The table with every open question still to be answered."""
    _check_gunslingers(view)
    _check_action_cards(view)
    chance = RandomChance(rng)
    gunslingers, cards = unseen_gunslingers(view), unseen_action_cards(view)
    chance.shuffle(gunslingers)
    chance.shuffle(cards)

    tables = card_tables(view)
    seats = Seat(0, tables), Seat(1, tables)
    for seat, side in zip(seats, view.seats, strict=True):
        seat.reserve = tuple(sorted(one.number or gunslingers.pop() for one in side.reserve))
        seat.cards = tuple(sorted(card or cards.pop() for card in side.cards))
        seat.luck = chance
        _copy_what_is_public(side, seat)
        if seat.out:
            seats[1 - seat.number].aim_at(seat.out)

    options = Options()
    options.CopyFrom(view.options)
    table = pace(options, seats, chance, None)
    table.duel, table.elapsed = view.duel, view.elapsed
    table.pending = tuple((play.seat, _move_of(play)) for play in view.pending)
    table.last_duel = _outcome(view.last_duel, tables) if view.HasField("last_duel") else None
    table.ask(view.seats[0].asked, view.seats[1].asked)
    return table


def _check_gunslingers(view: View) -> None:
    placed = [one.number for side in view.seats for one in (side.out, *side.reserve, *side.dead)]
    for number in filter(None, placed):
        if number not in GUNSLINGERS:
            raise BadSetup(f"cannot sample from this view: there is no gunslinger {number}")
        if placed.count(number) > 1:
            raise BadSetup(
                f"cannot sample from this view: it has gunslinger {number} in two places"
            )


def _check_action_cards(view: View) -> None:
    placed = [card for side in view.seats for card in (*side.cards, *side.played)]
    for card in set(placed).intersection(ACTION_DECK):
        if placed.count(card) > ACTION_DECK.count(card):
            raise BadSetup(
                f"cannot sample from this view: it has {placed.count(card)} of "
                f"{View.ActionCard.Name(card)}, and the deck {ACTION_DECK.count(card)}"
            )


def _copy_what_is_public(side: View.Seat, seat: Seat) -> None:
    seat.out = side.out.number
    seat.dead = tuple(one.number for one in side.dead)
    seat.played = tuple(side.played)
    seat.shown, seat.locked = face_mask(side.faces), dice_mask(side.locked)
    seat.wait, seat.fan = side.wait, side.fan
    reroll = side.last_reroll
    seat.rerolled, seat.before = dice_mask(reroll.dice), face_mask(reroll.before)
    seat.fanned, seat.open_to_call = reroll.fanned, reroll.open_to_call


def _move_of(play: View.Play) -> int:
    if play.card == HEAD_START:
        return moves.PLAY_HEAD_START
    return moves.PLAY_FAN if play.card == FAN_THE_HAMMER else moves.PLAY_BUTTERFINGERS + play.die


def _outcome(duel: View.Outcome, tables: CardTables) -> Outcome:
    if not duel.HasField("winner"):
        return STANDOFF
    shot = face_mask(duel.shot)
    return Outcome(duel.winner, duel.fallen.number, shot, tables.dice_showing(shot))
