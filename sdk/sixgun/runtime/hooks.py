"""The hook caller: turns a match's messages into calls of a Python bot. It does no I/O.

It says which hook may run next, and reports what came of it. Whoever drives it chooses where the
hook runs: `run_ready` uses this thread, and `threads.ConcurrentCaller` a pool and an event loop.
"""

import traceback
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from numbers import Integral
from time import monotonic
from typing import Any, Protocol

from google.protobuf import text_format
from google.protobuf.message import Message

from sixgun.engine import match_of, unwrap
from sixgun.errors import BadBot, IllegalAction, MalformedAction
from sixgun.games import AnyBot, AnyGame, AnyTurn, Match, Result, Turn
from sixgun.games.bot import overrides
from sixgun.runtime import inline, seeding
from sixgun.runtime.protocol import ILLEGAL_ACTION, fitted
from sixgun.v1 import play_service_pb2 as pb
from sixgun.v1.pipe_pb2 import BotFault


class Listener(Protocol):
    """Receives what a bot does. Its methods are the kinds of FromBot."""

    def answer(self, match_id: str, turn_id: int, move: int | None, note: str) -> None:
        """`move` is legal, or None if the bot failed. The turn may have closed meanwhile."""

    def fault(self, fault: BotFault) -> None: ...

    def done(self) -> None:
        """The bot has finished with a Start or an End, for which it has code of its own."""


class Seat:
    """What the caller holds for one match."""

    def __init__(self, match: Match[Any]) -> None:
        self.match = match
        self.bot: AnyBot | None = None
        self.result: Result[Any] | None = None
        self.started = False
        self.busy = False
        """One of its hooks is running, or waiting to."""
        self.turn_id = 0
        """Of the open turn, or 0."""
        self.deadline = 0.0
        self.waiting = False
        """The open turn has yet to be put to the bot."""
        self.unseen: list[pb.Turn] = []
        """The turns whose events the bot has not been given, such as withdrawn ones."""

    def close_turn(self) -> None:
        self.turn_id, self.waiting = 0, False

    def seconds_left(self, turn_id: int) -> float:
        return self.deadline - monotonic() if turn_id == self.turn_id else 0.0

    def take_turn(self, timer: Callable[[], float] | None = None) -> AnyTurn:
        match, sent, self.unseen, self.waiting = self.match, self.unseen, [], False
        message, game = sent[-1], match.game
        if match.time_control is None:
            timer = None
        elif timer is None:
            timer = partial(self.seconds_left, self.turn_id)
        # A slice is quicker to take than a repeated field is to iterate.
        view, moves = unwrap(game, message.view), tuple(message.legal_ids[:])
        events = partial(known_events, game, sent)
        return Turn(match, self.turn_id, view, moves, message.default_id, events, timer)


class Call:
    """One call of a hook. It touches nothing of the caller's, so any thread may run it."""

    __slots__ = ("argument", "error", "function", "hook", "moves", "seats", "turns")

    def __init__(
        self,
        hook: str,
        function: Callable[[Any], Any],
        argument: object,
        seats: Sequence[Seat],
        turns: Sequence[AnyTurn] = (),
    ) -> None:
        self.hook, self.function, self.argument = hook, function, argument
        self.seats, self.turns = seats, turns
        self.moves: Sequence[int | IllegalAction] = ()
        self.error: BaseException | None = None

    def run(self, seconds: float = 0.0) -> None:
        """Run the hook in this thread, stopping it after `seconds` unless that is 0."""
        try:
            if seconds:
                with inline.cut_short_after(seconds):
                    returned = inline.finish(self.function(self.argument))
            else:
                returned = inline.finish(self.function(self.argument))
            self.take(returned)
        except inline.BOT_ERRORS as error:
            self.fail(error)

    def fail(self, error: BaseException) -> None:
        if type(error).__name__ == "BdbQuit":
            # Quitting the debugger ends the command, and is not the bot's error.
            raise KeyboardInterrupt from None
        self.error = error

    def take(self, returned: Any) -> None:
        """Read the moves in what the hook returned, before the bot can change them."""
        if self.hook == "act":
            self.moves = (_move_of(self.turns[0], returned),)
        elif self.hook == "act_batch":
            if not isinstance(returned, Iterable):
                raise IllegalAction(f"act_batch returned {_shown(returned)}, not a list")
            if len(answers := list(returned)) != (count := len(self.turns)):
                raise IllegalAction(f"act_batch returned {len(answers)} actions for {count} turns")
            self.moves = list(map(_move_of, self.turns, answers))


