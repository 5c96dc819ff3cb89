from functools import cache

import pytest

from tests.release.contest import play_contest
from tests.release.installs import COMMITS, released
from tests.release.season import play_season


@pytest.fixture(scope="session")
def release():
    """The latest release, whose programs must keep working."""
    return released(COMMITS[-1])


@pytest.fixture(scope="session")
def season(release, tmp_path_factory):
    return play_season(release, tmp_path_factory.mktemp("season"))


@pytest.fixture(scope="session")
def contests(tmp_path_factory):
    """Gives a release's contest, which is played once."""
    return cache(lambda release: play_contest(release, tmp_path_factory.mktemp("contest")))
