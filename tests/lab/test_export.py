import gc
import gzip
import io
import json
import re
import signal
import subprocess
import sys
import time
import tracemalloc
from collections import deque
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from google.protobuf.json_format import ParseDict

from sixgun import games
from sixgun.engine import ending_for, frame
from sixgun.errors import BadLog, BadSetup
from sixgun.lab import play
from sixgun.lab._learning import parquet as _parquet
from sixgun.lab.export import export
from sixgun.match import parse_clock, parse_log
from sixgun.v1.log_pb2 import LogRecord, MatchResult, Voiding
from tests.lab.plain_install import without

MAIN = "from sixgun.cli import main; main()"
EXPORT = [sys.executable, "-c", MAIN, "export"]


@cache
def log_of(game="gunslingers", seed=0):
    return play(game, ["heuristic", "random"], seed=seed).log


def resealed(log, change, result=None):
    """A changed log with a good hash, so that only a replay can find fault with it."""
    records = list(log.records())[:-1]
    change(records)
    before = frame(records)
    ending = ending_for(before, result or log.result, log.ending.secret)
    return parse_log(before + frame([LogRecord(ending=ending)]))


def cheated():
    def change(records):
        records[-1].decision.turn_id += 1

    return resealed(log_of(seed=9), change)


def voided():
    def change(records):
        records[5:] = [LogRecord(voiding=Voiding(reason="disk", at_ms=2**40))]
        records[0].header.start_time.FromJsonString("2025-03-04T05:06:07.000008Z")

    return resealed(log_of(seed=8), change, MatchResult(voided=True))


def rows_of(*logs, **settings):
    out = io.BytesIO()
    count = export(logs, out, **settings)
    rows = [json.loads(line) for line in out.getvalue().splitlines()]
    assert count == len(rows)
    return rows


def run(*arguments):
    return subprocess.run([*EXPORT, *arguments], capture_output=True, text=True, check=False)


@pytest.fixture
def good(tmp_path):
    path = tmp_path / "good.sglog"
    path.write_bytes(log_of().data)
    return path


@pytest.mark.parametrize("name", games.NAMES)
def test_a_row_holds_what_the_bot_saw_and_chose(name):
    game, seen = games.get(name), []

    class Witness(games.Bot):
        def act(self, turn):
            seen.append((turn, turn.rng.choice(turn.legal)))
            return seen[-1][1]

    played = play(game, [Witness, Witness], names=["ann", "bo"], seed=3)
    rows = rows_of(played.log)
    assert [row["decision"] for row in rows] == list(range(1, len(seen) + 1))
    by_turn = {(row["seat"], row["turn_id"]): row for row in rows}
    for turn, action in seen:
        seat = turn.match.seat
        row, result = by_turn[seat, turn.id], played.result.seats[seat]
        assert ParseDict(row["view"], game.view_type()) == turn.view
        assert ParseDict(row["action"], game.action_type()) == action
        assert row["legal_ids"] == list(turn.moves)
        assert len(row["legal"]) == len(turn.moves)
        assert row["legal"][row["legal_ids"].index(row["action_id"])] == row["action"]
        assert (row["match_id"], row["game"], row["cause"]) == (turn.match.id, name, "bot")
        assert row["bot"] == ["ann", "bo"][seat]
        assert (row["rank"], row["score"]) == (result.rank, result.score)


def test_zeros_are_written_and_large_times_are_numbers():
    first = rows_of(log_of())[0]
    assert (first["seat"], first["think_us"], first["rated"]) == (0, 0, False)
    view = first["view"]
    assert (view["seat"], view["turn_seat"], view["discards"]) == (0, 0, [])
    assert view["seats"][0]["points"] == 0
    assert set(view["seats"][1]["hand"]) == {"CARD_UNSPECIFIED"}
    assert rows_of(voided(), per_match=True)[0]["duration_ms"] == 2**40


@pytest.mark.parametrize("name", games.NAMES)
def test_no_game_has_a_field_that_protobuf_would_write_as_a_string(name):
    game = games.get(name)
    kinds = deque(kind.DESCRIPTOR for kind in (game.view_type, game.action_type))
    while kinds:
        for field in kinds.popleft().fields:
            assert field.cpp_type not in (field.CPPTYPE_INT64, field.CPPTYPE_UINT64), field.name
            kinds += filter(None, [field.message_type])


