"""The gRPC server, with its options, services and ports."""

from typing import TYPE_CHECKING

import grpc
from google.protobuf import descriptor_pool
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from sixgun_server.app.tls import server_credentials
from sixgun_server.interceptors import Errors
from sixgun_server.network import host_and_port, listen
from sixgun_server.rpc import accounts, admin, ladders, matches, play, tournaments
from sixgun_server.rpc.throttle import Throttle

if TYPE_CHECKING:
    from sixgun_server.app.node import Node

_SERVICES = {
    "sixgun.v1.AccountService": accounts,
    "sixgun.v1.AdminService": admin,
    "sixgun.v1.LadderService": ladders,
    "sixgun.v1.MatchService": matches,
    "sixgun.v1.PlayService": play,
    "sixgun.v1.TournamentService": tournaments,
}
_OPTIONS = {
    # Otherwise a second server would share the port without a word.
    "grpc.so_reuseport": 0,
    # Bots send too little to need a wider window, and each probe for one is two more packets.
    "grpc.http2.bdp_probe": 0,
    "grpc.keepalive_time_ms": 30_000,
    "grpc.keepalive_timeout_ms": 20_000,
    "grpc.http2.ping_timeout_ms": 20_000,
    "grpc.keepalive_permit_without_calls": 1,
    "grpc.http2.max_pings_without_data": 0,
    # Clients may ping this often. The SDK does every 20 s.
    "grpc.http2.min_ping_interval_without_data_ms": 5_000,
}
_STOP_GRACE_S = 1.0


class RpcServer:
    def __init__(self, node: "Node") -> None:
        config = node.config
        credentials = server_credentials(config)
        options = _OPTIONS | {"grpc.max_receive_message_length": config.limits.frame_bytes}
        server = self._server = grpc.aio.server(
            interceptors=[Errors(), Throttle(node.auth, config.limits)],
            options=list(options.items()),
        )
        for service in _SERVICES.values():
            service.register(node, server)
        self._health = health.aio.HealthServicer()
        health_pb2_grpc.add_HealthServicer_to_server(self._health, server)
        names = [*_SERVICES, health.SERVICE_NAME, reflection.SERVICE_NAME]
        reflection.enable_server_reflection(names, server, descriptor_pool.Default())
        # gRPC does not say why it cannot bind, so a plain socket finds out first.
        listen(config.host, config.port, "gRPC").close()
        address = host_and_port(config.host, config.port)
        self.port = (
            server.add_insecure_port(address)
            if credentials is None
            else server.add_secure_port(address, credentials)
        )
        self.local_port = server.add_insecure_port("127.0.0.1:0")
        """Plain and on loopback, for house bots and the operator's own commands."""

    async def start(self) -> None:
        await self.set_ready(False)
        await self._server.start()

    async def set_ready(self, ready: bool) -> None:
        response = health_pb2.HealthCheckResponse
        for name in ("", *_SERVICES):
            await self._health.set(name, response.SERVING if ready else response.NOT_SERVING)

    async def stop(self) -> None:
        await self._server.stop(_STOP_GRACE_S)
