"""The pipe checker: says what a bot's output or silence means, and whose fault. It does no I/O.

Local play, `connect`, validation and workers all read a bot's process through one. They get only
answers that are legal or marked as failed, each for a turn that was open. A Python bot is checked
as a program is, since its code can write to the pipe.
"""

from collections import deque
from collections.abc import Sequence
from enum import Enum, auto

from sixgun.engine import holds, unwrap
from sixgun.errors import BadBot, IllegalAction, MalformedAction
from sixgun.games import AnyGame
from sixgun.games.bot import NOTE_LIMIT
from sixgun.runtime import protocol
from sixgun.runtime.launch import describe_exit
from sixgun.v1.pipe_pb2 import BotFault, FromBot, Ready, ToBot
from sixgun.v1.play_service_pb2 import Answer

HANG = "hang"
WRONG_TURN = "wrong turn"
STUCK_S = 5.0
"""Online, how long a turn may go on after its match has ended."""

_MAX_OTHER_MESSAGES = 1000
"""How many stray lines and the like a bot may write in place of one answer."""


class Cause(Enum):
    ERROR = auto()
    """Its code raised, or it answered illegally."""
    SILENCE = auto()
    """It was not ready, or did not answer, in time. A paused machine can cause that too."""
    EXIT = auto()
    PROTOCOL = auto()
    LIMIT = auto()
    """It passed a limit of its sandbox."""
    STOPPED = auto()
    """We ended it, so it is not to blame."""


class BotFailed(Exception):
    """A bot's process is of no more use. `kind` is the same for failures with the same reason."""

    def __init__(
        self, kind: str, message: str, cause: Cause = Cause.ERROR, exit_status: int | None = None
    ) -> None:
        super().__init__(kind, message)
        self.kind, self.message, self.cause, self.exit_status = kind, message, cause, exit_status

    def __str__(self) -> str:
        return self.message

    @property
    def is_bots(self) -> bool:
        return self.cause is not Cause.STOPPED


class LoadFailed(BadBot):
    """A bot's process failed before it was ready."""

    failure: BotFailed


