"""Whatever a bot writes, the reader gives messages or one clear error, in bounded memory."""

import json
from contextlib import suppress
from functools import partial

import pytest
from google.protobuf import json_format
from hypothesis import given, settings
from hypothesis import strategies as st

from sixgun import games, lab
from sixgun.engine import wrap
from sixgun.match import parse_clock
from sixgun.runtime import protocol
from sixgun.runtime.protocol import JsonReader, ProtobufReader, ProtocolError, delimited
from sixgun.v1.game_pb2 import GameAction, GameEvent, GameView
from sixgun.v1.pipe_pb2 import FromBot, ToBot
from sixgun.v1.play_service_pb2 import Answer, Turn

GAME = games.get("outlaws")
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)

KEYS = "answer ready resign fault warning match_id turn_id action_id action note failed outlaws"
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4)
    ),
    max_leaves=8,
)
answers = st.builds(
    dict,
    match_id=st.text(max_size=8),
    turn_id=st.integers(0, 2**32 - 1),
    action_id=st.integers(0, 2**32 - 1),
    note=st.text(max_size=200),
)
cuts = st.lists(st.integers(0, 2000), max_size=8)


def read(reader, data, cuts=()):
    edges = [0, *sorted(cuts), max([len(data), *cuts])]
    chunks = [data[start:end] for start, end in zip(edges, edges[1:], strict=False)]  # noqa: RUF007
    return [message for chunk in chunks for message in reader.feed(chunk)]


@seeded
@given(st.lists(answers, max_size=5), cuts, st.sampled_from(["\n", "\r\n", "\n\n"]))
def test_messages_come_through_however_the_bytes_are_cut(sent, cuts, newline):
    expected = [FromBot(answer=Answer(**answer)) for answer in sent]
    lines = "".join(json.dumps({"answer": a}, ensure_ascii=False) + newline for a in sent)
    assert read(JsonReader(GAME), lines.encode(), cuts) == expected
    frames = b"".join(delimited(message.SerializeToString()) for message in expected)
    assert read(ProtobufReader(), frames, cuts) == expected


@seeded
@given(values.map(json.dumps).map(str.encode) | st.binary(max_size=60), answers)
def test_no_line_spoils_the_next(line, answer):
    data = line + b"\n" + json.dumps({"answer": answer}).encode() + b"\n"
    *others, last = read(JsonReader(GAME), data)
    assert last == FromBot(answer=Answer(**answer))
    assert all(len(message.fault.message) < 3000 for message in others)


@seeded
@given(st.binary(max_size=200), cuts)
def test_any_bytes_give_messages_or_a_protocol_error(data, cuts):
    reader = ProtobufReader()
    with suppress(ProtocolError):
        assert len(read(reader, data, cuts)) <= len(data)
        assert data.endswith(reader.frames.pending)


@pytest.mark.parametrize(
    ("reader", "byte"), [(partial(JsonReader, GAME), b"x"), (ProtobufReader, b"\xff")]
)
def test_an_endless_message_is_refused_at_the_limit(reader, byte):
    reader = reader()
    with pytest.raises(ProtocolError, match="longer than the limit"):
        for _ in range(20):
            reader.feed(byte * 65536)
            assert len(getattr(reader, "frames", reader).pending) <= protocol.MAX_MESSAGE_BYTES


def test_deep_nesting_is_a_stray_line():
    (message,) = JsonReader(GAME).feed(b"[" * 100_000 + b"\n")
    assert message.fault.kind == protocol.STRAY_OUTPUT


def test_an_answer_with_a_wrong_field_fails_its_turn_at_once():
    line = b'{"answer": {"match_id": "m", "turn_id": 3, "actionid": 1}}\n'
    fault, answer = JsonReader(GAME).feed(line)
    assert "actionid" in fault.fault.message
    assert answer.answer == Answer(match_id="m", turn_id=3, failed=True)


@pytest.mark.parametrize("name", games.NAMES)
def test_a_program_is_sent_protobufs_own_json_form(name):
    game = games.get(name)
    log = lab.play(game, ["random"] * 2, seed=0, clock=parse_clock("100+0")).log
    messages = [ToBot(start={"header": log.header}), ToBot(end={"ending": log.ending})]
    for turn, _ in log.turns(0):
        asked = Turn(
            view=wrap(GameView, game, turn.view),
            events=[wrap(GameEvent, game, event) for event in turn.events],
            legal=[wrap(GameAction, game, action) for action in turn.legal],
            legal_ids=turn.moves,
            default_action=wrap(GameAction, game, turn.default),
            default_id=turn.default_move,
        )
        messages.append(ToBot(turn=asked))
    for message in messages:
        expected = json_format.MessageToDict(
            message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
        )
        assert json.loads(protocol.json_line(message, game)) == expected
        if message.HasField("turn"):
            message.turn.ClearField("legal")
            message.turn.ClearField("default_action")
            assert json.loads(protocol.json_line(message, game)) == expected
