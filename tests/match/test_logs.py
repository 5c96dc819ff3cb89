import gzip
from io import BytesIO
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sixgun import games
from sixgun._wire import varint
from sixgun.engine import ending_for, frame, unframe
from sixgun.errors import BadLog, BadSetup
from sixgun.games import EVERYTHING, PUBLIC
from sixgun.lab import play
from sixgun.match import parse_clock, parse_log, read_logs, show_clock
from sixgun.v1 import log_pb2
from sixgun.v1.log_pb2 import LogRecord
from sixgun_bots.uniform import Uniform

pytestmark = pytest.mark.quick

GOLDEN = Path(__file__).parents[1] / "golden"
LOG = play("gunslingers", [Uniform] * 2, seed=1).log
OTHER = play("gunslingers", [Uniform] * 3, seed=2).log


def forged(change, log=LOG):
    """A log with changed records and a hash to match, as a careful forger would make it."""
    *records, last = log.records()
    change(records, last.ending)
    before = frame(records)
    ending = ending_for(before, last.ending.result, last.ending.secret)
    return before + frame([LogRecord(ending=ending)])


def test_the_golden_logs_of_every_game_verify():
    logs = list(read_logs(GOLDEN))
    for log in logs:
        log.verify()
    assert {log.header.game for log in logs} == set(games.NAMES)
    causes = {record.decision.cause for log in logs for record in log.records()}
    assert causes == set(log_pb2.Cause.values())
    kinds = {record.WhichOneof("kind") for log in logs for record in log.records()}
    assert kinds == set(LogRecord.DESCRIPTOR.fields_by_name)


@pytest.mark.parametrize("name", games.NAMES)
def test_the_golden_logs_hold_every_kind_of_event(name):
    logs = [log for log in read_logs(GOLDEN) if log.header.game == name]
    events = [event for log in logs for moment in log.moments() for event in moment.events()]
    kinds = set(games.get(name).event_type.DESCRIPTOR.fields_by_name)
    assert {event.WhichOneof("kind") for event in events} == kinds


def test_any_changed_byte_is_noticed():
    for at in range(len(LOG.data)):
        for bit in (1, 0x80):
            data = bytearray(LOG.data)
            data[at] ^= bit
            with pytest.raises(BadLog):
                parse_log(bytes(data)).verify()


def test_any_truncation_is_named():
    header_bytes = len(next(unframe(BytesIO(LOG.data)))[1])
    for size in range(len(LOG.data)):
        words = "empty" if not size else "cut off" if size < header_bytes else "truncated"
        with pytest.raises(BadLog, match=words):
            parse_log(LOG.data[:size])


def swap_ranks(_, ending):
    first, second = ending.result.seats
    first.rank, second.rank = second.rank + 1, first.rank


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (swap_ranks, "the result is not what the rules give"),
        (lambda r, e: setattr(e, "secret", bytes(32)), "does not match the commitment"),
        (lambda r, e: r[0].header.nonces.reverse(), "record 1 is not what the rules give"),
        (lambda r, e: r[0].header.nonces.pop(), "one whole nonce for each seat"),
        (lambda r, e: setattr(r[0].header, "game", "snap"), "unknown game 'snap'"),
        (lambda r, e: setattr(r[0].header, "game", "outlaws"), "options are not those"),
        (lambda r, e: setattr(r[0].header, "rules_version", 9), "version 9 .* upgrade"),
        (lambda r, e: setattr(r[0].header, "format_version", 9), "format 9: upgrade"),
        (lambda r, e: r[2].decision.events.pop(), "record 2 is not what the rules give"),
        (lambda r, e: setattr(r[2].decision, "seat", 1), "record 2 .* out of turn"),
        (lambda r, e: setattr(r[2].decision, "bank_left_us", 5), "record 2 is not"),
        (lambda r, e: setattr(r[2].decision, "cause", log_pb2.CAUSE_FORFEIT), "record 2 is not"),
        (lambda r, e: r[2].decision.ClearField("action"), "no such action"),
        (lambda r, e: r.pop(), "ends before the match is over"),
        (lambda r, e: r.append(r[-1]), "the match was over"),
        (lambda r, e: r.insert(2, LogRecord(resignation={"seat": 7})), "out of turn"),
    ],
)
def test_a_forgery_with_a_good_hash_is_named(change, words):
    parse_log(forged(lambda *_: None)).verify()
    with pytest.raises(BadLog, match=words):
        parse_log(forged(change)).verify()


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(st.integers(0, len(LOG.data) - 1), st.integers(0, 40), st.binary(max_size=40))
def test_damaged_bytes_are_refused_and_nothing_else_is_raised(at, cut, junk):
    data = LOG.data[:at] + junk + LOG.data[at + cut :]
    if data != LOG.data:
        with pytest.raises(BadLog):
            parse_log(data).verify()


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(st.data())
def test_damage_behind_a_good_hash_raises_nothing_but_a_bad_log(data):
    *records, _ = (raw for _, raw in unframe(BytesIO(LOG.data)))
    before = bytearray(b"".join(records))
    before[data.draw(st.integers(0, len(before) - 1))] = data.draw(st.integers(0, 255))
    ending = ending_for(before, LOG.result, LOG.ending.secret)
    try:
        log = parse_log(bytes(before) + frame([LogRecord(ending=ending)]))
        views = [moment.view() for moment in log.moments()]
    except BadLog:
        return
    assert views == [moment.view() for moment in LOG.moments()]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "empty"),
        (b'{"moves": []}\n' * 50, "not a Sixgun match log"),
        (b"\x89PNG\r\n\x1a\n" + bytes(5000), "not a Sixgun match log"),
        (LOG.data[:300] + b"\xff" * 3000, "altered|limit|truncated"),
        (frame([LogRecord(header=LOG.header)]) + varint(1 << 40), "limit of 1 MiB"),
        (LOG.data + b"\n", "more bytes after"),
    ],
    ids=range(6),
)
def test_foreign_bytes_are_named(data, words):
    with pytest.raises(BadLog, match=words):
        parse_log(data)


