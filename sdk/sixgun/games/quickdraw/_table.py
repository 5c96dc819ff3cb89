"""The rules that both paces share: duels, dice, action cards and fouls."""

from collections.abc import Sequence
from random import Random
from typing import Any, ClassVar, Final

from sixgun.games._story_writer import StoryWriter
from sixgun.games.chance import Chance
from sixgun.games.quickdraw import _events as events
from sixgun.games.quickdraw import _moves as moves
from sixgun.games.quickdraw import _views as views
from sixgun.games.quickdraw._data import ACTION_DECK, DUCK, GUNSLINGERS, HAND_SIZE
from sixgun.games.quickdraw._dice import ALL_DICE, NUMBERS, is_matched
from sixgun.games.quickdraw._seat import (
    NOTHING,
    TO_CALL,
    TO_DUCK,
    TO_LOCK,
    TO_MOVE,
    TO_PICK,
    UNSEALED,
    Question,
    Seat,
)
from sixgun.games.quickdraw._views import Outcome
from sixgun.games.state import State
from sixgun.games.story import Story
from sixgun.support.native import i64, mypyc_attr
from sixgun.v1 import _encode_quickdraw as encode
from sixgun.v1.quickdraw_pb2 import QuickdrawEvent as Event
from sixgun.v1.quickdraw_pb2 import QuickdrawOptions as Options
from sixgun.v1.quickdraw_pb2 import QuickdrawView as View

_PICK: Final = View.PHASE_PICK
_DUEL: Final = View.PHASE_DUEL
_OVER: Final = View.PHASE_OVER


