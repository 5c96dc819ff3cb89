import shutil

import pytest

from sixgun_server.config import Config, LadderConfig
from sixgun_server.store.db.database import Database
from tests.server.nodes import running_node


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
