"""One match in this process."""

import asyncio
import atexit
import hashlib
import inspect
import sys
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from random import Random
from typing import Any

from sixgun import games
from sixgun._calling import BOT_ERRORS, batch_answers, explain, legal_move, overrides
from sixgun.errors import BadBot
from sixgun.games import AnyBot, AnyGame, AnyTurn, Result
from sixgun.games.chance import commitment
from sixgun.loading import checked_bot, load_bot
from sixgun.match import MatchLog
from sixgun.match._records import FORMAT_VERSION, ending_for, frame
from sixgun.match._referee import OpenTurn, Referee, turn_of
from sixgun.v1.game_pb2 import GameOptions
from sixgun.v1.log_pb2 import Header, LogRecord, MatchResult, Note, Player, TimeControl


@dataclass(frozen=True, slots=True)
class Fault:
    """A bot raised, answered illegally or ran out of time."""

    seat: int
    bot: str
    turn_id: int | None
    """None outside a turn, such as in `on_start`."""
    message: str

    def __str__(self) -> str:
        when = "" if self.turn_id is None else f" on turn {self.turn_id} and got the default move"
        return f"{self.bot} in seat {self.seat} failed{when}: {self.message}"


@dataclass(slots=True)
class Played:
    result: MatchResult = field(default_factory=MatchResult)
    log: MatchLog | None = None
    decisions: int = 0
    notes: list[Note] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    turns: list[int] = field(default_factory=list)
    """How many turns each seat's bot was asked."""
    think_seconds: list[float] = field(default_factory=list)
    """How long each seat's bot took over them all."""


def _print_fault(fault: Fault) -> None:
    print(fault, file=sys.stderr)


def play(
    game: str | AnyGame,
    bots: Sequence[str | type[AnyBot]],
    *,
    seed: int = 0,
    options: Mapping[str, object] | None = None,
    clock: TimeControl | None = None,
    names: Sequence[str] | None = None,
    keep_log: bool = True,
    on_fault: Callable[[Fault], object] = _print_fault,
) -> Played:
    """Play one match, a bot to a seat. Without a clock, a seed gives the same log every time."""
    rules = games.get(game) if isinstance(game, str) else game
    rules.check_seats(len(bots))
    settled = rules.options(options)
    classes = [
        load_bot(bot, rules) if isinstance(bot, str) else checked_bot(bot, rules, repr(bot))
        for bot in bots
    ]
    names = names or [bot if isinstance(bot, str) else bot.__name__ for bot in bots]
    for bot in classes:
        set_up(bot)
    secret = _derive("secret", seed)
    header = Header(
        format_version=FORMAT_VERSION,
        match_id=_derive("match", seed, rules.name, *names, *(options or {}).items())[:8].hex(),
        game=rules.name,
        rules_version=rules.rules_version,
        options=GameOptions(**{rules.name: settled}),
        time_control=clock,
        players=[Player(bot=name) for name in names],
        commitment=commitment(secret),
        nonces=[_derive("nonce", seed, seat) for seat in range(len(bots))],
    )
    if clock is not None:
        header.start_time.GetCurrentTime()
    return _Table(header, secret, classes, keep_log, on_fault).run()


def _derive(*parts: object) -> bytes:
    return hashlib.sha256(" ".join(["sixgun local", *map(str, parts)]).encode()).digest()


@cache
def _runner() -> asyncio.Runner:
    """One loop for all async hooks, so that what `setup` opens still works in `act`."""
    runner = asyncio.Runner()
    atexit.register(runner.close)
    return runner


def finish(returned: Any) -> Any:
    """The value of a hook that may be async."""
    if not inspect.isawaitable(returned):
        return returned

    async def wait(pending: Awaitable[Any]) -> Any:
        return await pending

    return _runner().run(wait(returned))


_ready: set[type[AnyBot]] = set()


def set_up(bot: type[AnyBot]) -> None:
    if bot in _ready:
        return
    try:
        finish(bot.setup())
    except BOT_ERRORS as error:
        raise BadBot(f"{bot.__name__}.setup failed:\n{explain(error)}") from error
    _ready.add(bot)


