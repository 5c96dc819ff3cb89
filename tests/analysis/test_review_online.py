import json

import pytest

from sixgun.client import Client, connect
from sixgun.client._queries.admin import AdminClient
from sixgun_server.testing import server
from tests.cli.local import sixgun


@pytest.mark.slow
def test_a_match_that_the_server_has_voided_is_no_win(tmp_path):
    with server() as running:
        place = {"server": running.address, "token": running.add_bot("mine")}
        connect("random", matches=2, ladder="gunslingers", **place)
        with Client(running.address) as client:
            void, standing = (match.match_id for match in client.matches(bot="mine"))
        with AdminClient(running.address, token=running.admin_token) as admin:
            admin.void(void, "a test")
        words = ["review", "--server", running.address, "--player", "mine"]
        alone = sixgun(tmp_path, *words, void).stdout
        both = json.loads(sixgun(tmp_path, *words, void, standing, "--json").stdout)
    assert "The match is void." in alone
    assert "win share" not in alone
    assert [len(match["win_shares"]) for match in both["matches"]] == [0, 2]
    assert both["bots"][0]["matches"] == 1
