import os

import pytest

pytest_plugins = ["tests.databases"]


@pytest.fixture(scope="session", autouse=True)
def no_settings_of_the_user():
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("SIXGUN_")]:
            patch.delenv(name)
        yield


@pytest.fixture(autouse=True)
def own_logins(tmp_path, monkeypatch):
    monkeypatch.setenv("SIXGUN_LOGINS", str(tmp_path / "logins.json"))
