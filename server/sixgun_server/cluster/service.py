"""NodeService: this node's ladders, for the other nodes."""

import asyncio
import hmac
import secrets
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, suppress

import grpc
from google.protobuf.message import DecodeError

from sixgun.v1 import node_service_pb2 as pb
from sixgun.v1 import node_service_pb2_grpc as rpc
from sixgun_server.callers import Caller
from sixgun_server.cluster import identity
from sixgun_server.cluster.addresses import node_hosts
from sixgun_server.config import Config
from sixgun_server.errors import BadToken, Invalid, Refused
from sixgun_server.hosting.api import restarting
from sixgun_server.hosting.connections.link import LocalLink
from sixgun_server.hosting.host import LadderHost
from sixgun_server.interceptors import Context, Errors
from sixgun_server.network import host_and_port, listen
from sixgun_server.store.db.leases import Member

_GONE = (grpc.aio.InternalError, asyncio.InvalidStateError)
_LINGER_S = 5.0
_STOP_GRACE_S = 1.0


class NodeServer:
    """Serves NodeService on a port of its own, apart from the public's limits and certificate."""

    def __init__(self, config: Config, hosted: Callable[[str], LadderHost]) -> None:
        bound, advertised = node_hosts(config)
        key, certificate = identity.key_and_certificate()
        secret = secrets.token_hex(32)
        most_bytes = 4 * max(config.limits.frame_bytes, 1 << 20)
        options = identity.keepalive(config.cluster.lease_seconds) | {
            "grpc.so_reuseport": 0,
            # The node that read a frame has checked its size, which may have grown since.
            "grpc.max_receive_message_length": min(most_bytes, (1 << 31) - 1),
        }
        listen(bound, config.cluster.port, "other nodes").close()
        self._server = grpc.aio.server(interceptors=[Errors()], options=list(options.items()))
        rpc.add_NodeServiceServicer_to_server(_Ladders(secret, hosted), self._server)
        port = self._server.add_secure_port(
            host_and_port(bound, config.cluster.port),
            grpc.ssl_server_credentials([(key, certificate)]),
        )
        self.member = Member(
            id=secrets.token_hex(8),
            machine=socket.gethostname(),
            host=advertised,
            port=port,
            certificate=certificate.decode(),
            secret=secret,
            ladders=[name for name, ladder in config.ladders.items() if not ladder.past_season],
        )

    async def start(self) -> None:
        await self._server.start()

    async def stop(self) -> None:
        await self._server.stop(_STOP_GRACE_S)


class _Ladders(rpc.NodeServiceServicer):
    def __init__(self, secret: str, hosted: Callable[[str], LadderHost]) -> None:
        self._secret = secret.encode()
        self._hosted = hosted

    async def Relay(self, _: object, context: Context) -> None:  # type: ignore[override]
        host = self._host(context)
        await context.write(pb.RelayResponse())
        first = await context.read()
        if not isinstance(first, pb.RelayRequest):
            return
        caller = _caller(first.opening.caller)
        link = await host.connect(caller, first.opening.hello)

        def grant_grace() -> None:
            host.grace.grant(caller.bot)
            host.grace.excuse(caller.bot)

        reading = asyncio.create_task(_read_frames(context, link, grant_grace))
        try:
            with suppress(*_GONE):
                await _write_frames(context, link)
        finally:
            # A bot's hanging up may be waiting to be read, even if the call has been cancelled.
            try:
                await asyncio.wait([reading], timeout=_LINGER_S)
            finally:
                reading.cancel()

    async def ListLiveMatches(
        self, request: pb.ListLiveMatchesRequest, context: Context
    ) -> pb.ListLiveMatchesResponse:
        found = await self._host(context).live_matches(
            request.bot, request.limit, request.id_prefix
        )
        return pb.ListLiveMatchesResponse(matches=found)

    async def GetLiveMatch(
        self, request: pb.GetLiveMatchRequest, context: Context
    ) -> pb.GetLiveMatchResponse:
        return pb.GetLiveMatchResponse(match=await self._host(context).live_match(request.match_id))

    async def ListLiveEvents(
        self, request: pb.ListLiveEventsRequest, context: Context
    ) -> pb.ListLiveEventsResponse:
        host, caller = self._host(context), _caller(request.caller)
        found = await host.events(caller, request.match_id, request.start, request.limit)
        return pb.ListLiveEventsResponse(events=found)

    async def WatchLiveMatch(
        self, request: pb.WatchLiveMatchRequest, context: Context
    ) -> AsyncIterator[pb.WatchLiveMatchResponse]:
        async with aclosing(self._host(context).watch(request.match_id)) as updates:
            async for update in updates:
                yield pb.WatchLiveMatchResponse(update=update)

    async def RelayChallenge(
        self, request: pb.RelayChallengeRequest, context: Context
    ) -> AsyncIterator[pb.RelayChallengeResponse]:
        host, caller = self._host(context), _caller(request.caller)
        async with aclosing(host.challenge(caller, request.challenge)) as matches:
            async for match in matches:
                yield pb.RelayChallengeResponse(match=match)

    async def VoidLiveMatch(
        self, request: pb.VoidLiveMatchRequest, context: Context
    ) -> pb.VoidLiveMatchResponse:
        was_live = await self._host(context).void(request.match_id, request.reason)
        return pb.VoidLiveMatchResponse(was_live=was_live)

    def _host(self, context: Context) -> LadderHost:
        """Return this node's own host, never a remote one, so that no call goes round in a ring."""
        sent = {key: str(value) for key, value in context.invocation_metadata() or ()}
        if not hmac.compare_digest(sent.get(identity.SECRET_KEY, "").encode(), self._secret):
            raise BadToken("this service is for the cluster's own nodes")
        host = self._hosted(sent.get(identity.LADDER_KEY, ""))
        if str(host.lease.epoch) != sent.get(identity.EPOCH_KEY):
            raise restarting(host.name)
        return host


def _caller(relayed: pb.RelayedCaller) -> Caller:
    return Caller(relayed.owner, relayed.bot, assignment=relayed.assignment_id)


async def _write_frames(context: Context, link: LocalLink) -> None:
    closing = pb.RelayResponse.Closing()
    try:
        while (frame := await link.receive()) is not None:
            await context.write(pb.RelayResponse(frame=frame))
    except Refused as error:
        closing.reason, closing.detail = error.reason, str(error)
    await context.write(pb.RelayResponse(closing=closing))


async def _read_frames(context: Context, link: LocalLink, grant_grace: Callable[[], None]) -> None:
    """Pass a bot's frames to its link. If the relaying node fails, give the bot grace."""
    # Until the other node has said that it carries the stream, the bot itself can cut it short.
    carried = False
    try:
        with suppress(*_GONE):
            while isinstance(request := await context.read(), pb.RelayRequest):
                carried = True
                if request.HasField("hung_up"):
                    link.close()
                elif request.HasField("frame"):
                    await link.send(request.frame)
    except DecodeError:
        # A frame at protobuf's nesting limit parses alone, but not inside a RelayRequest.
        link.close(Invalid("a frame does not parse as a PlayRequest"))
    finally:
        if carried and not link.closed:
            grant_grace()
        link.close()
