"""The pipe protocol's two formats: JSON lines, and length-delimited protobuf. It does no I/O."""

import json
from functools import cache
from typing import Any

from google.protobuf import json_format
from google.protobuf.message import DecodeError

from sixgun import games
from sixgun._wire import varint
from sixgun.engine import game_name_in, unwrap, wrap
from sixgun.errors import IllegalAction, MalformedAction
from sixgun.games import AnyGame
from sixgun.games.bot import NOTE_LIMIT
from sixgun.runtime.json_form import as_dict
from sixgun.v1.game_pb2 import GameAction
from sixgun.v1.pipe_pb2 import BotFault, FromBot, ToBot
from sixgun.v1.play_service_pb2 import Answer

MAX_MESSAGE_BYTES = 1 << 20
"""The longest line or message that a bot may write."""

STRAY_OUTPUT = "stray output"
"""The kind of fault for a line that is not a message. The line is skipped."""
BAD_MESSAGE = "bad message"
"""The kind of fault for a message with a wrong field. If it was an answer, the turn fails."""
LOAD_FAILURE = "load"
"""The kind of fault with which a Python bot's process says why it cannot play."""
INTERRUPTED = "interrupted"
"""The kind of fault for Ctrl-C, or for quitting the debugger. Its message is the bot's stack."""


class ProtocolError(Exception):
    """The bot's output cannot be read any further."""


def delimited(message: bytes) -> bytes:
    return varint(len(message)) + message


def json_line(message: ToBot) -> bytes:
    """Return a message as a line of JSON. A turn's actions are filled in from their ids."""
    fields = as_dict(message)
    if game := game_name_in(message.turn.view):
        turn = fields["turn"]
        if not turn["legal"]:
            turn["legal"] = [_action_dict(game, move) for move in turn["legal_ids"]]
            turn["default_action"] = _action_dict(game, turn["default_id"])
    return json.dumps(fields, separators=(",", ":"), check_circular=False).encode() + b"\n"


@cache
def _action_dict(game: str, move: int) -> dict[str, Any]:
    return as_dict(wrap(GameAction, games.get(game), games.get(game).action(move)))


def move_of(answer: Answer, game: AnyGame) -> int:
    """Return the id of the action in an answer. The caller checks that it is legal now."""
    if answer.HasField("action"):
        try:
            if game_name_in(answer.action) != game.name:
                raise MalformedAction(f"it is not an action of {game.name}")
            return game.action_id(unwrap(game, answer.action))
        except MalformedAction as error:
            raise IllegalAction(f"it answered with an action, but {error}") from None
    if not answer.HasField("action_id"):
        raise IllegalAction("its answer has neither action_id nor action")
    return answer.action_id


class Frames:
    """Splits a stream of bytes into length-delimited messages."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self.pending = b""
        """The start of a message that is not yet whole."""

    def feed(self, data: bytes) -> list[bytes]:
        data = self.pending + data
        frames = []
        start, end = 0, len(data)
        while start < end:
            size = shift = 0
            for at in range(start, end):
                size |= (data[at] & 0x7F) << shift
                shift += 7
                if size > self._limit or shift > 35:
                    raise ProtocolError(
                        f"it wrote a message longer than the limit of {self._limit:,} bytes, "
                        "or something that is not a length-delimited message"
                    )
                if data[at] < 0x80:
                    break
            else:
                break
            if at + 1 + size > end:
                break
            start = at + 1 + size
            frames.append(data[at + 1 : start])
        self.pending = data[start:]
        return frames


class ProtobufReader:
    """Reads a bot's length-delimited output. It holds at most one unfinished message."""

    def __init__(self) -> None:
        self._frames = Frames(MAX_MESSAGE_BYTES)

    @property
    def pending(self) -> bytes:
        return self._frames.pending

    def feed(self, data: bytes) -> list[FromBot]:
        try:
            if 0 < len(data) <= 128 and data[0] == len(data) - 1 and not self._frames.pending:
                return [FromBot.FromString(data[1:])]  # As nearly every answer comes.
            return [_clipped(FromBot.FromString(frame)) for frame in self._frames.feed(data)]
        except DecodeError:
            raise ProtocolError(
                "it wrote something that is not a FromBot message: print to standard error"
            ) from None


class JsonReader:
    """Reads a bot's JSON lines. It holds at most one unfinished line."""

    def __init__(self) -> None:
        self.pending = b""

    def feed(self, data: bytes) -> list[FromBot]:
        lines = (self.pending + data).split(b"\n")
        if max(map(len, lines)) > MAX_MESSAGE_BYTES:
            raise ProtocolError(
                f"it wrote a line longer than the limit of {MAX_MESSAGE_BYTES:,} bytes: "
                "end each message with a newline"
            )
        self.pending = lines.pop()
        return [message for line in lines if line.strip() for message in _parse_line(line)]


def _parse_line(line: bytes) -> list[FromBot]:
    text = line.decode("utf-8-sig", errors="replace").strip()
    shown = text if len(text) <= 200 else f"{text[:200]}..."
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict) or not fields.keys() & FromBot.DESCRIPTOR.fields_by_name.keys():
        problem = (
            f"it wrote a line to standard output that is not a message: {shown!r}. "
            'Write {"answer": {...}} there, on one line, and print all else to standard error'
        )
        return [FromBot(fault=BotFault(kind=STRAY_OUTPUT, message=problem))]
    answer = fields.get("answer")
    if isinstance(answer, dict) and isinstance(answer.get("note"), str):
        # JavaScript makes half a surrogate pair when it cuts a string short.
        answer["note"] = answer["note"][:NOTE_LIMIT].encode(errors="replace").decode()
    try:
        return [json_format.ParseDict(fields, FromBot())]
    except Exception as error:  # ParseDict lets TypeError and others through.
        cause = ascii(str(error).split("\n")[0][:300])[1:-1]
    fault = BotFault(kind=BAD_MESSAGE, message=f"it wrote {shown!r}, which is wrong: {cause}")
    try:
        failed = Answer(match_id=answer["match_id"], turn_id=answer["turn_id"], failed=True)  # type: ignore[index]
    except (LookupError, TypeError, ValueError):
        return [FromBot(fault=fault)]
    fault.match_id, fault.turn_id = failed.match_id, failed.turn_id
    return [FromBot(fault=fault), FromBot(answer=failed)]


def _clipped(message: FromBot) -> FromBot:
    if len(message.answer.note) > NOTE_LIMIT:
        message.answer.note = message.answer.note[:NOTE_LIMIT]
    return message