class PipeChecker:
    """Tell it what the bot is `sent`, `feed` it the bot's output, and read its `inbox`."""

    def __init__(self, name: str, game: AnyGame, is_program: bool, is_json: bool) -> None:
        self.inbox: deque[FromBot] = deque()
        self.ready: Ready | None = None
        self.failure: BotFailed | None = None
        """Why nothing more will follow the inbox."""
        self.open: dict[str, tuple[int, Sequence[int]]] = {}
        """For each match with an open turn, that turn's id and its legal moves."""
        self.late: deque[tuple[str, int]] = deque(maxlen=1000)
        """The latest turns that closed with no answer, for which one may still come."""
        self.unheard: set[str] = set()
        """The matches that have had a turn since the bot last wrote a message."""
        self.hooks_owed = 0
        """How many Starts and Ends a Python bot has yet to finish with."""
        self.other_messages = 0
        """How many messages in all were not answers to open turns."""
        self._name, self._game, self._is_program = name, game, is_program
        self._reader = protocol.JsonReader(game) if is_json else protocol.ProtobufReader()
        self._others_in_a_row: list[object] = []
        self._early_warnings: dict[str, str] = {}

    def sent(self, message: ToBot) -> None:
        if (kind := message.WhichOneof("kind")) == "turn":
            turn = message.turn
            self.asked(turn.match_id, turn.turn_id, turn.legal_ids[:])
            return
        python = (self.ready or Ready()).python
        if kind == "start":
            self.hooks_owed += python.handles_start
        elif kind == "withdrawal":
            self._close_turn(message.withdrawal.match_id)
        elif kind == "end":
            self._close_turn(message.end.header.match_id)
            self.hooks_owed += python.handles_end

    def asked(self, match_id: str, turn_id: int, moves: Sequence[int]) -> None:
        if match_id in self.open and self.open[match_id][0] != turn_id:
            self._close_turn(match_id)
        self.open[match_id] = turn_id, moves
        self.unheard.add(match_id)

    def feed(self, data: bytes) -> None:
        try:
            messages = self._reader.feed(data)
        except protocol.ProtocolError as error:
            self.fail("unreadable output", str(error), Cause.PROTOCOL)
            return
        for message in messages:
            answer = message.answer
            turn_id, moves = self.open.get(answer.match_id, (-1, ()))
            if answer.turn_id == turn_id and not self.failure:
                self._answer(message, answer, moves)
            else:
                self._other(message)

    def fail(self, kind: str, message: str, cause: Cause, exit_status: int | None = None) -> None:
        self.failure = self.failure or BotFailed(kind, message, cause, exit_status)

    def output_ended(self, status: int | None) -> None:
        """`status` is None if the process is still running."""
        if status is None:
            self.fail("closed output", "it closed its output", Cause.PROTOCOL)
        else:
            how, when = describe_exit(status), "" if self.ready else " as it loaded"
            self.fail(
                f"crash with {how}", f"it ended its process{when} ({how})", Cause.EXIT, status
            )

    def silence(self, seconds: float) -> BotFailed:
        """Describe a wait that was in vain, with the likely reason."""
        awaited = '{"ready": {}}' if self._is_program else "sign of finishing its loading"
        message = f"it gave no {'answer' if self.ready else awaited} in {seconds:g} s"
        if isinstance(self._reader, protocol.JsonReader) and self._reader.pending:
            start = self._reader.pending[:80].decode(errors="replace")
            message += f": it wrote {start!r} with no newline after it"
        elif self._is_program:
            message += ": does it flush standard output after each message?"
        return BotFailed(HANG, message, Cause.SILENCE)

    def load_failure(self, failure: BotFailed) -> LoadFailed:
        named = "" if failure.kind == protocol.LOAD_FAILURE else f"{self._name}: "
        error = LoadFailed(named + failure.message)
        error.failure = failure
        return error

    def _close_turn(self, match_id: str) -> None:
        if turn := self.open.pop(match_id, None):
            self.late.append((match_id, turn[0]))

    def _answer(self, message: FromBot, answer: Answer, moves: Sequence[int]) -> None:
        del self.open[answer.match_id]
        self.unheard.clear()
        self._others_in_a_row.clear()
        if len(answer.note) > NOTE_LIMIT:
            answer.note = answer.note[:NOTE_LIMIT]
        try:
            if not answer.failed:
                self._check_move(answer, moves)
        except IllegalAction as error:
            self._fault(protocol.ILLEGAL_ACTION, str(error), answer.match_id, answer.turn_id)
            answer.failed = True
        self.inbox.append(message)

    def _check_move(self, answer: Answer, moves: Sequence[int]) -> None:
        game = self._game
        if answer.HasField("action"):
            try:
                if not holds(game, answer.action):
                    raise MalformedAction(f"it is not an action of {game.name}")
                answer.action_id = game.action_id(unwrap(game, answer.action))
            except MalformedAction as error:
                raise IllegalAction(f"it answered with an action, but {error}") from None
        elif not answer.HasField("action_id"):
            raise IllegalAction("its answer has neither action_id nor action")
        if (move := answer.action_id) not in moves:
            what = "no action of this game"
            if move < game.action_count:
                what = f'"{game.describe(game.action(move))}"'
            ids = ", ".join(map(str, moves[:8])) + (", ..." if len(moves) > 8 else "")
            raise IllegalAction(
                f"it answered {move} ({what}), which is not among the turn's legal_ids: {ids}"
            )

    def _other(self, message: FromBot) -> None:
        """Deal with any message but an answer to an open turn."""
        self.other_messages += 1
        if self.failure:
            return
        kind, fault = message.WhichOneof("kind"), message.fault
        if fault.kind != protocol.STRAY_OUTPUT:
            self.unheard.clear()
        # A fault that comes again before any answer is passed on once.
        same = fault.kind, fault.match_id, fault.turn_id
        is_repeat = kind == "fault" and same in self._others_in_a_row
        self._others_in_a_row.append(same)
        if len(self._others_in_a_row) > _MAX_OTHER_MESSAGES:
            first = "".join(f", such as: {text}" for text in [*self._early_warnings.values()][:1])
            lines = f"it wrote over {_MAX_OTHER_MESSAGES:,} lines"
            text = f"{lines} and no answer" if self.ready else f"{lines} before ready{first}"
            self.fail("endless output", text, Cause.PROTOCOL)
        elif fault.kind in (protocol.INTERRUPTED, protocol.LOAD_FAILURE) and not self._is_program:
            self.fail(fault.kind, fault.message, Cause.ERROR)
        elif self.ready is None:
            self._while_loading(message)
        elif kind == "answer":
            self._stray_answer(message.answer)
        elif kind == "done" and self.hooks_owed:
            self.hooks_owed -= 1
            self._others_in_a_row.clear()
            self.inbox.append(message)
        elif kind == "resign":
            if self.open.pop(message.resign.match_id, None):
                self._others_in_a_row.clear()
            self.inbox.append(message)
        elif kind in ("fault", "warning") and not is_repeat:
            self.inbox.append(message)

    def _while_loading(self, message: FromBot) -> None:
        if message.HasField("ready"):
            self.ready = message.ready
            self.ready.warnings.extend(f"{self._name}: {t}" for t in self._early_warnings.values())
            self._others_in_a_row.clear()
            if self._is_program:
                self.ready.ClearField("python")
        elif message.fault.kind == protocol.BAD_MESSAGE:
            self.fail(protocol.BAD_MESSAGE, message.fault.message, Cause.PROTOCOL)
        elif text := message.fault.message or message.warning:
            self._early_warnings.setdefault(message.fault.kind, text)

    def _stray_answer(self, answer: Answer) -> None:
        """Skip a late or repeated answer. Any other fails the open turn, if there is only one."""
        match_id, turn_id = answer.match_id, answer.turn_id
        if (match_id, turn_id) in self.late:
            self.late.remove((match_id, turn_id))
            self._others_in_a_row.clear()
        elif match_id and 0 < turn_id < self.open.get(match_id, (turn_id + 1,))[0]:
            text = f"{self._name}: it answered a turn twice, or one that it was not asked"
            self.inbox.append(FromBot(warning=text))
        elif len(self.open) == 1:
            asked_match, (asked_turn, _) = self.open.popitem()
            text = (
                f"it answered turn_id {turn_id} of match_id {match_id[:40]!r}, "
                f"but was asked turn_id {asked_turn} of match_id {asked_match!r}"
            )
            self._fault(WRONG_TURN, text, asked_match, asked_turn)
            self._others_in_a_row.clear()
            failed = Answer(match_id=asked_match, turn_id=asked_turn, failed=True)
            self.inbox.append(FromBot(answer=failed))
        else:
            text = f"{self._name}: each answer must repeat its turn's match_id and turn_id"
            self.inbox.append(FromBot(warning=text))

    def _fault(self, kind: str, text: str, match_id: str, turn_id: int) -> None:
        fault = BotFault(kind=kind, message=text, match_id=match_id, turn_id=turn_id)
        self.inbox.append(FromBot(fault=fault))