@mypyc_attr(serializable=True)
class Table(State[View]):
    """A pace decides who is asked what during a duel, and when the answers apply."""

    __slots__ = (
        "actors",
        "chance",
        "duel",
        "elapsed",
        "fouls_called",
        "last_duel",
        "options",
        "pending",
        "seats",
        "story",
        "tables",
    )

    limit: ClassVar[int]

    def __init__(
        self, options: Options, seats: tuple[Seat, Seat], chance: Chance, story: Story[Event] | None
    ) -> None:
        self.options = options
        self.fouls_called = options.fouls == Options.FOULS_CALLED
        self.seats = seats
        self.tables = seats[0].tables
        self.chance = chance
        self.story = None if story is None else StoryWriter(story, Event)
        self.duel = self.elapsed = 0
        self.pending: tuple[tuple[int, int], ...] = ()  # the seat and move of each unresolved card
        self.last_duel: Outcome | None = None
        self.actors: tuple[int, ...] = ()

    def legal(self, seat: i64) -> Sequence[int]:
        return self.seats[seat].moves if seat in self.actors else ()

    def default(self, seat: i64) -> int:
        mine = self.seats[seat]
        if mine.asked == TO_MOVE:
            return moves.largest(moves.matched_rerolls(self.tables, mine.unlocked_faces()))
        if mine.asked == TO_LOCK:
            return moves.largest(mine.moves)
        return mine.moves[0]

    def view(self, viewer: i64) -> View:
        return View.FromString(self._serialised_view(viewer))

    def _serialised_view(self, viewer: i64) -> bytes:
        a, b = self.seats
        return encode.view(
            seat=viewer if viewer >= 0 else None,
            options=self.options.SerializeToString(),
            seats=[views.side(a, viewer), views.side(b, viewer)],
            phase=_OVER if not self.actors else _DUEL if a.out and b.out else _PICK,
            duel=self.duel,
            elapsed=self.elapsed,
            limit=self.limit,
            pending=[views.play(seat, move) for seat, move in self.pending] if self.pending else (),
            last_duel=None if self.last_duel is None else self.last_duel.encoded(self.tables),
            tables=self.tables.encoded,
        )

    def scores(self) -> Sequence[int]:
        return [seat.gunslingers_left() for seat in self.seats]

    def copy(self) -> "Table":
        pace = type(self)
        twin = pace.__new__(pace)
        twin.options, twin.fouls_called = self.options, self.fouls_called
        twin.seats = self.seats[0].copy(), self.seats[1].copy()
        twin.tables, twin.chance, twin.story = self.tables, self.chance, None
        twin.duel, twin.elapsed = self.duel, self.elapsed
        twin.pending, twin.last_duel, twin.actors = self.pending, self.last_duel, self.actors
        return twin

    def rollout(self, rng: Random, limit: Any = -1) -> int:
        """As `State.rollout`, but it is compiled: see benchmarks/fast_paths.py."""
        random = rng.random
        played: i64 = 0
        while (actors := self.actors) and played != limit:
            seat = actors[0]
            choices = self.seats[seat].moves
            self._apply(seat, choices[int(random() * len(choices))])
            played += 1
        return played

    # Asking

    def ask(self, first: Question, second: Question) -> None:
        """Put a question, or NOTHING, to each seat."""
        a, b = self.seats
        a.asked, b.asked = first, second
        a.sealed = b.sealed = UNSEALED
        a.moves = self._choices(a, b) if first else ()
        b.moves = self._choices(b, a) if second else ()
        if first:
            self.actors = (0, 1) if second else (0,)
        else:
            self.actors = (1,) if second else ()

    def _choices(self, seat: Seat, rival: Seat) -> moves.Moves:
        asked, tables = seat.asked, self.tables
        if asked == TO_MOVE:
            if seat.fan or self.fouls_called:
                choices = moves.any_rerolls(ALL_DICE ^ seat.locked)
            else:
                choices = moves.matched_rerolls(tables, seat.shown & ~tables.faces[seat.locked])
            if seat.cards:
                choices = choices + moves.card_plays(seat.cards, rival.locked)
            # In beats, calls have a step of their own, and none is left open for the Move.
            return (*choices, moves.CALL_FOUL) if rival.open_to_call else choices
        if asked == TO_LOCK:
            lockable = seat.shown & seat.wanted & ~tables.faces[seat.locked]
            return moves.locks(tables, lockable, seat.needed - seat.locked.bit_count())
        if asked == TO_CALL:
            return moves.LET_GO, moves.CALL_FOUL
        if asked == TO_DUCK:
            return (moves.ALLOW, moves.PLAY_DUCK) if DUCK in seat.cards else (moves.ALLOW,)
        return tuple(moves.PICK + gunslinger for gunslinger in seat.reserve)

    def seal(self, seat: Seat, move: int) -> bool:
        """Hold an answer, and say whether all are now in."""
        seat.sealed = move
        seat.moves = ()
        if len(self.actors) == 1:
            return True
        self.actors = (0,) if seat.number else (1,)
        return False

    # The course of a match

    def deal(self) -> None:
        gunslingers, cards = list(GUNSLINGERS), list(ACTION_DECK)
        self.chance.stream("gunslingers").shuffle(gunslingers)
        self.chance.stream("action cards").shuffle(cards)
        for seat in self.seats:
            share = slice(HAND_SIZE * seat.number, HAND_SIZE * (seat.number + 1))
            seat.reserve = tuple(sorted(gunslingers[share]))
            seat.cards = tuple(sorted(cards[share])) if self.options.action_cards else ()
            if self.story is not None:
                private, public = events.dealt(seat, known=True), events.dealt(seat, known=False)
                self.story.tell_secret(seat.number, private, public)
        self._go_on()

    def _go_on(self) -> None:
        """With nothing left to settle, end the match, ask for gunslingers or race on."""
        a, b = self.seats
        if a.out and b.out and self.elapsed < self.limit:
            self._race()
        elif all(self.scores()) and self.elapsed < self.limit:
            self.ask(NOTHING if a.out else TO_PICK, NOTHING if b.out else TO_PICK)
        else:
            self.ask(NOTHING, NOTHING)
            if self.story is not None:
                self.story.tell(events.match_ended(self.scores()))

    def _race(self) -> None:
        """Ask the duel's next questions."""
        raise NotImplementedError

    def _reveal_picks(self) -> None:
        for seat in self.seats:
            if seat.asked:
                seat.out = seat.sealed - moves.PICK
                seat.reserve = tuple(other for other in seat.reserve if other != seat.out)
                if self.story is not None:
                    self.story.tell(events.picked(seat))
        self._begin_duel()
        self._go_on()

    def _begin_duel(self) -> None:
        self.duel += 1
        for seat in self.seats:
            seat.clear()
            seat.aim_at(self.seats[1 - seat.number].out)
            seat.luck = self.chance.stream(f"duel {self.duel} seat {seat.number}")
            seat.shown = self.tables.roll(0, ALL_DICE, seat.luck)
            if self.story is not None:
                self.story.tell(events.rolled(seat, self.duel))

    def _bang(self, winner: Seat) -> None:
        loser = self.seats[1 - winner.number]
        self.last_duel = Outcome(winner.number, loser.out, winner.shown, winner.locked)
        loser.dead += (loser.out,)
        loser.out = 0
        winner.open_to_call = loser.open_to_call = False
        if self.story is not None:
            self.story.tell(events.duel_ended(self.last_duel, self.tables))

    # Dice

    def _lock(self, seat: Seat, dice: int) -> None:
        seat.locked |= dice
        if self.story is not None:
            self.story.tell(events.locked(seat, dice))

    def _reroll(self, seat: Seat, dice: int) -> None:
        seat.rerolled, seat.before = dice, seat.shown & self.tables.faces[dice]
        seat.fanned, seat.fan = seat.fan, False
        seat.open_to_call = self.fouls_called
        seat.shown = self.tables.roll(seat.shown, dice, seat.luck)
        if self.story is not None:
            self.story.tell(events.rerolled(seat))

    def _fumble(self, seat: Seat, die: int) -> None:
        before = seat.shown
        seat.locked &= ~(1 << die)
        seat.shown = self.tables.roll(before, 1 << die, seat.luck)
        if self.story is not None:
            self.story.tell(events.fumbled(seat, die, before))

    # Waits

    def _delay(self, seat: Seat, rolls: int) -> None:
        seat.wait += rolls
        if self.story is not None:
            self.story.tell(events.delayed(seat))

    def _cancel_waits(self) -> None:
        a, b = self.seats
        shorter = min(a.wait, b.wait)
        a.wait -= shorter
        b.wait -= shorter

    # Action cards

    def _play_card(self, seat: Seat, move: int) -> None:
        seat.spend(moves.card_of(move))
        self.pending += ((seat.number, move),)
        if self.story is not None:
            self.story.tell(events.played(seat.number, move))

    def _settle_cards(self) -> None:
        while self.pending:
            player, move = self.pending[0]
            # Any card might be a Duck, so asking whoever holds one gives nothing away.
            if move != moves.PLAY_FAN and self.seats[1 - player].cards:
                self.ask(TO_DUCK if player else NOTHING, NOTHING if player else TO_DUCK)
                return
            self._resolve_card()
        self._cards_settled()

    def _cards_settled(self) -> None:
        raise NotImplementedError

    def _answer_card(self, target: Seat, answer: int) -> None:
        ducked = answer == moves.PLAY_DUCK
        if self.story is not None:
            self.story.tell(events.answered(target, self.pending[0][1], ducked))
        if ducked:
            self._duck(target)
        else:
            self._resolve_card()
        self._settle_cards()

    def _resolve_card(self) -> None:
        player, move = self.pending[0]
        self.pending = self.pending[1:]
        if move == moves.PLAY_HEAD_START:
            self._head_start(self.seats[1 - player])
        elif move == moves.PLAY_FAN:
            self._fan_the_hammer(self.seats[player])
        else:
            self._butterfingers(self.seats[1 - player], move - moves.PLAY_BUTTERFINGERS)

    def _head_start(self, target: Seat) -> None:
        self._delay(target, 2)

    def _butterfingers(self, target: Seat, die: int) -> None:
        self._fumble(target, die)

    def _fan_the_hammer(self, player: Seat) -> None:
        player.fan = True

    def _duck(self, target: Seat) -> None:
        target.spend(DUCK)
        self.pending = self.pending[1:]

    # Fouls

    def _call_foul(self, caller: Seat, accused: Seat) -> bool:
        """Judge a call, and say whether it was right."""
        accused.open_to_call = False
        right = not accused.fanned and not is_matched(accused.before)
        if self.story is not None:
            self.story.tell(events.foul_called(caller, accused, right))
        if right:
            self._punish_foul(accused)
        else:
            self._delay(caller, 1)
        return right

    def _punish_foul(self, offender: Seat) -> None:
        fouled = self.tables.faces[offender.rerolled]
        offender.shown = offender.shown & ~fouled | offender.before
        offender.locked &= ~offender.rerolled
        self._delay(offender, 1)
        unlocked = NUMBERS[ALL_DICE ^ offender.locked]
        luck: Any = offender.luck  # A user's own may answer with NumPy's integers.
        self._fumble(offender, unlocked[int(luck.below(len(unlocked)))])
