"""A small file must not be able to ask the log reader for much time or memory."""

import gzip
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sixgun._wire import varint
from sixgun.engine import RECORD_LIMIT, Referee, frame
from sixgun.errors import BadLog
from sixgun.lab import play
from sixgun.match import _reading, parse_log, read_logs
from sixgun.v1.log_pb2 import LogRecord
from sixgun_bots.uniform import Uniform
from tests.match.test_logs import LOG, forged

HEADER = frame([LogRecord(header=LOG.header)])


@pytest.fixture
def records_read(monkeypatch):
    count, unframe = [0], _reading.unframe

    def counted(stream):
        for each in unframe(stream):
            count[0] += 1
            assert count[0] < 1_100_000
            yield each

    monkeypatch.setattr(_reading, "unframe", counted)
    return count


@pytest.mark.parametrize(
    ("records", "words"),
    [
        ([{"opening": {}}], "limit of 1,000,000 records"),
        ([{"header": {"format_version": 1}}], "1,000 bad logs in a row"),
        ([{"header": {"format_version": 1}}, {"ending": {}}], "1,000 bad logs in a row"),
    ],
    ids=["one log", "unfinished logs", "altered logs"],
)
def test_a_shard_of_millions_of_tiny_records_is_given_up(tmp_path, records_read, records, words):
    million = gzip.compress(frame(LogRecord(**each) for each in records) * 1_000_000)
    (tmp_path / "bomb.sglog.gz").write_bytes(gzip.compress(HEADER) + million * 40)
    bad = []
    assert not list(read_logs(tmp_path, on_bad=bad.append))
    assert words in str(bad[-1])
    assert len(bad) <= 1001


def test_good_logs_between_bad_ones_are_all_found(tmp_path):
    (tmp_path / "mixed.sglog").write_bytes((HEADER * 600 + LOG.data) * 3)
    assert len(list(read_logs(tmp_path, on_bad=lambda _: None))) == 3


@pytest.mark.parametrize(("game", "option"), [("gunslingers", "rounds"), ("outlaws", "max_rounds")])
@pytest.mark.parametrize("rounds", [1000, (1 << 32) - 1])
def test_a_short_log_of_an_enormous_match_costs_a_move_for_each_record(
    monkeypatch, game, option, rounds
):
    def enlarge(records, _):
        setattr(getattr(records[0].header.options, game), option, rounds)
        step = Referee(records[0].header, log.ending.secret).begin() if rounds == 1000 else None
        resignations = [LogRecord(resignation={"seat": seat}) for seat in (0, 1)]
        records[1:] = [*(step.records if step else []), *resignations]

    log = play(game, [Uniform] * 4, seed=1, options={option: 1}).log
    data = forged(enlarge, log)
    moves, decide = [], Referee._decide
    monkeypatch.setattr(Referee, "_decide", lambda *args: moves.append(1) or decide(*args))
    with pytest.raises(BadLog):
        parse_log(data).verify()
    assert len(moves) <= 2


@settings(max_examples=100, derandomize=True, database=None, deadline=None)
@given(st.integers(0, len(LOG.data) - 1), st.integers(1 << 14, 1 << 62))
def test_a_length_that_lies_reserves_no_more_than_one_record(tmp_path_factory, at, size):
    path = tmp_path_factory.getbasetemp() / "lying.sglog"
    path.write_bytes(LOG.data[:at] + varint(size) + LOG.data[at:])
    tracemalloc.start()
    try:
        with pytest.raises(BadLog):
            for log in read_logs(path):
                log.verify()
        assert tracemalloc.get_traced_memory()[1] < 2 * RECORD_LIMIT
    finally:
        tracemalloc.stop()
