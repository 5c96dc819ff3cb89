"""Class lists, as spreadsheets save them."""

import pytest

from sixgun.errors import BadSetup
from sixgun.support.class_list import folded, read

pytestmark = pytest.mark.quick

CLEAN = 'id,name,team\n007,"Núñez, José",Red\ns8,Zoë,\n'


@pytest.fixture
def rows(tmp_path):
    def rows(data, **options):
        (tmp_path / "class.csv").write_bytes(data if isinstance(data, bytes) else data.encode())
        found = read(tmp_path / "class.csv", **options)
        return [(it.id, it.team, [cell.text for cell in it.cells][1]) for it in found]

    return rows


@pytest.mark.parametrize(
    "data",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        "id\tname\tteam\r\n007\tNúñez, José\tRed\r\ns8\tZoë\t\r\n".encode("utf-16"),
        "sep=;\nID;Name;Team\n007;Núñez, José;Red\ns8;Zoë;-\n;;\n",
        '"id";"name";"team"\n"007";"Núñez, José";"Red"\n"s8";"Zoë";"N/A"\n',
        'CS 101,,,\n,,,\n Id ,name,team,\n 007 , "Núñez, José",Red,\n\ns8,Zoë\ns8,Zoë,,\n',
        'invite,id,name,team\nsg_invite_1,007,"Núñez, José",Red\nsg_invite_2,s8,Zoë,\n',
    ],
)
def test_every_way_of_saving_gives_the_same_students(rows, data):
    assert rows(data) == [("007", "Red", "Núñez, José"), ("s8", "", "Zoë")]


def test_other_columns_and_encodings_can_be_named(rows):
    data = "Student No,name,Group\n1,Zoë,A\n".encode("cp1252")
    named = {"id_column": "student no", "team_column": "group", "encoding": "windows-1252"}
    assert rows(data, **named) == [("1", "A", "Zoë")]


def test_an_id_is_the_same_after_a_spreadsheet_has_saved_it():
    assert {folded(it) for it in ("00120", "120", "120.0", "'00120", " 120\u200b")} == {"120"}
    assert folded("0") == "0" and folded("s01") != folded("s1")


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        ("", "is empty"),
        ("id,name\n", "no students"),
        ("email,name\na@b,Ann\n", "--id-column"),
        ("id,ID\n1,2\n", "2 columns"),
        ("id,name\n1,Ann\n,Bob\n", "line 3 has no id"),
        ("id,name\n01,Ann\n1,Bob\n", "lines 2 and 3 have the same id"),
        ("id,name\n1.23457E+11,Ann\n", "format that column as text"),
        ("id,name\n1,Lee, Ann\n", "line 2 has more cells"),
        ('id,name\n1,"Ann\n2,Bob\n', "line 2 cannot be read"),
        ("id,name\n1," + "x" * 9000, "past the limit"),
        (CLEAN.encode("cp1252"), "--encoding windows-1252"),
        (b"PK\x03\x04", "workbook"),
    ],
)
def test_a_list_that_cannot_be_trusted_is_refused_with_the_cause(rows, data, complaint):
    with pytest.raises(BadSetup, match=complaint):
        rows(data)
