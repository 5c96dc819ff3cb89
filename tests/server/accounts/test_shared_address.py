"""Many callers behind one address, as behind a proxy."""

import asyncio
from http.client import HTTPConnection
from ipaddress import ip_network

import grpc
import pytest

from sixgun.v1.match_service_pb2 import WatchMatchRequest
from sixgun.v1.match_service_pb2_grpc import MatchServiceStub
from sixgun_server.access.addresses import client_address
from sixgun_server.config.file import load_config
from sixgun_server.errors import CannotStart
from tests.server.nodes import refused, running_node

ONE_CALL = {"calls_at_once": 1}


@pytest.fixture
def database_url():
    return None


def trusting(config, *proxies):
    return config.model_copy(update={"trusted_proxies": list(map(ip_network, proxies))})


async def test_anonymous_spectators_keep_nobody_from_registering_or_connecting(here):
    match_id, _ = await here.start_match(await here.author("ann"), await here.author("bob"))
    watch = MatchServiceStub(here.channel).WatchMatch
    crowd = [watch(WatchMatchRequest(match_id=match_id)) for _ in range(64)]
    await asyncio.gather(*(call.read() for call in crowd))
    with pytest.raises(grpc.aio.AioRpcError, match="calls_at_once"):
        await watch(WatchMatchRequest(match_id=match_id)).read()

    stranger, code = here.client(), (await here.admin.invite(1, None, "")).code
    assert (await stranger.ladder("main")).game == "gunslingers"
    await here.connect((await stranger.register(code, "cal", "cal")).bot_token)


async def test_nor_do_anonymous_queries(server_config, monkeypatch):
    async with running_node(server_config, ONE_CALL) as here:
        began, go_on = asyncio.Event(), asyncio.Event()

        async def slow_query():
            began.set()
            await go_on.wait()
            return []

        monkeypatch.setattr(here.node.services.ladders, "all", slow_query)
        stranger, code = here.client(), (await here.admin.invite(1, None, "")).code
        hog = asyncio.create_task(stranger.ladders())
        await began.wait()
        async with refused("LIMIT", "calls_at_once"):
            await stranger.register("sg_invite_unknown", "eve", "eve")
        token = (await stranger.register(code, "cal", "cal")).bot_token
        assert (await here.client(token).ladder("main")).game == "gunslingers"
        await here.connect(token)
        go_on.set()
        await hog


@pytest.mark.parametrize("proxy", ["127.0.0.0/8", "192.0.2.0/24"], ids=["trusted", "another"])
async def test_only_a_trusted_proxy_tells_its_callers_apart(server_config, proxy):
    limits = ONE_CALL | {"failed_logins_per_minute": 1}
    async with running_node(trusting(server_config, proxy), limits) as here:
        match_id, _ = await here.start_match(await here.author("ann"), await here.author("bob"))
        watch = MatchServiceStub(here.channel).WatchMatch
        calls, over_grpc, over_http = [], [], []
        for address in ("198.51.100.1", "198.51.100.2"):
            forwarded = [("x-forwarded-for", address)]
            calls.append(watch(WatchMatchRequest(match_id=match_id), metadata=forwarded))
            try:
                over_grpc.append(bool(await calls[-1].read()))
            except grpc.aio.AioRpcError:
                over_grpc.append(False)
            over_http.append(await notes_status(here, "wrong", address))
        trusted = proxy.startswith("127")
        assert over_grpc == [True, trusted]
        assert over_http == [401, 401 if trusted else 429]


async def notes_status(here, token, address="198.51.100.1"):
    def ask():
        http = HTTPConnection("127.0.0.1", here.node.http_port, timeout=60)
        headers = {"Authorization": f"Bearer {token}", "X-Forwarded-For": address}
        try:
            http.request("GET", "/api/matches/none/notes", headers=headers)
            return http.getresponse().status
        finally:
            http.close()

    return await asyncio.to_thread(ask)


async def test_the_site_answers_an_author_while_it_refuses_the_crowd(here, monkeypatch):
    monkeypatch.setattr("sixgun_server.web.limiter.MOST_QUEUED", 0)
    assert await notes_status(here, "wrong") == 503
    assert await notes_status(here, (await here.author("ann")).owner_token) == 404


@pytest.mark.parametrize(
    ("peer", "forwarded", "client"),
    [
        ("ipv4:10.0.0.1:80", ["198.51.100.7"], "198.51.100.7"),
        ("ipv6:%5B::ffff:10.0.0.1%5D:80", ["2001:db8::7"], "2001:db8::/64"),
        ("ipv4:10.0.0.1:80", ["192.0.2.9, 198.51.100.7 , 10.0.0.2"], "198.51.100.7"),
        ("ipv4:10.0.0.1:80", ["192.0.2.9", "198.51.100.7"], "198.51.100.7"),
        ("ipv4:10.0.0.1:80", ["192.0.2.9, unknown"], "10.0.0.1"),
        ("ipv4:10.0.0.1:80", [], "10.0.0.1"),
        ("ipv4:192.0.2.1:80", ["198.51.100.7"], "192.0.2.1"),
    ],
)
def test_the_client_is_the_last_address_that_is_no_proxy(peer, forwarded, client):
    metadata = [("x-forwarded-for", each) for each in forwarded]
    assert client_address(peer, metadata, [ip_network("10.0.0.0/8")]) == client


def test_proxies_are_addresses_or_networks(monkeypatch):
    monkeypatch.setenv("SIXGUN_TRUSTED_PROXIES", "10.1.2.3/8, 127.0.0.1,[::1]")
    proxies = load_config(None, defaults={}).trusted_proxies
    assert list(map(str, proxies)) == ["10.0.0.0/8", "127.0.0.1/32", "::1/128"]
    monkeypatch.setenv("SIXGUN_TRUSTED_PROXIES", "nginx")
    with pytest.raises(CannotStart, match=r"trusted_proxies\.0: should be an IP address"):
        load_config(None, defaults={})
