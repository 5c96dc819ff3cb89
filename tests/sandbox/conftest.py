import pytest

from tests import needs
from tests.sandbox.bots import Bots


@pytest.fixture
def bots(tmp_path):
    needs.sandbox()
    made = Bots(tmp_path)
    yield made
    made.close()
