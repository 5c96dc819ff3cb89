"""In a Python bot's process: plays online matches one hook at a time, on the main thread."""

import threading
from collections.abc import Callable
from functools import partial
from queue import SimpleQueue
from time import monotonic
from typing import Any

from sixgun._calling import BOT_ERRORS, legal_move
from sixgun.engine import match_of, unwrap
from sixgun.games import AnyBot, AnyTurn, Match, Result, Turn
from sixgun.games.bot import overrides
from sixgun.runtime import hooks
from sixgun.runtime.channel import Channel, fitted
from sixgun.runtime.match_state import known_events
from sixgun.v1 import play_service_pb2 as pb
from sixgun.v1.pipe_pb2 import BotFault, FromBot, HookDone, ToBot


class _Seat:
    """What the process holds for one match."""

    __slots__ = ("ask", "bot", "match", "unseen")

    def __init__(self, match: Match[Any]) -> None:
        self.match = match
        self.bot: AnyBot | None = None
        self.ask: Callable[[AnyTurn], object] | None = None
        self.unseen: list[pb.Turn] = []
        """The turns whose events the bot has not been given, such as withdrawn ones."""


def serve(bot: type[AnyBot], channel: Channel) -> None:
    """Play until the input closes."""
    player = _Player(bot, channel)
    arrivals: SimpleQueue[tuple[ToBot, float] | None] = SimpleQueue()

    def listen() -> None:
        while (message := channel.receive()) is not None:
            if not player.renews_clock(message):
                player.note_closed_turns(message)
                arrivals.put((message, monotonic()))
        arrivals.put(None)

    threading.Thread(target=listen, name="sixgun-pipe", daemon=True).start()
    while arrival := hooks.wait_between_hooks(arrivals.get):
        player.handle(*arrival)


class _Player:
    def __init__(self, bot: type[AnyBot], channel: Channel) -> None:
        self._class = bot
        self._channel = channel
        self._handles_end = overrides(bot, "on_end")
        self._seats: dict[str, _Seat] = {}
        self._closed_through: dict[str, float] = {}
        """For each match, the last turn that needs no answer. The listening thread writes it."""
        self._renewed: dict[str, tuple[int, float]] = {}
        """For each match, the latest turn and its latest deadline. That thread writes it too."""

    def renews_clock(self, message: ToBot) -> bool:
        """Note a turn's deadline. Return True if it only repeats the open turn."""
        if not message.HasField("turn"):
            return False
        match_id, turn_id = message.turn.match_id, message.turn.turn_id
        latest = self._renewed.get(match_id, (0, 0))[0]
        self._renewed[match_id] = turn_id, monotonic() + message.turn.left_ms / 1000
        return turn_id == latest > self._closed_through.get(match_id, 0)

    def note_closed_turns(self, message: ToBot) -> None:
        kind = message.WhichOneof("kind")
        if kind == "turn":
            self._closed_through[message.turn.match_id] = message.turn.turn_id - 1
        elif kind == "withdrawal" and message.withdrawal.match_id in self._closed_through:
            self._closed_through[message.withdrawal.match_id] = message.withdrawal.turn_id
        elif kind == "end":
            self._closed_through[message.end.header.match_id] = float("inf")

    def handle(self, message: ToBot, arrived: float) -> None:
        kind = message.WhichOneof("kind")
        if kind == "turn":
            self._turn(message.turn, arrived)
        elif kind == "start":
            self._start(message.start)
        elif kind == "end":
            self._end(message.end)

    def _start(self, start: pb.Start) -> None:
        match_id = start.header.match_id
        if match_id in self._seats:
            return  # It is sent again after a reconnection.
        seat = self._seats[match_id] = _Seat(match_of(start.header, start.seat, start.nonce))
        if len(self._seats) == 1:
            hooks.seed_globals(hooks.global_seed(start.nonce))
        try:
            seat.bot = self._class()
            seat.ask = hooks.asker(seat.bot)
            hooks.finish(seat.bot.on_start(seat.match))
        except BOT_ERRORS as error:
            self._report(error, match_id, 0, "on_start" if seat.ask else "__init__")

    def _turn(self, message: pb.Turn, arrived: float) -> None:
        match_id, turn_id = message.match_id, message.turn_id
        seat = self._seats.get(match_id)
        if seat is None:
            return
        match = seat.match
        seat.unseen.append(message)
        if self._closed_through.get(match_id, 0) >= turn_id:
            return
        timer = None
        if match.time_control is not None:
            timer = partial(self._seconds_left, match_id, turn_id, arrived + message.left_ms / 1000)
        events, seat.unseen = partial(known_events, match.game, seat.unseen), []
        view = unwrap(match.game, message.view)
        moves = tuple(message.legal_ids)
        turn: AnyTurn = Turn(match, turn_id, view, moves, message.default_id, events, timer)

        reply = FromBot()
        answer = reply.answer
        answer.match_id, answer.turn_id = match_id, turn_id
        move = None if seat.ask is None else self._choose(seat.ask, turn)
        if move is None:
            answer.failed = True
        else:
            answer.action_id = move
        if turn.notes:
            answer.note = turn.notes
        self._channel.send(reply)

    def _choose(self, ask: Callable[[AnyTurn], object], turn: AnyTurn) -> int | None:
        try:
            return legal_move(turn, ask(turn))
        except BOT_ERRORS as error:
            hook = "act_batch" if overrides(self._class, "act_batch") else "act"
            self._report(error, turn.match.id, turn.id, hook)
        return None

    def _seconds_left(self, match_id: str, turn_id: int, deadline: float) -> float:
        is_closed = self._closed_through.get(match_id, 0) >= turn_id
        _, deadline = self._renewed.get(match_id, (turn_id, deadline))
        return 0.0 if is_closed else deadline - monotonic()

    def _end(self, end: pb.End) -> None:
        match_id = end.header.match_id
        seat = self._seats.pop(match_id, None)
        if seat is not None and seat.bot is not None and self._handles_end:
            events = known_events(seat.match.game, [*seat.unseen, end])
            try:
                hooks.finish(seat.bot.on_end(Result(seat.match, end.ending.result.seats, events)))
            except BOT_ERRORS as error:
                self._report(error, match_id, 0, "on_end")
        self._closed_through.pop(match_id, None)
        self._renewed.pop(match_id, None)
        self._channel.send(FromBot(done=HookDone()))

    def _report(self, error: BaseException, match_id: str, turn_id: int, hook: str) -> None:
        message, kind = hooks.describe_error(error)
        fault = BotFault(match_id=match_id, turn_id=turn_id, hook=hook, kind=fitted(kind))
        self._channel.send_fault(fault, message)
