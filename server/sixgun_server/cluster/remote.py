"""A ladder that another node hosts."""

import asyncio
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from typing import Any

import grpc
import structlog
from prometheus_client import Gauge

from sixgun.v1 import errors_pb2
from sixgun.v1 import node_service_pb2 as pb
from sixgun.v1.game_pb2 import GameEvent
from sixgun.v1.match_pb2 import Challenge, LiveUpdate, MatchSummary
from sixgun.v1.node_service_pb2_grpc import NodeServiceStub
from sixgun.v1.play_service_pb2 import Hello
from sixgun_server.callers import Caller
from sixgun_server.cluster import identity
from sixgun_server.cluster.relay import RelayedLink
from sixgun_server.errors import Unavailable, refused
from sixgun_server.hosting.api import restarting
from sixgun_server.interceptors import REASON_KEY
from sixgun_server.network import host_and_port
from sixgun_server.store.db.leases import Member

log = structlog.get_logger()

_OPTIONS: dict[str, int | str] = {
    "grpc.ssl_target_name_override": identity.NAME,
    "grpc.enable_http_proxy": 0,
    "grpc.max_receive_message_length": -1,
    "grpc.initial_reconnect_backoff_ms": 250,
    "grpc.max_reconnect_backoff_ms": 1000,
}


class RemoteLadder:
    """A `LadderApi` for one epoch of the ladder. Closing it ends all that is under way."""

    def __init__(
        self, ladder: str, epoch: int, owner: Member, lease_s: float, relayed: Gauge
    ) -> None:
        self.epoch = epoch
        self._ladder = ladder
        self._address = host_and_port(owner.host, owner.port)
        self._lease_s = lease_s
        self._relayed = relayed
        self._channel = grpc.aio.secure_channel(
            self._address,
            grpc.ssl_channel_credentials(owner.certificate.encode()),
            list((_OPTIONS | identity.keepalive(lease_s)).items()),
        )
        self._stub: Any = NodeServiceStub(self._channel)
        self._metadata = (
            (identity.SECRET_KEY, owner.secret),
            (identity.LADDER_KEY, ladder),
            (identity.EPOCH_KEY, str(epoch)),
        )
        self._closed = self._warned = False

    async def close(self) -> None:
        self._closed = True
        await self._channel.close()

    async def connect(self, caller: Caller, hello: Hello) -> RelayedLink:
        if caller.is_house:
            # Every node runs its own under the same names, and they would replace each other.
            raise Unavailable(f"ladder {self._ladder} is hosted by another node")
        opening = pb.RelayRequest.Opening(caller=_relayed(caller), hello=hello)
        with self._translating_errors():
            call = self._stub.Relay(metadata=self._metadata)
            try:
                async with asyncio.timeout(self._lease_s):
                    # The owner speaks first, since a write that races a refusal can hide it.
                    await call.read()
                    await call.write(pb.RelayRequest(opening=opening))
                    welcome = await call.read()
            except BaseException:
                call.cancel()
                raise
        if not isinstance(welcome, pb.RelayResponse):
            raise restarting(self._ladder)
        return RelayedLink(call, welcome, self._relayed)

    async def live_matches(self, bot: str, limit: int, id_prefix: str = "") -> list[MatchSummary]:
        request = pb.ListLiveMatchesRequest(bot=bot, limit=limit, id_prefix=id_prefix)
        return list((await self._ask(self._stub.ListLiveMatches, request)).matches)

    async def live_match(self, match_id: str) -> MatchSummary | None:
        answer = await self._ask(self._stub.GetLiveMatch, pb.GetLiveMatchRequest(match_id=match_id))
        return answer.match if answer.HasField("match") else None

    async def events(
        self, caller: Caller, match_id: str, start: int, limit: int
    ) -> list[GameEvent]:
        request = pb.ListLiveEventsRequest(
            caller=_relayed(caller), match_id=match_id, start=start, limit=limit
        )
        return list((await self._ask(self._stub.ListLiveEvents, request)).events)

    def watch(self, match_id: str) -> AsyncGenerator[LiveUpdate, None]:
        request = pb.WatchLiveMatchRequest(match_id=match_id)
        return self._follow(self._stub.WatchLiveMatch, request, "update")

    def challenge(self, caller: Caller, challenge: Challenge) -> AsyncGenerator[MatchSummary, None]:
        request = pb.RelayChallengeRequest(caller=_relayed(caller), challenge=challenge)
        return self._follow(self._stub.RelayChallenge, request, "match")

    async def void(self, match_id: str, reason: str) -> bool:
        request = pb.VoidLiveMatchRequest(match_id=match_id, reason=reason)
        return bool((await self._ask(self._stub.VoidLiveMatch, request)).was_live)

    async def _ask(self, method: Any, request: Any) -> Any:
        with self._translating_errors():
            return await method(request, metadata=self._metadata, timeout=self._lease_s)

    async def _follow(self, method: Any, request: Any, field: str) -> AsyncGenerator[Any, None]:
        with self._translating_errors():
            call = method(request, metadata=self._metadata)
            try:
                while (response := await call.read()) is not grpc.aio.EOF:
                    yield getattr(response, field)
            finally:
                call.cancel()

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        if self._closed:
            raise restarting(self._ladder)
        try:
            yield
        except grpc.aio.AioRpcError as error:
            name = dict(iter(error.trailing_metadata() or ())).get(REASON_KEY)
            reason = dict(errors_pb2.ErrorReason.items()).get(str(name))
            # A refused secret is no fault of the caller's token.
            if reason and reason != errors_pb2.ERROR_REASON_BAD_TOKEN:
                raise refused(reason, error.details() or "") from None
            self._warn_once(error.details())
            raise restarting(self._ladder) from None
        except (TimeoutError, asyncio.InvalidStateError):
            self._warn_once("no answer")
            raise restarting(self._ladder) from None
        except asyncio.CancelledError:
            # gRPC raises this for a closed channel too, in a task that nobody has cancelled.
            task = asyncio.current_task()
            if not self._closed or (task is not None and task.cancelling()):
                raise
            raise restarting(self._ladder) from None

    def _warn_once(self, cause: str | None) -> None:
        if not self._warned:
            self._warned = True
            log.warning(
                "cannot reach a ladder's node", ladder=self._ladder, node=self._address, cause=cause
            )


def _relayed(caller: Caller) -> pb.RelayedCaller:
    return pb.RelayedCaller(owner=caller.owner, bot=caller.bot, assignment_id=caller.assignment)
