"""The gRPC server, with its options, services and ports."""

import grpc
from google.protobuf import descriptor_pool
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from sixgun.v1.account_service_pb2_grpc import add_AccountServiceServicer_to_server
from sixgun.v1.admin_service_pb2_grpc import add_AdminServiceServicer_to_server
from sixgun.v1.ladder_service_pb2_grpc import add_LadderServiceServicer_to_server
from sixgun.v1.match_service_pb2_grpc import add_MatchServiceServicer_to_server
from sixgun.v1.submission_service_pb2_grpc import add_SubmissionServiceServicer_to_server
from sixgun.v1.tournament_service_pb2_grpc import add_TournamentServiceServicer_to_server
from sixgun.v1.worker_service_pb2_grpc import add_WorkerServiceServicer_to_server
from sixgun_server.access.authenticator import Authenticator
from sixgun_server.config import Config
from sixgun_server.interceptors import Errors
from sixgun_server.network import host_and_port, listen
from sixgun_server.rpc.accounts import AccountServicer
from sixgun_server.rpc.admin import AdminServicer
from sixgun_server.rpc.admission import Admission
from sixgun_server.rpc.ladders import LadderServicer
from sixgun_server.rpc.matches import MatchServicer
from sixgun_server.rpc.play import PlayServicer
from sixgun_server.rpc.submissions import SubmissionServicer
from sixgun_server.rpc.tournaments import TournamentServicer
from sixgun_server.rpc.workers import WorkerServicer
from sixgun_server.services.bundle import Services

_SERVICES = [
    f"sixgun.v1.{name}Service"
    for name in (
        "Account",
        "Admin",
        "Ladder",
        "Match",
        "Play",
        "Submission",
        "Tournament",
        "Worker",
    )
]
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
    """Binds its ports when it is made, so that a port in use is found before anything starts."""

    def __init__(
        self, config: Config, auth: Authenticator, credentials: grpc.ServerCredentials | None
    ) -> None:
        self._auth = auth
        self._admission = Admission(config, auth)
        options = _OPTIONS | {"grpc.max_receive_message_length": config.limits.frame_bytes}
        server = self._server = grpc.aio.server(
            interceptors=[Errors(), self._admission], options=list(options.items())
        )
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

    async def start(self, services: Services) -> None:
        server, admission = self._server, self._admission
        add_AccountServiceServicer_to_server(AccountServicer(services.accounts, admission), server)
        admin = AdminServicer(services.admin, services.housekeeping, services.roster)
        add_AdminServiceServicer_to_server(admin, server)
        add_LadderServiceServicer_to_server(LadderServicer(services.ladders, admission), server)
        add_MatchServiceServicer_to_server(MatchServicer(services.matches, admission), server)
        tournaments = TournamentServicer(services.tournaments, services.tournament_admin, admission)
        add_TournamentServiceServicer_to_server(tournaments, server)
        submissions = SubmissionServicer(services.submissions, admission)
        add_SubmissionServiceServicer_to_server(submissions, server)
        add_WorkerServiceServicer_to_server(WorkerServicer(services.workers, admission), server)
        PlayServicer(services.ladders, services.workers, self._auth, admission).add_to(server)
        await self.set_ready(False)
        await self._server.start()

    async def set_ready(self, ready: bool) -> None:
        response = health_pb2.HealthCheckResponse
        for name in ("", *_SERVICES):
            await self._health.set(name, response.SERVING if ready else response.NOT_SERVING)

    async def stop(self) -> None:
        await self._server.stop(_STOP_GRACE_S)
