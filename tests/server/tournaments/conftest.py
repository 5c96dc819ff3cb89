import pytest

from sixgun_server.store.ladders import ladders
from tests.server.tournaments.cup import BOTS, Cup


@pytest.fixture
def cup(database, server_config, monkeypatch):
    database.transact(ladders.declare, server_config.ladders)
    return Cup(database, monkeypatch)


@pytest.fixture
def final(cup):
    cup.create()
    for bot in BOTS:
        cup.submit(bot, "v1")
    return cup
