import os

import pytest

from tests.server.postgres import programs
from tests.soak.outages.launch import Plan, lacking, launch


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_a_cluster_behind_nginx_loses_nothing_and_costs_no_forfeit():
    programs()
    if need := lacking():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"this test needs {need}")
    # Long enough for a bot to give up on a silent stream, and for a lease to lapse.
    result = launch(Plan(seed=1, faults=10, seconds=(9, 9), together=(3, 3)), limit_s=580)
    counts = result["counts"]
    kinds = [kind for kind in counts if kind.startswith(("node", "nginx", "bots", "database"))]
    assert len(kinds) == counts["faults"] == 10
    assert counts["turns checked"] > 100
    assert counts["matches"] > counts["void matches"]
    assert len(result["reconnected_s"]) >= 8
