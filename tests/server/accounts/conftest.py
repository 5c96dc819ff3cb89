import pytest

from sixgun_server.config import LadderConfig
from tests.server.accounts.town import open_town


@pytest.fixture
def server_config(server_config):
    """With a clock that no test can run down."""
    ladder = LadderConfig(game="gunslingers", house_bots=[], clock="600+0")
    return server_config.model_copy(update={"ladders": {"main": ladder}})


@pytest.fixture
async def town(server_config):
    async with open_town(server_config) as town:
        yield town
