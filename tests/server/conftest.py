import pytest

from sixgun_server.config import Config, LadderConfig
from sixgun_server.store.database import Database


@pytest.fixture
def server_config(tmp_path):
    """One two-seat ladder, `main`, with no house bots, on free ports and an empty database."""
    ladders = {"main": LadderConfig(game="gunslingers", house_bots=[])}
    return Config(data=tmp_path / "data", port=0, http_port=0, ladders=ladders)


@pytest.fixture
def database(server_config):
    opened = Database.open(server_config.data, server_config.database)
    yield opened
    opened.close()
