"""Calls a bot's hooks: one at a time for each match, in order, and for several matches at once."""

import asyncio
import inspect
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from sixgun._calling import BOT_ERRORS, batch_answers, explain, legal_move
from sixgun.client._seat import Question, Seat
from sixgun.client._workers import Job, Workers
from sixgun.errors import BadBot, IllegalAction
from sixgun.games import AnyBot, AnyTurn
from sixgun.games.bot import overrides

STUCK_S = 5
"""How long an `act` may go on after its match has ended, before the bot plays on without it."""

_set_up: dict[type[AnyBot], asyncio.Event] = {}


async def set_up(bot: type[AnyBot]) -> None:
    """Once per process, however many connections share the class."""
    while (done := _set_up.get(bot)) is not None:
        if done.is_set():
            return
        await done.wait()
    done = _set_up[bot] = asyncio.Event()
    try:
        if inspect.isawaitable(returned := bot.setup()):
            await returned
    except BaseException as error:
        del _set_up[bot]
        if isinstance(error, BOT_ERRORS):
            raise BadBot(f"{bot.__name__}.setup failed:\n{explain(error)}") from error
        raise
    finally:
        done.set()


class _Call(NamedTuple):
    hook: str
    seats: Sequence[Seat]
    asked: Sequence[tuple[Question, AnyTurn]] = ()


class Hooks:
    """At most `concurrency` run at once, so a bot that plays one match needs no locks."""

    def __init__(
        self,
        bot: type[AnyBot],
        concurrency: int,
        on_answer: Callable[[Question, int | None, str], None],
        on_fault: Callable[[str], None],
    ) -> None:
        self._bot = bot
        self._concurrency = concurrency
        self._on_answer = on_answer
        self._on_fault = on_fault
        self._batched = overrides(bot, "act_batch")
        self._is_async = {
            hook: inspect.iscoroutinefunction(getattr(bot, hook))
            for hook in ("act", "act_batch", "on_end")
        }
        self._workers = Workers()
        self._ready: deque[Seat] = deque()
        self._running: dict[Job, _Call] = {}
        self._for_batch: list[Seat] = []
        self._batch: Job | None = None
        self._idle = asyncio.Event()

    def notice(self, seat: Seat) -> None:
        """The seat has started, been asked or ended. Call `dispatch` after the last of a frame."""
        if not seat.busy:
            seat.busy = True
            self._ready.append(seat)
        elif seat.result is not None:
            asyncio.get_running_loop().call_later(STUCK_S, self._give_up_on, seat)

    def forget(self, seats: Iterable[Seat]) -> None:
        """Call no more of these seats' hooks, and wait for none."""
        gone = set(seats)
        for seat in gone:
            seat.withdraw()
        self._ready = deque(seat for seat in self._ready if seat not in gone)
        for job, call in list(self._running.items()):
            if gone.issuperset(call.seats):
                self._take_off(job)
        self.dispatch()

    def dispatch(self) -> None:
        while self._ready and len(self._running) < self._concurrency:
            self._advance(self._ready.popleft())
        if self._for_batch and self._batch is None and len(self._running) < self._concurrency:
            self._start_batch()
        self._workers.start()
        if not self._running:
            self._idle.set()

    async def run(self) -> None:
        """Deal with each call as it returns, until cancelled."""
        try:
            while True:
                for job in await self._workers.finished():
                    if job in self._running:
                        self._returned(job, self._take_off(job))
                self.dispatch()
        finally:
            self._running.clear()
            self._workers.close()

    async def wait_until_idle(self) -> None:
        while self._running:
            self._idle.clear()
            await self._idle.wait()

    def _advance(self, seat: Seat) -> None:
        if not seat.started:
            seat.started = True
            self._start(Job(partial(self._begin, seat), _ignore), _Call("on_start", [seat]))
        elif seat.has_question and seat.bot is None:
            self._on_answer(seat.hand_over()[0], None, "")
            seat.busy = False
        elif seat.has_question and self._batched:
            self._for_batch.append(seat)
        elif seat.has_question and seat.bot is not None:
            _, turn = asked = seat.hand_over()
            job = Job(partial(seat.bot.act, turn), partial(legal_move, turn))
            self._start(job, _Call("act", [seat], [asked]))
        elif seat.result is not None and seat.bot is not None and overrides(self._bot, "on_end"):
            bot, seat.bot = seat.bot, None
            self._start(Job(partial(bot.on_end, seat.result), _ignore), _Call("on_end", [seat]))
        else:
            seat.busy = False

    def _begin(self, seat: Seat) -> object:
        seat.bot = self._bot()
        return seat.bot.on_start(seat.match)

    def _start_batch(self) -> None:
        waited, self._for_batch = self._for_batch, []
        if seats := [seat for seat in waited if seat.has_question]:
            asked = [seat.hand_over() for seat in seats]
            turns = [turn for _, turn in asked]
            self._batch = Job(partial(self._bot.act_batch, list(turns)), partial(_moves, turns))
            self._start(self._batch, _Call("act_batch", seats, asked))
        if withdrawn := set(waited).difference(seats):
            self._ready.extend(withdrawn)
            self.dispatch()

    def _start(self, job: Job, call: _Call) -> None:
        self._running[job] = call
        self._workers.add(job, self._is_async.get(call.hook, False))

    def _take_off(self, job: Job) -> _Call:
        if job is self._batch:
            self._batch = None
        return self._running.pop(job)

    def _returned(self, job: Job, call: _Call) -> None:
        if job.error is not None:
            self._fault(call.hook, call.seats[0], [turn for _, turn in call.asked], job.error)
            moves = [None] * len(call.asked)
        else:
            moves = job.value if call.hook == "act_batch" else [job.value]
        for seat, (question, turn), move in zip(call.seats, call.asked, moves, strict=False):
            if isinstance(move, IllegalAction):
                self._fault(call.hook, seat, [turn], move)
                move = None
            self._on_answer(question, move, turn.notes)
        for seat in call.seats:
            seat.busy = seat.result is not None or seat.has_question
            if seat.busy:
                # At the front, so that one match's `on_end` comes before the next one's `on_start`.
                self._ready.appendleft(seat)

    def _fault(self, hook: str, seat: Seat, turns: list[AnyTurn], error: BaseException) -> None:
        if len(turns) > 1:
            when = f"on {len(turns)} turns, which got their default moves"
        elif turns:
            when = f"on turn {turns[0].id} of match {seat.match.id}, and got the default move"
        else:
            when = f"in match {seat.match.id}"
        name = "__init__" if hook == "on_start" and seat.bot is None else hook
        self._on_fault(f"{self._bot.__name__}.{name} failed {when}: {explain(error)}")

    def _give_up_on(self, seat: Seat) -> None:
        for job, call in list(self._running.items()):
            if call.hook != "on_end" and seat in call.seats:
                if any(other.result is None for other in call.seats):
                    return
                self._take_off(job)
                self._on_fault(
                    f"{self._bot.__name__}.{call.hook} is still running {STUCK_S} s after the end "
                    f"of match {seat.match.id}; playing on without it"
                )
                self.dispatch()


def _ignore(_: object) -> None:
    return None


def _moves(turns: list[AnyTurn], returned: object) -> list[Any]:
    """One illegal action spoils only its own turn."""
    moves: list[int | IllegalAction] = []
    for turn, answer in zip(turns, batch_answers(turns, returned), strict=True):
        try:
            moves.append(legal_move(turn, answer))
        except IllegalAction as error:
            moves.append(error)
    return moves