def test_a_row_per_match_tells_of_a_forfeit():
    class Broken(games.Bot):
        def act(self, turn):
            raise RuntimeError

    names = ['a "b"\n\x1b[2J♠', "x", "y"]
    clock = parse_clock("600+0")
    played = play(
        "outlaws",
        [Broken, "random", "random"],
        seed=0,
        names=names,
        clock=clock,
        on_fault=lambda _: None,
    )
    (match,) = rows_of(played.log, per_match=True)
    assert (match["seats"], match["decisions"]) == (3, played.decisions)
    assert (match["free_ms"], match["bank_ms"]) == (600_000, 0)
    assert match["options"] == {"max_rounds": 100}
    assert [player["bot"] for player in match["players"]] == names
    loser = match["players"][0]
    assert [loser[key] for key in ("rank", "win_share", "forfeited", "timeouts")] == [3, 0, True, 3]
    assert sum(player["win_share"] for player in match["players"]) == 1
    own = [(row["cause"], row["failed"]) for row in rows_of(played.log) if row["seat"] == 0]
    assert own[:4] == [("timeout", True)] * 3 + [("forfeit", False)]


def test_a_void_match_has_decisions_but_no_result():
    rows = rows_of(voided())
    assert [(row["voided"], row["rank"], row["win_share"]) for row in rows] == [
        (True, None, None)
    ] * 3
    assert rows[0]["start_time"] == "2025-03-04T05:06:07.000008Z"


@pytest.mark.parametrize("per_match", [False, True])
def test_parquet_has_the_same_rows_in_one_schema_for_any_games(tmp_path, per_match):
    logs = [*map(log_of, games.NAMES), voided()]
    export(logs, tmp_path / "mixed.parquet", per_match=per_match)
    export([voided()], tmp_path / "void.PARQUET", per_match=per_match)
    table = pq.read_table(tmp_path / "mixed.parquet")
    assert table.schema == pq.read_schema(tmp_path / "void.PARQUET")
    rows, expected = table.to_pylist(), rows_of(*logs, per_match=per_match)
    assert rows[-1]["start_time"] == datetime(2025, 3, 4, 5, 6, 7, 8, UTC)
    for row, line in zip(rows, expected, strict=True):
        for name in row.keys() & {"options", "view", "action"}:
            row[name] = json.loads(row[name])
        if not per_match:
            row["legal"] = list(map(json.loads, row["legal"]))
        line["start_time"] = line["start_time"] and datetime.fromisoformat(line["start_time"])
        assert row == line


