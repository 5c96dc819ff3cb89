import pytest

from sixgun_server.config import Config, LadderConfig
from sixgun_server.store.db.database import Database
from tests.server.postgres import running_postgres


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as running:
        yield running


@pytest.fixture
def postgres_url(postgres):
    with postgres.database() as url:
        yield url


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request):
    return request.getfixturevalue("postgres_url") if request.param == "postgres" else None


@pytest.fixture
def server_config(tmp_path, database_url):
    """One two-seat ladder, `main`, with no house bots, on free ports and an empty database."""
    ladders = {"main": LadderConfig(game="gunslingers", house_bots=[])}
    return Config(
        data=tmp_path / "data", database=database_url, port=0, http_port=0, ladders=ladders
    )


@pytest.fixture
def database(server_config):
    opened = Database.open(server_config.data, server_config.database)
    yield opened
    opened.close()
