"""Match logs as training data, in JSON Lines or Parquet. docs/training.md lists the columns."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import IO, Any

from sixgun.errors import BadLog, BadSetup
from sixgun.lab._learning.rows import (
    DECISION_COLUMNS,
    MATCH_COLUMNS,
    NOTE_COLUMN,
    Columns,
    Row,
    compact_json,
    decision_rows,
    match_row,
)
from sixgun.match import MatchLog, read_logs
from sixgun.support.files import whole_file
from sixgun.v1.log_pb2 import Note

__all__ = ["export"]

_Verified = tuple[MatchLog, Row, Iterable[Note]]
_Writer = Callable[[Iterable[Row], Columns, IO[bytes]], int]


def export(
    logs: Iterable[MatchLog],
    out: str | PathLike[str] | IO[bytes],
    *,
    per_match: bool = False,
    on_bad: Callable[[BadLog], object] | None = None,
    notes: Callable[[MatchLog], Iterable[Note]] | None = None,
) -> int:
    """Write a row per decision or per match, holding one log at a time. Returns how many.

    A path's suffix picks the format, and the file appears only once it is whole. A binary stream
    gets JSON Lines. A log that fails verification gives no row, and raises BadLog unless `on_bad`
    is given: then that gets the error, and the export goes on. With `notes`, which returns a log's
    notes, each decision gets a `note` column.
    """
    if notes and per_match:
        raise BadSetup("notes belong to decisions, so an export per match cannot hold them")
    columns = MATCH_COLUMNS if per_match else DECISION_COLUMNS | (NOTE_COLUMN if notes else {})
    good = _verified(logs, on_bad, notes or (lambda _: ()))
    if not isinstance(out, str | PathLike):
        return _write_lines(_rows(good, per_match), columns, out)
    path = Path(out)
    write = _writer_for(path)
    _check_replaceable(path)
    first = next(good, None)
    if first is None:
        # A mistyped source must not cost the last export.
        raise BadLog(f"there is no good log to export, so {path} was not written")
    path.parent.mkdir(parents=True, exist_ok=True)
    with whole_file(path) as file:
        return write(_rows(chain([first], good), per_match), columns, file)


def _verified(
    logs: Iterable[MatchLog],
    on_bad: Callable[[BadLog], object] | None,
    notes: Callable[[MatchLog], Iterable[Note]],
) -> Iterator[_Verified]:
    for log in logs:
        try:
            yield log, match_row(log), notes(log)
        except BadLog as error:
            if on_bad is None:
                raise
            on_bad(error)


def _rows(good: Iterable[_Verified], per_match: bool) -> Iterator[Row]:
    for log, match, notes in good:
        yield from [match] if per_match else decision_rows(log, match, notes)


def _writer_for(path: Path) -> _Writer:
    suffix = path.suffix.lower()
    if suffix in (".jsonl", ".ndjson", ".json"):
        return _write_lines
    if suffix == ".parquet":
        from sixgun.lab._learning.parquet import write_parquet

        return write_parquet
    raise BadSetup(f"{path}: name the output .jsonl or .parquet, which picks its format")


def _write_lines(rows: Iterable[Row], columns: Columns, file: IO[bytes]) -> int:
    count = 0
    for row in rows:
        cells = (f'"{name}":{_cell(row[name], kind)}' for name, kind in columns.items())
        file.write(f"{{{','.join(cells)}}}\n".encode())
        count += 1
    file.flush()
    return count


def _cell(value: Any, kind: object) -> str:
    if kind == "json":
        return str(value)
    if kind == ["json"]:
        return f"[{','.join(value)}]"
    if kind == "time" and value is not None:
        value = value.isoformat(timespec="microseconds").replace("+00:00", "Z")
    return compact_json(value)


def _check_replaceable(path: Path) -> None:
    if not path.exists():
        return
    if not path.is_file():
        raise BadSetup(f"{path} is not a regular file, so an export cannot replace it")
    if any(read_logs(path, on_bad=lambda _: None)):
        raise BadSetup(f"{path} holds a match log, which an export will not overwrite")
