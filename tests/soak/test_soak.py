import pytest

from tests.soak.soak import soak


@pytest.mark.slow
async def test_nothing_that_a_bot_was_told_is_lost_whatever_is_killed():
    counts = await soak(seed=1, kills=2, turns=300)
    assert counts["server kills"] == 2
    assert counts["SDK process kills"]
    for fault in ("cut connections", "bot kills", "duplicate answers", "illegal answers"):
        assert counts[fault]
    assert counts["turns checked"] > 200
    assert counts["of these, told to SDK bots"]
