"""In a Python bot's process: plays local matches, one message at a time on the main thread.

The parent waits for each answer, so nothing arrives while a hook runs, and no turn is withdrawn.
This loop sets the speed of `arena`, so a turn does as little as it can.
"""

from collections.abc import Callable
from functools import cache, partial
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

_LENGTHS = [bytes([size]) for size in range(128)]


def serve(bot: type[AnyBot], channel: Channel) -> None:
    """Play until the input closes."""
    handles_start, handles_end = hooks.handles_start(bot), overrides(bot, "on_end")
    seat: _Seat | None = None
    while (message := channel.receive()) is not None:
        if seat and message.HasField("turn"):
            seat.answer(message)
        elif message.HasField("start"):
            seat = _Seat(bot, channel, message.start)
            if handles_start:
                channel.send(FromBot(done=HookDone()))
        elif seat and handles_end and message.HasField("end"):
            seat.end(message.end)
            channel.send(FromBot(done=HookDone()))


class _Seat:
    def __init__(self, kind: type[AnyBot], channel: Channel, start: pb.Start) -> None:
        self._kind = kind
        self._channel = channel
        self._match: Match[Any] = match_of(start.header, start.seat, start.nonce)
        self._clocked = self._match.time_control is not None
        self._bot: AnyBot | None = None
        self._ask: Callable[[AnyTurn], object] | None = None
        hooks.seed_globals(hooks.global_seed(start.nonce))
        try:
            self._bot = kind()
            self._ask = hooks.asker(self._bot)
            hooks.finish(self._bot.on_start(self._match))
        except BOT_ERRORS as error:
            self._report(error, 0, "on_start" if self._ask else "__init__")

    def answer(self, message: ToBot) -> None:
        asked, match, ask = message.turn, self._match, self._ask
        game, turn_id = match.game, asked.turn_id
        is_replay = message.HasField("replay")
        timer = _timer(asked.left_ms / 1000, is_replay) if self._clocked else None
        turn: AnyTurn = Turn(
            match,
            turn_id,
            unwrap(game, asked.view),
            tuple(asked.legal_ids[:]),
            asked.default_id,
            partial(known_events, game, (asked,)),
            timer,
        )
        move = None
        try:
            if is_replay and message.replay.debug:
                hooks.break_on_entering(self._kind)
            if ask is None:
                pass
            elif timer is None or is_replay:
                move = legal_move(turn, ask(turn))
            else:
                with hooks.cut_short_after(max(timer(), 0) + 0.002):
                    action = ask(turn)
                move = legal_move(turn, action)
        except hooks.OutOfTime:
            pass
        except BOT_ERRORS as error:
            self._report(
                error, turn_id, "act_batch" if overrides(self._kind, "act_batch") else "act"
            )
        # The match goes unnamed, since the parent knows it.
        if move is None or turn.notes:
            answer = pb.Answer(
                turn_id=turn_id, action_id=move, failed=move is None, note=turn.notes
            )
            self._channel.send(FromBot(answer=answer))
        else:
            # Messages that are joined end to end parse as one.
            data = _with_turn_id(turn_id) + _with_action_id(move)
            self._channel.write(_LENGTHS[len(data)] + data)

    def end(self, end: pb.End) -> None:
        if self._bot is not None:
            events = known_events(self._match.game, [end])
            try:
                hooks.finish(self._bot.on_end(Result(self._match, end.ending.result.seats, events)))
            except BOT_ERRORS as error:
                self._report(error, 0, "on_end")

    def _report(self, error: BaseException, turn_id: int, hook: str) -> None:
        message, kind = hooks.describe_error(error)
        fault = BotFault(match_id=self._match.id, turn_id=turn_id, hook=hook, kind=fitted(kind))
        self._channel.send_fault(fault, message)


def _timer(seconds: float, stands_still: bool) -> Callable[[], float]:
    deadline = monotonic() + seconds
    return lambda: seconds if stands_still else deadline - monotonic()


@cache
def _with_turn_id(turn_id: int) -> bytes:
    return FromBot(answer=pb.Answer(turn_id=turn_id)).SerializeToString()


@cache
def _with_action_id(move: int) -> bytes:
    return FromBot(answer=pb.Answer(action_id=move)).SerializeToString()
