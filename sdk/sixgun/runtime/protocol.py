"""The pipe protocol's two formats: JSON lines, and length-delimited protobuf. It does no I/O."""

import json
from functools import cache
from typing import Any

from google.protobuf import json_format
from google.protobuf.message import DecodeError

from sixgun._wire import varint
from sixgun.engine import from_json, to_json, wrap
from sixgun.games import AnyGame
from sixgun.games.bot import NOTE_LIMIT
from sixgun.v1.game_pb2 import GameAction
from sixgun.v1.pipe_pb2 import BotFault, FromBot, ToBot
from sixgun.v1.play_service_pb2 import Answer, Turn

MAX_MESSAGE_BYTES = 1 << 20
"""The longest line or message that a bot may write."""

STRAY_OUTPUT = "stray output"
"""The kind of fault for a line that is not a message. The line is skipped."""
BAD_MESSAGE = "bad message"
"""The kind of fault for a message with a wrong field. If it was an answer, the turn fails."""
ILLEGAL_ACTION = "illegal action"
LOAD_FAILURE = "load"
"""The kind of fault with which a Python bot's process says why it cannot play."""
INTERRUPTED = "interrupted"
"""The kind of fault for Ctrl-C, or for quitting the debugger. The bot's stack follows line 1."""

_MAX_TEXT = 20_000


class ProtocolError(Exception):
    """The bot's output cannot be read any further."""


def delimited(message: bytes) -> bytes:
    size = len(message)
    return (bytes((size,)) if size < 0x80 else varint(size)) + message


def fitted(text: str) -> str:
    """Make text valid UTF-8, and short enough for a message."""
    if len(text) > _MAX_TEXT:
        text = f"{text[: _MAX_TEXT // 2]}\n[...]\n{text[-_MAX_TEXT // 2 :]}"
    return text.encode(errors="backslashreplace").decode()


def json_line(message: ToBot, game: AnyGame) -> bytes:
    """Return a message as a line of JSON. A turn's actions are filled in from their ids."""
    fields = to_json(game, message)
    if turn := fields.get("turn"):
        turn["legal"] = [_action_dict(game, move) for move in turn["legal_ids"]]
        turn["default_action"] = _action_dict(game, turn["default_id"])
    return json.dumps(fields, separators=(",", ":"), check_circular=False).encode() + b"\n"


def with_actions(message: ToBot, game: AnyGame) -> bytes:
    """Serialise a message for a program that reads protobuf, filling in actions likewise."""
    data, turn = message.SerializeToString(), message.turn
    if message.HasField("turn") and not turn.legal:
        # Messages that are joined end to end parse as one.
        legal = [_action(game, move) for move in turn.legal_ids]
        actions = Turn(legal=legal, default_action=_action(game, turn.default_id))
        data += ToBot(turn=actions).SerializeToString()
    return delimited(data)


@cache
def _action(game: AnyGame, move: int) -> GameAction:
    return wrap(GameAction, game, game.action(move))


@cache
def _action_dict(game: AnyGame, move: int) -> dict[str, Any]:
    return to_json(game, _action(game, move))


class Frames:
    """Splits a stream of bytes into length-delimited messages."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self.pending = b""
        """The start of a message that is not yet whole."""

    def feed(self, data: bytes) -> list[bytes]:
        # Nearly every read is one whole message, whose length takes one byte or two.
        if not self.pending and (size := len(data) - 2) > 0:
            if data[0] == size + 1 < 0x80:
                return [data[1:]]
            if data[0] == size & 0x7F | 0x80 and data[1] == size >> 7 < 0x80:
                return [data[2:]]
        data, frames = self.pending + data, []
        start, end = 0, len(data)
        while start < end:
            at, size, shift = start, data[start] & 0x7F, 7
            while data[at] > 0x7F and at + 1 < end and shift <= 35:
                at += 1
                size |= (data[at] & 0x7F) << shift
                shift += 7
            if size > self._limit or shift > 35:
                raise ProtocolError(
                    f"it wrote a message longer than the limit of {self._limit:,} bytes, "
                    "or something that is not a length-delimited message"
                )
            if data[at] > 0x7F or at + size >= end:
                break
            start = at + 1 + size
            frames.append(data[at + 1 : start])
        self.pending = data[start:]
        return frames


class ProtobufReader:
    """Reads a bot's length-delimited output. It holds at most one unfinished message."""

    def __init__(self) -> None:
        self.frames = Frames(MAX_MESSAGE_BYTES)

    def feed(self, data: bytes) -> list[FromBot]:
        try:
            return list(map(FromBot.FromString, self.frames.feed(data)))
        except DecodeError:
            raise ProtocolError(
                "it wrote something that is not a FromBot message: print to standard error"
            ) from None


class JsonReader:
    """Reads a bot's JSON lines. It holds at most one unfinished line."""

    def __init__(self, game: AnyGame) -> None:
        self.pending, self._game = b"", game

    def feed(self, data: bytes) -> list[FromBot]:
        lines = (self.pending + data).split(b"\n")
        if max(map(len, lines)) > MAX_MESSAGE_BYTES:
            raise ProtocolError(
                f"it wrote a line longer than the limit of {MAX_MESSAGE_BYTES:,} bytes: "
                "end each message with a newline"
            )
        self.pending = lines.pop()
        return [message for line in lines if line.strip() for message in _parse(line, self._game)]


def _parse(line: bytes, game: AnyGame) -> list[FromBot]:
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
        action = answer.pop("action", None) if isinstance(answer, dict) else None
        message = json_format.ParseDict(fields, FromBot())
        if action is not None:
            message.answer.action.CopyFrom(from_json(GameAction, game, action))
        return [message]
    except Exception as error:  # ParseDict lets TypeError and others through.
        cause = ascii(str(error).split("\n")[0][:300])[1:-1]
    fault = BotFault(kind=BAD_MESSAGE, message=f"it wrote {shown!r}, which is wrong: {cause}")
    try:
        failed = Answer(match_id=answer["match_id"], turn_id=answer["turn_id"], failed=True)  # type: ignore[index]
    except (LookupError, TypeError, ValueError):
        return [FromBot(fault=fault)]
    fault.match_id, fault.turn_id = failed.match_id, failed.turn_id
    return [FromBot(fault=fault), FromBot(answer=failed)]
