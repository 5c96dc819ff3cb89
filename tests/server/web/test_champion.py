"""A visitor plays the house's `champion`, and gets its chart only once the match is over."""

import pytest

from sixgun_server import testing
from tests.server.web.callers import UNPACED, Visitor, get, result_of


@pytest.mark.slow
def test_a_visitor_plays_champion_and_then_sees_the_chances():
    ladders = {"main": {"game": "gunslingers", "house_bots": ["champion"]}}
    with testing.server(ladders=ladders, site={"take_a_seat": True}, limits=UNPACED) as server:
        visitor = Visitor(server, "main")
        api, told = f"/api/matches/{visitor.match_id}", visitor.skip_to("turn")
        assert get(server, api).json["match"]["players"][1 - visitor.seat]["bot"] == "champion"
        assert get(server, f"{api}/replay").status == 409
        while "over" not in told:
            visitor.move(told["turn"])
            told = visitor.skip_to("turn", "over")
        visitor.close()
        seats = result_of(server, visitor.match_id)["seats"]
        assert not any(seat["timeouts"] for seat in seats)
        replay = get(server, f"{api}/replay").json
        assert replay["chances"]["moves"] == list(range(replay["frames"]))
        assert [each[-1] > 0 for each in replay["chances"]["seats"]] == [
            s["rank"] == 1 for s in seats
        ]