def test_the_manual_gives_the_parquet_schemas(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/training.md").read_text(encoding="utf-8")
    documented = {
        (name, kind)
        for names, kind in re.findall(r"^\| (`.+?`) \| `(.+?)` \|", manual, re.MULTILINE)
        for name in re.findall(r"`(\w+)`", names)
    }
    written = set()
    for per_match in (False, True):
        export([log_of()], tmp_path / "rows.parquet", per_match=per_match)
        for field in pq.read_schema(tmp_path / "rows.parquet"):
            kind = re.sub(r"element: |(?<=struct)<.*?>", "", str(field.type))
            written.add((field.name, kind))
    assert documented == written


def test_row_groups_are_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(_parquet, "GROUP_ROWS", 100)
    count = export([log_of("quickdraw")] * 3, tmp_path / "rows.parquet")
    footer = pq.read_metadata(tmp_path / "rows.parquet")
    *full, last = [footer.row_group(n).num_rows for n in range(footer.num_row_groups)]
    assert (set(full), 100 * len(full) + last) == ({100}, count)


@pytest.mark.parametrize("name", ["rows.jsonl", "rows.parquet"])
@pytest.mark.slow
def test_memory_does_not_grow_with_the_input(tmp_path, monkeypatch, name):
    monkeypatch.setattr(_parquet, "GROUP_ROWS", 20)
    data = log_of().data

    def logs(matches):
        for _ in range(matches):
            # This empties Python's free lists, whose slow filling would look like growth.
            gc.collect()
            yield parse_log(data)

    def peak(matches):
        tracemalloc.start()
        try:
            export(logs(matches), tmp_path / f"{matches}-{name}")
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    export([log_of()], tmp_path / name)
    assert peak(40) < 2 * peak(4)


def late():
    def change(records):
        records[-1].decision.at_ms = 2**64 - 1

    return resealed(log_of(), change)


def timeless():
    def change(records):
        records[0].header.start_time.seconds = 2**62

    return resealed(log_of(), change)


@pytest.mark.parametrize("bad", [cheated, late, timeless])
def test_a_log_that_fails_at_its_last_move_gives_no_row(bad):
    errors = []
    rows = rows_of(log_of(), bad(), log_of(seed=1), on_bad=errors.append)
    assert rows == rows_of(log_of(), log_of(seed=1))
    assert ["altered" in str(error) for error in errors] == [True]


@pytest.mark.parametrize("name", ["rows.jsonl", "rows.parquet"])
def test_a_failed_export_leaves_the_last_one(tmp_path, name):
    out = tmp_path / name
    out.write_text("the last export")
    with pytest.raises(BadLog, match="not what the rules give"):
        export([log_of(), cheated()], out)
    with pytest.raises(BadLog, match="no good log to export"):
        export([cheated()], out, on_bad=lambda _: None)
    assert list(tmp_path.iterdir()) == [out]
    assert out.read_text() == "the last export"
    export([log_of()], out)
    assert out.read_bytes() != b"the last export"


def test_a_bad_output_is_refused(tmp_path, good):
    (tmp_path / "folder.jsonl").mkdir()
    (tmp_path / "link.jsonl").symlink_to(good)
    for name, words in [
        ("rows.csv", "name the output .jsonl or .parquet"),
        ("good.sglog", "name the output"),
        ("folder.jsonl", "not a regular file"),
        ("link.jsonl", "holds a match log"),
    ]:
        with pytest.raises(BadSetup, match=words):
            export([log_of()], tmp_path / name)
    assert good.read_bytes() == log_of().data


def test_the_command_reports_bad_logs_and_goes_on(tmp_path, good):
    folder = tmp_path / "logs"
    folder.mkdir()
    shard = log_of(seed=1).data + cheated().data + log_of("outlaws").data
    (folder / "a.sglog").write_bytes(log_of().data[:-9])
    (folder / "b.sglog.gz").write_bytes(gzip.compress(shard))
    ran = run(folder, tmp_path / "absent.sglog", good)
    rows = list(map(json.loads, ran.stdout.splitlines()))
    assert rows == rows_of(log_of(seed=1), log_of("outlaws"), log_of())
    cut, altered, absent = ran.stderr.splitlines()
    assert "a.sglog: truncated" in cut
    assert "b.sglog.gz, log 2: altered" in altered
    assert "absent.sglog: No such file" in absent
    assert ran.returncode == 1


def test_the_command_writes_a_file(tmp_path, good):
    out = tmp_path / "new" / "matches.parquet"
    ran = run(good, "--per-match", "--out", out)
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, "", f"Wrote 1 row to {out}\n")
    assert pq.read_table(out)["match_id"].to_pylist() == [log_of().header.match_id]


def test_the_command_never_overwrites_an_input(tmp_path, good):
    earlier = tmp_path / "rows.jsonl"
    earlier.write_text("{}\n")
    ran = run(good, earlier, "--out", earlier)
    assert (ran.returncode, earlier.read_text()) == (1, "{}\n")
    assert "is one of the inputs" in ran.stderr


def test_a_closed_pipe_ends_the_command_quietly(good):
    with subprocess.Popen(
        [*EXPORT, *[good] * 200], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        assert json.loads(process.stdout.readline())["decision"] == 1
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_command_leaves_no_file(tmp_path, good, stop):
    folder = tmp_path / "out"
    # Its second source is a pipe that stays open, so it cannot finish first.
    with subprocess.Popen(
        [*EXPORT, good, "/dev/stdin", "--out", folder / "rows.parquet"],
        stdin=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not list(folder.glob("*")):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(stop)
        assert process.wait() != 0
    assert list(folder.iterdir()) == []


def test_a_plain_install_writes_lines_and_names_the_parquet_extra(tmp_path, good):
    absent = ["pyarrow", "numpy"]
    assert without(absent, MAIN, "export", good, "--out", tmp_path / "a.jsonl").returncode == 0
    ran = without(absent, MAIN, "export", good, "--out", tmp_path / "a.parquet")
    (line,) = ran.stderr.splitlines()
    assert "needs the 'parquet' extra" in line
    assert (ran.returncode, (tmp_path / "a.parquet").exists()) == (1, False)
