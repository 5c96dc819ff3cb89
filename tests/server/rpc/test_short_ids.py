"""The start of a match's id will do wherever the id does."""

import asyncio
import urllib.request

from sixgun_server.hosting.scheduling import offers
from tests.server.nodes import refused


async def test_a_unique_start_of_an_id_finds_a_live_or_finished_match(here, monkeypatch):
    over, live, ids = "abc1" + "0" * 12, "abc2" + "f" * 12, []
    token_hex = offers.secrets.token_hex
    monkeypatch.setattr(offers.secrets, "token_hex", lambda n: ids.pop() if ids else token_hex(n))
    ann, bob = await here.author("ann"), await here.author("bob")
    ids.append(over)
    await here.play_match(ann, bob)
    own = here.client(ann.owner_token)
    assert (await own.match("a")).match_id == over
    ids.append(live)
    await here.start_match(ann, bob)

    async with refused("INVALID", f"several match ids start with abc, such as {over} and {live}"):
        await own.match("abc")
    async with refused("NOT_FOUND"):
        await own.match("abc3")
    assert (await own.log("abc1")).header.match_id == over
    assert await own.notes("abc1") == await own.notes(over) != []
    assert (await own.watch("abc1"))[0].match.match_id == over
    for match_id in (over, live):
        assert await own.events(match_id[:4]) == await own.events(match_id) != []

    def fetch(path):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://127.0.0.1:{here.node.http_port}{path}") as response:
            return str(response.headers).encode() + response.read()

    for path in ("/matches/abc1", "/api/matches/abc1", "/matches/abc1/log"):
        assert over.encode() in await asyncio.to_thread(fetch, path)
    assert await here.admin.void("abc2", "a test")
    assert (await own.match(live)).result.voided
