import pytest

from tests import needs
from tests.server.postgres import running_postgres
from tests.soak.final import play_final


@pytest.mark.timeout(900)
def test_each_match_of_a_final_counts_once_though_workers_and_the_server_are_killed():
    needs.sandbox()
    with running_postgres() as postgres:
        counts = play_final(postgres, bots=3, kills=2)
    assert (counts["matches counted"], counts["worker kills"], counts["server kills"]) == (6, 2, 1)