def test_an_endless_log_is_refused_at_the_limit(tmp_path):
    padding = gzip.compress(frame([LogRecord(voiding={"reason": "x" * 1_000_000})]))
    header = gzip.compress(frame([LogRecord(header=LOG.header)]))
    (tmp_path / "bomb.sglog.gz").write_bytes(header + padding * 5000)
    with pytest.raises(BadLog, match="limit of 128 MiB"):
        list(read_logs(tmp_path))


def test_files_shards_and_folders_are_read_past_a_bad_log(tmp_path):
    altered = LOG.data.replace(b"Uniform", b"Unicorn")
    unfinished = frame(list(LOG.records())[:-1])
    (tmp_path / "a.sglog").write_bytes(LOG.data + altered + unfinished + OTHER.data)
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep" / "b.sglog.gz").write_bytes(gzip.compress(OTHER.data + LOG.data))
    (tmp_path / "deep" / "c.sglog.gz").write_bytes(gzip.compress(LOG.data)[:-30])
    (tmp_path / "notes.txt").write_text("not a log")
    bad = []
    found = [log.data for log in read_logs(tmp_path, tmp_path / "gone.sglog", on_bad=bad.append)]
    assert found == [LOG.data, OTHER.data, OTHER.data, LOG.data]
    assert [str(error).removeprefix(f"{tmp_path}/") for error in bad] == [
        "a.sglog, log 2: altered: its bytes do not match the SHA-256 in its ending",
        "a.sglog, log 3: truncated: it has no ending",
        "deep/c.sglog.gz: truncated in the middle of its compressed data",
        "gone.sglog: No such file or directory",
    ]


@pytest.mark.parametrize(
    ("name", "options"), [*((name, {}) for name in games.NAMES), ("quickdraw", {"pace": "live"})]
)
def test_a_log_gives_back_each_turn_as_its_bot_had_it(name, options):
    def seen(turn):
        return turn.id, turn.view, turn.moves, list(turn.events), turn.rng.random()

    asked = []

    class Recorder(Uniform):
        def act(self, turn):
            asked.append(seen(turn))
            return super().act(turn)

    log = play(name, [Uniform, Recorder], seed=5, options=options).log
    turns = list(log.turns(1))
    assert [seen(turn) for turn, _ in turns] == asked
    assert all(decision is None or decision.turn_id == turn.id for turn, decision in turns)
    opening = next(log.moments())
    assert opening.view(PUBLIC) != opening.view(EVERYTHING) or name == "outlaws"


def test_clocks_are_read_as_people_write_them():
    assert [show_clock(parse_clock(text)) for text in ("1+30", " .5s + 0 ", "0.25+1.5")] == [
        "1+30",
        "0.5+0",
        "0.25+1.5",
    ]
    for text in ("30", "0+0", "1+-3", "1,5+30", "1+999999", "nan+1"):
        with pytest.raises(BadSetup, match="clock"):
            parse_clock(text)