def asker(bot: AnyBot) -> Callable[[AnyTurn], object]:
    """How to put one turn to a bot."""
    if overrides(type(bot), "act_batch"):
        return lambda turn: batch_answers([turn], finish(bot.act_batch([turn])))[0]
    if inspect.iscoroutinefunction(bot.act):
        return lambda turn: finish(bot.act(turn))
    return bot.act


class _Table:
    def __init__(
        self,
        header: Header,
        secret: bytes,
        classes: Sequence[type[AnyBot]],
        keep_log: bool,
        on_fault: Callable[[Fault], object],
    ) -> None:
        self.referee = Referee(header, secret, logged=keep_log)
        self.secret = secret
        self.keep_log = keep_log
        self.on_fault = on_fault
        self.clocked = header.HasField("time_control")
        self.matches = [self.referee.match(seat) for seat in range(len(classes))]
        self.played = Played(turns=[0] * len(classes), think_seconds=[0.0] * len(classes))
        self.bots: dict[int, AnyBot] = {}
        self.askers: dict[int, Callable[[AnyTurn], object]] = {}
        for seat, kind in enumerate(classes):
            try:
                bot = self.bots[seat] = kind()
                self.askers[seat] = asker(bot)
                finish(bot.on_start(self.matches[seat]))
            except BOT_ERRORS as error:
                self.fault(seat, None, explain(error))

    def run(self) -> Played:
        referee, header = self.referee, self.referee.header
        began = time.perf_counter()
        order: Random | None = None
        answers: dict[int, tuple[int | None, int]] = {}
        records = [LogRecord(header=header)]
        step = referee.begin()
        while True:
            records += step.records
            if referee.result is not None:
                break
            for turn in step.opened:
                answers[turn.seat] = self.ask(turn)
            if len(referee.turns) == 1:
                (seat,) = referee.turns
            else:
                # Several seats have answered, and luck stands in for the network.
                order = order or Random(self.secret)
                seat = sorted(referee.turns)[int(order.random() * len(referee.turns))]
            move, think_us = answers[seat]
            at_ms = round((time.perf_counter() - began) * 1000) if self.clocked else 0
            if think_us > referee.allowed_us(seat):
                self.fault(seat, referee.turns[seat].id, f"out of time after {think_us / 1e6:g} s")
                step = referee.time_out(seat, at_ms)
            elif move is None:
                step = referee.time_out(seat, at_ms, failed_after_us=think_us)
            else:
                step = referee.play(seat, move, at_ms, think_us)
        return self.end(referee.result, records)

    def ask(self, open_turn: OpenTurn) -> tuple[int | None, int]:
        """The seat's move, or None if it failed, and the time that its clock is charged."""
        seat, played, now = open_turn.seat, self.played, time.perf_counter
        timer = None
        if self.clocked:
            deadline = now() + self.referee.allowed_us(seat) / 1e6
            timer = lambda: deadline - now()  # noqa: E731
        turn = turn_of(self.matches[seat], open_turn, self.referee.state, timer)
        move = None
        began = now()
        try:
            if seat in self.askers:
                move = legal_move(turn, self.askers[seat](turn))
        except BOT_ERRORS as error:
            self.fault(seat, turn.id, explain(error))
        seconds = now() - began
        played.turns[seat] += 1
        played.think_seconds[seat] += seconds
        if turn.notes:
            played.notes.append(Note(seat=seat, turn_id=turn.id, text=turn.notes))
        return move, round(seconds * 1e6) if self.clocked else 0

    def end(self, result: MatchResult, records: list[LogRecord]) -> Played:
        played, referee = self.played, self.referee
        played.result.CopyFrom(result)
        played.decisions = referee.decisions
        if self.keep_log:
            before = frame(records)
            ending = ending_for(before, result, self.secret)
            data = before + frame([LogRecord(ending=ending)])
            played.log = MatchLog(data, referee.header, ending)
        for seat, bot in self.bots.items():
            try:
                finish(bot.on_end(Result(self.matches[seat], result.seats, referee.unseen(seat))))
            except BOT_ERRORS as error:
                self.fault(seat, None, explain(error))
        return played

    def fault(self, seat: int, turn_id: int | None, message: str) -> None:
        fault = Fault(seat, self.referee.header.players[seat].bot, turn_id, message)
        self.played.faults.append(fault)
        self.on_fault(fault)
