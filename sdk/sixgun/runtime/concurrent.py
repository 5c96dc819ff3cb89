"""Calls a bot's hooks: one at a time for each match, in order, and for several matches at once."""

import asyncio
import inspect
from collections import deque
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple, Protocol

from sixgun._calling import batch_answers, explain, legal_move
from sixgun.engine import match_of
from sixgun.errors import IllegalAction
from sixgun.games import AnyBot, AnyTurn
from sixgun.games.bot import overrides
from sixgun.runtime.match_state import MatchState
from sixgun.runtime.threads import HookThreads, Job
from sixgun.v1 import play_service_pb2 as pb

STUCK_S = 5.0
"""How long an `act` may go on after its match has ended, before the bot plays on without it."""


class Listener(Protocol):
    """Receives what a bot does."""

    def answer(self, match_id: str, turn_id: int, move: int | None, note: str) -> None:
        """`move` is legal, or None if the bot failed. The turn may have closed meanwhile."""

    def fault(self, text: str) -> None: ...

    def finished(self) -> None:
        """The last hook of a match has returned."""


def describe_fault(bot: str, hook: str, match_id: str, turn_id: int, cause: str) -> str:
    when = f"in match {match_id}"
    if turn_id:
        when = f"on turn {turn_id} of match {match_id}, and got the default move"
    return f"{bot}{hook and '.'}{hook} failed {when}: {cause}"


class _Call(NamedTuple):
    hook: str
    matches: Sequence[MatchState]
    turns: Sequence[AnyTurn] = ()


