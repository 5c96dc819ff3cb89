from contextlib import closing

import pytest

from sixgun_server.store.db.database import Database
from sixgun_server.store.db.location import locate


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("postgresql://u@h1:5432,h2:5433/d", {"host": "h1,h2", "port": "5432,5433"}),
        ("postgres://%2Frun%2Fpostgresql/d", {"host": "/run/postgresql"}),
        ("postgresql://h/d?password=a+b", {"password": "a+b"}),
        ("postgresql://u:a%40b@[::1]:5/d", {"password": "a@b", "host": "::1", "port": "5"}),
        ("postgresql://u:p@h/d?application_name=a@b", {"application_name": "a@b"}),
        ("postgresql:///d?host=/run/postgresql", {"host": "/run/postgresql"}),
        ("postgresql://h:5/d?application_name=a@b", {"host": "h", "application_name": "a@b"}),
        ("postgresql://u:a?b=c@h/d?ssl=true", {"password": "a?b=c", "sslmode": "require"}),
        ("postgresql://u@:5/d?host=::1", {"host": "::1", "port": "5"}),
        # These are in SQLAlchemy's syntax.
        ("postgresql+psycopg://u:p@h/d", {"password": "p", "host": "h"}),
        ("postgresql://u:a/b+c=@h/d", {"password": "a/b+c=", "host": "h"}),
        ("postgresql://u:12/34@h/d", {"password": "12/34", "host": "h"}),
        ("postgresql://u:100%@h/d", {"password": "100%"}),
        ("postgresql://u@/d?host=h1:5432&host=h2:5433", {"host": "h1,h2", "port": "5432,5433"}),
        ("postgresql://h/d?options=-c+search_path%3Dx", {"options": "-c search_path=x"}),
    ],
)
def test_a_url_gives_its_parameters(tmp_path, url, expected):
    location = locate(tmp_path, url)
    assert location.parameters.items() >= (expected | {"dbname": "d"}).items()
    password = location.parameters.get("password", "none")
    assert len(password) == 1 or password not in f"{location} {location!r}"


def test_the_first_host_that_answers_is_used(postgres, postgres_url, tmp_path):
    live = f"127.0.0.1:{postgres.port}"
    absent = str(tmp_path).replace("/", "%2F")
    with closing(Database.open(tmp_path, postgres_url.replace(live, f"{absent}:1,{live}"))) as db:
        assert db.transact(lambda c: c.exec_driver_sql("SELECT number FROM revision").scalar()) == 0
