"""Reads a class list, as a spreadsheet saves it."""

import csv
import io
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, zip_longest
from pathlib import Path

from sixgun.errors import BadSetup
from sixgun.v1.admin_service_pb2 import Student

MOST_STUDENTS = 10_000
MOST_ROW_BYTES = 8_000
_MOST_BYTES = 16 << 20
_MOST_TITLE_ROWS = 20
_NO_TEAM = re.compile(r"[-\u2013\u2014?]*|#?n/?a|none|null|no team|solo|tb[ad]|unassigned")
"""What people write for no team. As a team's name, it would give strangers one account."""
_SPOILT_ID = re.compile(r"\d[.,]\d+E\+\d+|#[A-Z/0]+[!?]|#N/A|#+", re.IGNORECASE)

_Rows = Iterator[tuple[int, list[str]]]


def folded(text: str) -> str:
    """Return the form in which ids, teams and headings are compared.

    A spreadsheet drops a number's leading zeros, so a list that it saves again must still match.
    """
    words = unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'").split()
    text = "".join(char for char in " ".join(words) if char.isprintable()).rstrip(".")
    number = re.fullmatch(r"'?0*(\d+?)(\.0+)?", text)
    return number[1] if number else text


def read(
    path: Path, id_column: str = "id", team_column: str | None = None, encoding: str | None = None
) -> list[Student]:
    """Return the students. A column `invite` is left out, so a printed list can be read again."""
    try:
        headings, rows = _table(_text(path, encoding), id_column)
        return _students(headings, rows, id_column, team_column)
    except BadSetup as error:
        raise BadSetup(f"{path}: {error}") from None


def _text(path: Path, encoding: str | None) -> str:
    with path.open("rb") as file:
        data = file.read(_MOST_BYTES + 1)
    if len(data) > _MOST_BYTES:
        raise BadSetup(f"a class list has at most {_MOST_BYTES >> 20} MB")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise BadSetup("this is a workbook: save it as CSV UTF-8")
    try:
        return data.decode(encoding or json.detect_encoding(data))
    except LookupError:
        raise BadSetup(f"there is no encoding {encoding!r}") from None
    except UnicodeError:
        raise BadSetup(
            f"this is not {encoding or 'UTF-8'} text: save it as CSV UTF-8, or name its encoding. "
            "Excel's plain CSV in Western Europe and the Americas needs --encoding windows-1252"
        ) from None


def _rows(text: str, delimiter: str) -> _Rows:
    """Yield the rows that hold anything, each with the number of its last line."""
    lines = io.StringIO(text, newline=None)
    # Unless it is strict, a quote that is left open swallows the students below it.
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True), 0
    try:
        for row in reader:
            line, cells = reader.line_num, [cell.strip() for cell in row]
            if any(cells) and not cells[0].startswith("```"):
                yield line, cells
    except csv.Error as error:
        raise BadSetup(f"line {line + 1} cannot be read ({error}): check its quotes") from None


def _table(text: str, id_column: str) -> tuple[list[str], _Rows]:
    """Find the delimiter and the headings: the first row that has the id's, as widely split."""
    found = []
    for delimiter in ",;\t|":
        rows = _rows(text, delimiter)
        with suppress(BadSetup):
            for line, cells in islice(rows, _MOST_TITLE_ROWS):
                if folded(id_column) in map(folded, cells):
                    found.append(((line, -len(cells)), cells, rows))
                    break
    if not text.strip():
        raise BadSetup("the file is empty")
    if not found:
        first = next((line for line in text.splitlines() if line.strip()), "")
        raise BadSetup(
            f"no column is headed {id_column!r}: name the one that tells students apart with "
            f"--id-column. The first line is {first[:200]!r}"
        )
    return min(found, key=lambda each: each[0])[1:]


def _students(
    headings: Sequence[str], rows: _Rows, id_column: str, team_column: str | None
) -> list[Student]:
    id_at, team_at = _place(headings, id_column), _place(headings, team_column or "team")
    if team_column and team_at is None:
        raise BadSetup(f"no column is headed {team_column!r}")
    columns = _distinct(headings)
    found: dict[str, tuple[int, Student]] = {}
    for line, cells in rows:
        if cells == headings:
            continue
        if any(cells[len(headings) :]):
            raise BadSetup(
                f"line {line} has more cells than there are headings: is a quote missing?"
            )
        student = Student()
        for at, (column, text) in enumerate(zip_longest(columns, cells[: len(columns)])):
            text = text or ""
            if at == id_at:
                student.id = text
            elif at == team_at:
                student.team = "" if _NO_TEAM.fullmatch(folded(text)) else text
            if (text or headings[at]) and folded(column) != "invite":
                student.cells.add(column=column, text=text)
        _check(line, student, id_column)
        first_line, first = found.setdefault(folded(student.id), (line, student))
        if first != student:
            raise BadSetup(f"lines {first_line} and {line} have the same id, {student.id!r}")
        if len(found) > MOST_STUDENTS:
            raise BadSetup(f"a roster has at most {MOST_STUDENTS:,} students")
    if not found:
        raise BadSetup("there are no students under the headings")
    return [student for _, student in found.values()]


def _place(headings: Sequence[str], name: str) -> int | None:
    places = [at for at, heading in enumerate(headings) if folded(heading) == folded(name)]
    if len(places) > 1:
        raise BadSetup(f"{len(places)} columns are headed {name!r}: rename all but one")
    return places[0] if places else None


def _distinct(headings: Sequence[str]) -> list[str]:
    seen, columns = Counter[str](), []
    for number, heading in enumerate(headings, 1):
        seen[heading] += 1
        again = f" ({seen[heading]})" if seen[heading] > 1 else ""
        columns.append(heading + again if heading else f"column {number}")
    return columns


def _check(line: int, student: Student, id_column: str) -> None:
    if not folded(student.id):
        raise BadSetup(f"line {line} has no {id_column}: fill it in, or delete the row")
    if _SPOILT_ID.fullmatch(student.id):
        raise BadSetup(
            f"line {line} has the id {student.id!r}, which the spreadsheet has spoilt: "
            "format that column as text, put the ids back, and save it again"
        )
    if "\n" in student.id or "\n" in student.team:
        raise BadSetup(f"an id or a team runs over several lines, to line {line}: is a quote open?")
    if student.ByteSize() > MOST_ROW_BYTES:
        raise BadSetup(f"line {line} is past the limit of {MOST_ROW_BYTES:,} bytes for a row")