class ConcurrentRunner:
    """Runs at most `concurrency` hooks at once: async ones on this loop, and the rest on threads.

    Give it the server's messages, and call `dispatch` after the last of each batch.
    """

    def __init__(self, bot: type[AnyBot], concurrency: int, listener: Listener) -> None:
        self.needs_actions = False
        self._bot = bot
        self._concurrency = concurrency
        self._listener = listener
        self._batched = overrides(bot, "act_batch")
        self._is_async = {
            hook: inspect.iscoroutinefunction(getattr(bot, hook))
            for hook in ("act", "act_batch", "on_end")
        }
        self._threads = HookThreads()
        self._live: dict[str, MatchState] = {}
        self._ready: deque[MatchState] = deque()
        self._running: dict[Job, _Call] = {}
        self._for_batch: list[MatchState] = []
        self._batch: Job | None = None
        self._idle = asyncio.Event()

    def start(self, start: pb.Start) -> None:
        state = MatchState(match_of(start.header, start.seat, start.nonce))
        self._live[state.match.id] = state
        self._schedule(state)

    def turn(self, turn: pb.Turn) -> None:
        state = self._live[turn.match_id]
        state.add_turn(turn)
        self._schedule(state)

    def withdrawal(self, withdrawal: pb.Withdrawal) -> None:
        self._live[withdrawal.match_id].close_turn()

    def end(self, end: pb.End) -> None:
        state = self._live.pop(end.header.match_id)
        state.end(end)
        if state.busy:
            asyncio.get_running_loop().call_later(STUCK_S, self._give_up_on, state)
        self._schedule(state)

    def dispatch(self) -> None:
        while self._ready and len(self._running) < self._concurrency:
            self._advance(self._ready.popleft())
        if self._for_batch and self._batch is None and len(self._running) < self._concurrency:
            self._start_batch()
        self._threads.start()
        if not self._running:
            self._idle.set()

    async def run(self) -> None:
        """Handle each hook's result as it returns, until cancelled."""
        try:
            while True:
                for job in await self._threads.finished():
                    if job in self._running:
                        self._returned(job, self._remove(job))
                self.dispatch()
        finally:
            self._running.clear()
            self._threads.close()

    async def wait_until_idle(self) -> None:
        """Wait for the hooks of the matches that have ended, and call no more of the others'."""
        dropped = set(self._live.values())
        for state in dropped:
            state.close_turn()
        self._ready = deque(state for state in self._ready if state not in dropped)
        for job, call in list(self._running.items()):
            if dropped.issuperset(call.matches):
                self._remove(job)
        self.dispatch()
        while self._running:
            self._idle.clear()
            await self._idle.wait()

    def _schedule(self, state: MatchState) -> None:
        if not state.busy:
            state.busy = True
            self._ready.append(state)

    def _advance(self, state: MatchState) -> None:
        if not state.started:
            state.started = True
            self._run(Job(partial(self._begin, state), _ignore), _Call("on_start", [state]))
        elif state.needs_answer and state.bot is None:
            self._listener.answer(state.match.id, state.take_turn().id, None, "")
            state.busy = False
        elif state.needs_answer and self._batched:
            self._for_batch.append(state)
        elif state.needs_answer and state.bot is not None:
            turn = state.take_turn()
            job = Job(partial(state.bot.act, turn), partial(legal_move, turn))
            self._run(job, _Call("act", [state], [turn]))
        elif state.result is None:
            state.busy = False
        elif state.bot is not None and overrides(self._bot, "on_end"):
            bot, state.bot = state.bot, None
            self._run(Job(partial(bot.on_end, state.result), _ignore), _Call("on_end", [state]))
        else:
            self._listener.finished()

    def _begin(self, state: MatchState) -> object:
        state.bot = self._bot()
        return state.bot.on_start(state.match)

    def _start_batch(self) -> None:
        waited, self._for_batch = self._for_batch, []
        if asked := [state for state in waited if state.needs_answer]:
            turns = [state.take_turn() for state in asked]
            self._batch = Job(partial(self._bot.act_batch, list(turns)), partial(_moves, turns))
            self._run(self._batch, _Call("act_batch", asked, turns))
        if withdrawn := set(waited).difference(asked):
            self._ready.extend(withdrawn)
            self.dispatch()

    def _run(self, job: Job, call: _Call) -> None:
        self._running[job] = call
        self._threads.add(job, self._is_async.get(call.hook, False))

    def _remove(self, job: Job) -> _Call:
        if job is self._batch:
            self._batch = None
        return self._running.pop(job)

    def _returned(self, job: Job, call: _Call) -> None:
        if job.error is not None:
            self._fault(call.hook, call.matches[0], call.turns, job.error)
            moves: list[Any] = [None] * len(call.turns)
        else:
            moves = job.value if call.hook == "act_batch" else [job.value]
        for state, turn, move in zip(call.matches, call.turns, moves, strict=False):
            if isinstance(move, IllegalAction):
                self._fault(call.hook, state, [turn], move)
                move = None
            self._listener.answer(state.match.id, turn.id, move, turn.notes)
        for state in call.matches:
            state.busy = state.result is not None or state.needs_answer
            if state.busy:
                # At the front, so that one match's `on_end` comes before the next one's `on_start`.
                self._ready.appendleft(state)

    def _fault(
        self, hook: str, state: MatchState, turns: Sequence[AnyTurn], error: BaseException
    ) -> None:
        name, cause = self._bot.__name__, explain(error)
        hook = "__init__" if hook == "on_start" and state.bot is None else hook
        if len(turns) > 1:
            text = f"{name}.{hook} failed on {len(turns)} turns, which got default moves: {cause}"
        else:
            text = describe_fault(name, hook, state.match.id, turns[0].id if turns else 0, cause)
        self._listener.fault(text)

    def _give_up_on(self, state: MatchState) -> None:
        for job, call in list(self._running.items()):
            if call.hook != "on_end" and state in call.matches:
                if any(other.result is None for other in call.matches):
                    return
                self._remove(job)
                self._listener.fault(
                    f"{self._bot.__name__}.{call.hook} is still running {STUCK_S:g} s after the "
                    f"end of match {state.match.id}; playing on without it"
                )
                for _ in call.matches:
                    self._listener.finished()
                self.dispatch()


def _ignore(_: object) -> None:
    return None


def _moves(turns: list[AnyTurn], returned: object) -> list[Any]:
    """Return each turn's move or error, so that one illegal action spoils only its own turn."""
    moves: list[int | IllegalAction] = []
    for turn, answer in zip(turns, batch_answers(turns, returned), strict=True):
        try:
            moves.append(legal_move(turn, answer))
        except IllegalAction as error:
            moves.append(error)
    return moves