class HookCaller:
    """Gives out each match's calls in order and one at a time, and `concurrency` of them in all.

    With `seeds`, a match that starts while no other is live seeds the global generators.
    """

    def __init__(
        self, bot: type[AnyBot], listener: Listener, concurrency: int = 1, *, seeds: bool = False
    ) -> None:
        self.bot = bot
        self.handles_start = overrides(bot, "on_start") or bot.__init__ is not object.__init__
        self.handles_end = overrides(bot, "on_end")
        self.acts_with = "act_batch" if overrides(bot, "act_batch") else "act"
        self.live: dict[str, Seat] = {}
        self.running: set[Call] = set()
        self._listener = listener
        self._concurrency = concurrency
        self._seeds = seeds
        self._ready: deque[Seat] = deque()
        self._for_batch: list[Seat] = []

    def start(self, start: pb.Start) -> None:
        self.begin(match_of(start.header, start.seat, start.nonce))

    def begin(self, match: Match[Any]) -> Seat:
        seat = self.live[match.id] = Seat(match)
        self._schedule(seat)
        return seat

    def turn(self, message: pb.Turn) -> None:
        """Open a turn, or if it is the open one again, renew its clock."""
        self._schedule(self.open_turn(message))

    def open_turn(self, message: pb.Turn) -> Seat:
        seat, turn_id = self.live[message.match_id], message.turn_id
        seat.deadline = monotonic() + message.left_ms / 1000
        if turn_id != seat.turn_id:
            seat.turn_id, seat.waiting = turn_id, True
            seat.unseen.append(message)
        return seat

    def withdrawal(self, withdrawal: pb.Withdrawal) -> None:
        self.live[withdrawal.match_id].close_turn()

    def end(self, end: pb.End) -> None:
        seat = self.live[end.header.match_id]
        events = known_events(seat.match.game, [*seat.unseen, end])
        self.conclude(Result(seat.match, end.ending.result.seats, events))

    def conclude(self, result: Result[Any]) -> None:
        seat = self.live.pop(result.match.id)
        seat.close_turn()
        seat.result = result
        self._schedule(seat)

    def drop_live(self) -> None:
        """Call no more hooks of the matches that have not ended, and wait for none."""
        for seat in self.live.values():
            seat.close_turn()
        self.live.clear()
        self._ready = deque(seat for seat in self._ready if seat.result)
        self.running = {call for call in self.running if any(s.result for s in call.seats)}

    def run_ready(self) -> None:
        """Run every call that is due, in this thread."""
        while call := self.next_call():
            call.run()
            self.returned(call)

    def answer_now(self, seat: Seat, turn: AnyTurn, seconds: float = 0.0) -> None:
        """Put a turn to the bot in this thread, when nothing else is due, as in local play."""
        if seconds or seat.bot is None or self.acts_with != "act":
            call = self._asking((seat,), (turn,))
            call.run(seconds)
        else:
            # This sets the speed of `arena`, so a legal answer is passed on with no Call.
            try:
                move = _move_of(turn, inline.finish(seat.bot.act(turn)))
                if isinstance(move, IllegalAction):
                    raise move
            except inline.BOT_ERRORS as error:
                call = self._asking((seat,), (turn,))
                call.fail(error)
            else:
                self._listener.answer(seat.match.id, turn.id, move, turn.notes)
                return
        self._report(call)

    def next_call(self) -> Call | None:
        """Return a call that may begin now. Pass it to `returned` once it has run."""
        while len(self.running) < self._concurrency:
            if self._ready:
                call = self._advance(self._ready.popleft())
            elif self._for_batch and all(each.hook != "act_batch" for each in self.running):
                waited, self._for_batch = self._for_batch, []
                self._ready += [seat for seat in waited if not seat.waiting]
                asked = [seat for seat in waited if seat.waiting]
                call = self._asking(asked, [seat.take_turn() for seat in asked]) if asked else None
            else:
                break
            if call:
                self.running.add(call)
                return call
        return None

    def returned(self, call: Call) -> None:
        self.running.remove(call)
        self._report(call)
        if call.hook == "on_start" and self.handles_start:
            self._listener.done()
        for seat in call.seats:
            seat.busy = seat.result is not None or seat.waiting
            if seat.busy:
                # At the front, so that one match's `on_end` comes before the next one's `on_start`.
                self._ready.appendleft(seat)

    def _schedule(self, seat: Seat) -> None:
        if not seat.busy:
            seat.busy = True
            self._ready.append(seat)

    def _advance(self, seat: Seat) -> Call | None:
        if not seat.started:
            seat.started = True
            return Call("on_start", self._make_bot, seat, (seat,))
        if seat.waiting and self.acts_with == "act_batch" and seat.bot is not None:
            self._for_batch.append(seat)
        elif seat.waiting:
            return self._asking((seat,), (seat.take_turn(),))
        elif seat.result is None:
            seat.busy = False
        elif self.handles_end and seat.bot is not None:
            bot, seat.bot = seat.bot, None
            return Call("on_end", bot.on_end, seat.result, (seat,))
        elif self.handles_end:
            self._listener.done()
        return None

    def _make_bot(self, seat: Seat) -> object:
        if self._seeds and len(self.live) <= 1:
            seeding.seed_globals(seeding.match_seed(seat.match.nonce))
        seat.bot = self.bot()
        return seat.bot.on_start(seat.match)

    def _asking(self, seats: Sequence[Seat], turns: Sequence[AnyTurn]) -> Call:
        if (bot := seats[0].bot) is None:
            return Call("", id, None, seats, turns)  # Its constructor failed, so every turn does.
        if self.acts_with == "act":
            return Call("act", bot.act, turns[0], seats, turns)
        return Call("act_batch", self.bot.act_batch, list(turns), seats, turns)

    def _report(self, call: Call) -> None:
        turns, moves = call.turns, call.moves
        if call.error is not None and not isinstance(call.error, inline.OutOfTime):
            self._fault(call, call.seats[0], turns[0].id if turns else 0, call.error)
        for index, turn in enumerate(turns):
            move = moves[index] if moves else None
            if isinstance(move, IllegalAction):
                self._fault(call, call.seats[index], turn.id, move)
                move = None
            self._listener.answer(turn.match.id, turn.id, move, turn.notes)

    def _fault(self, call: Call, seat: Seat, turn_id: int, error: BaseException) -> None:
        text, kind = inline.explain(error), ILLEGAL_ACTION
        if not (isinstance(error, IllegalAction) and text == str(error)):
            *_, (frame, line) = traceback.walk_tb(error.__traceback__)
            kind = f"{type(error).__name__} at {frame.f_code.co_filename}:{line}"
        if error is call.error and len(call.turns) > 1:
            text = f"so did all {len(call.turns)} turns of its batch:\n{text}"
        hook = "__init__" if call.hook == "on_start" and seat.bot is None else call.hook
        fault = BotFault(match_id=seat.match.id, turn_id=turn_id, hook=hook)
        fault.message, fault.kind = fitted(text), fitted(kind)
        self._listener.fault(fault)


