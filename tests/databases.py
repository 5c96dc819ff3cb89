"""Fixtures that give a test a database. Each is migrated once, and then copied."""

import pytest

from sixgun_server.store.db.database import Database
from sixgun_server.store.db.location import SQLITE_FILE
from tests.server.postgres import running_postgres


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as running:
        yield running


@pytest.fixture
def postgres_url(postgres):
    with postgres.database() as url:
        yield url


@pytest.fixture(scope="session")
def migrated_sqlite(tmp_path_factory):
    data = tmp_path_factory.mktemp("migrated")
    Database.open(data).close()
    return data / SQLITE_FILE


@pytest.fixture(scope="session")
def migrated_postgres(postgres, tmp_path_factory):
    """The name of a database for `CREATE DATABASE` to copy."""
    with postgres.database() as url:
        Database.open(tmp_path_factory.mktemp("migrated"), url).close()
        yield url.rpartition("/")[2]


@pytest.fixture
def migrated_postgres_url(postgres, migrated_postgres):
    with postgres.database(f"TEMPLATE {migrated_postgres}") as url:
        yield url


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def database_url(request):
    return request.getfixturevalue("migrated_postgres_url") if request.param == "postgres" else None
