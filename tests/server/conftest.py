import shutil

import pytest

from sixgun_server.config import Config, LadderConfig
from sixgun_server.store.db.database import Database
from sixgun_server.store.db.location import SQLITE_FILE
from tests.server.nodes import running_node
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


@pytest.fixture
def server_config(tmp_path, database_url, migrated_sqlite):
    """One two-seat ladder, `main`, with no house bots and a long clock, on an empty database."""
    if database_url is None:
        (tmp_path / "data").mkdir(mode=0o700)
        shutil.copy(migrated_sqlite, tmp_path / "data")
    ladders = {"main": LadderConfig(game="gunslingers", house_bots=[], clock="60+600")}
    return Config(
        data=tmp_path / "data", database=database_url, port=0, http_port=0, ladders=ladders
    )


@pytest.fixture
def database(server_config):
    opened = Database.open(server_config.data, server_config.database)
    yield opened
    opened.close()


@pytest.fixture
async def here(server_config):
    """A `running_node` of `server_config`."""
    async with running_node(server_config) as running:
        yield running
