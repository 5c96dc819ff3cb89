import pytest

from tests import needs
from tests.server.postgres import running_postgres
from tests.soak.final import play_final
from tests.soak.our_faults import Faults

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]


def test_a_final_ends_as_an_undisturbed_one_through_each_kind_of_our_faults():
    needs.sandbox()
    counts = play_final(faults=len(Faults.KINDS), bots=3, seed=1)
    assert counts.pop("matches counted") == 54 and counts.pop("void matches")
    assert list(counts.values()) == [1] * len(Faults.KINDS)


def test_each_match_of_a_final_counts_once_on_postgres_through_kills(monkeypatch):
    needs.sandbox()
    monkeypatch.setattr(Faults, "KINDS", (Faults.worker_killed, Faults.server_killed))
    with running_postgres() as postgres, postgres.database() as url:
        counts = play_final(faults=3, bots=3, seed=2, url=url)
    assert (counts["matches counted"], counts["worker killed"] + counts["server killed"]) == (24, 3)
