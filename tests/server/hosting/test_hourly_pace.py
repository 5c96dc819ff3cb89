"""A submitted bot's hourly cap is spread over the hour."""

from itertools import pairwise

import pytest

from sixgun.v1.log_pb2 import Header
from sixgun_server.callers import Caller
from sixgun_server.hosting.scheduling.hourly_cap import HourlyCap

pytestmark = pytest.mark.quick


class NoHistory:
    async def read(self, *_):
        return []


@pytest.mark.parametrize("per_hour", [5, 60, 600])
async def test_an_eager_bot_plays_all_hour_and_always_has_room_for_a_new_version(per_hour):
    cap, played = HourlyCap(NoHistory(), "main", per_hour), []
    await cap.load(Caller("ann", "bot", assignment="1"), [])
    for second in range(2 * 3600):
        if cap.is_on_pace("bot", second * 1000):
            header = Header(players=[{"owner": "ann", "bot": "bot", "submitted": True}])
            header.start_time.FromSeconds(second)
            cap.count(header)
            played.append(second)
        assert cap.room("bot", second * 1000) >= (per_hour > 5)
    assert 0.8 * per_hour <= len(played) / 2 <= per_hour
    assert max(later - earlier for earlier, later in pairwise(played)) <= 1.25 * 3600 / per_hour + 1