def set_up(bot: type[AnyBot]) -> None:
    """Run a bot's `setup` in this thread."""
    try:
        inline.finish(bot.setup())
    except inline.BOT_ERRORS as error:
        raise setup_failure(bot, error) from error


def setup_failure(bot: type[AnyBot], error: BaseException) -> BadBot:
    return BadBot(f"{bot.__name__}.setup failed:\n{inline.explain(error)}")


def known_events(game: AnyGame, messages: Iterable[pb.Turn | pb.End]) -> list[Any]:
    """Return the messages' events, without the kinds that are newer than this SDK."""
    events = (unwrap(game, sent) for message in messages for sent in message.events)
    return [event for event in events if event.ListFields() or not event.ByteSize()]


def _move_of(turn: AnyTurn, answer: object) -> int | IllegalAction:
    """Return an answer's id, or what is wrong with it, so that it spoils only its own turn."""
    game = turn.match.game
    try:
        move = game.action_id(answer)
    except MalformedAction as error:
        why = f"but {error}"
        if answer is None:
            why = "not an action: is a `return` missing?"
        elif isinstance(answer, Integral):
            why = "not an action: for a move's id, return turn.action(id)"
        return IllegalAction(f"it returned {_shown(answer)}, {why}")
    if move in turn.moves:
        return move
    choices = "; ".join(map(game.describe, turn.legal[:4]))
    choices += "; ..." if len(turn.moves) > 4 else ""
    return IllegalAction(
        f'it returned "{game.describe_action(answer)}", which is not legal now '
        f"({len(turn.moves)} legal: {choices})"
    )


def _shown(answer: object) -> str:
    if isinstance(answer, Message):
        return f"{type(answer).__name__}({text_format.MessageToString(answer, as_one_line=True)})"
    return repr(answer)[:200]
