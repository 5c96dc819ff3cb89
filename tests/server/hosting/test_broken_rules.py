"""An exception in a game's rules voids that match alone."""

import asyncio

import pytest

from sixgun.games.gunslingers._state import GunslingersState
from sixgun_server.hosting.play import live_match


@pytest.fixture
def database_url():
    return None


def fail(*_):
    raise ZeroDivisionError


async def test_rules_that_raise_on_reading_a_move_void_the_match(here, monkeypatch):
    host, authors = here.host(), [await here.author(name) for name in ("ann", "bob", "cal", "dee")]
    _, others = await here.start_match(*authors[2:])
    match_id, streams = await here.start_match(*authors[:2])
    with monkeypatch.context() as broken:
        broken.setattr(live_match, "unwrap", fail)
        ends = await asyncio.gather(*(stream.play_to_the_end() for stream in streams))
    assert all(end.ending.result.voided for end in ends)
    await here.log(match_id)
    ends = await asyncio.gather(*(stream.play_to_the_end() for stream in others))
    assert here.host() is host and not any(end.ending.result.voided for end in ends)


async def test_rules_that_raise_for_a_returning_bot_void_the_match(here, monkeypatch):
    host, authors = here.host(), [await here.author(name) for name in ("ann", "bob")]
    match_id, _ = await here.start_match(*authors)
    monkeypatch.setattr(GunslingersState, "default", fail)
    terms = {"match_limit": 0, "live_match_ids": [match_id]}
    streams = [await here.connect(author.bot_token, **terms) for author in authors]
    assert (await streams[0].next("end")).ending.result.voided
    assert here.host() is host
