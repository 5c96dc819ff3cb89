import pytest

from tests.release.installs import COMMITS, released
from tests.release.season import play_season
from tests.server.postgres import running_postgres


@pytest.fixture(scope="session", params=COMMITS)
def release(request):
    return released(request.param)


@pytest.fixture(scope="session")
def season(release, tmp_path_factory):
    return play_season(release, tmp_path_factory.mktemp("season"))


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as running:
        yield running
