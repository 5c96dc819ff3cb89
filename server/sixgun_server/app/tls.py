"""The server's certificate, and the rule that tokens cross no network in the clear by accident."""

import ssl
from concurrent.futures import ThreadPoolExecutor

import grpc

from sixgun.v1.ladder_service_pb2 import ListLaddersRequest
from sixgun.v1.ladder_service_pb2_grpc import LadderServiceStub
from sixgun_server.config import Config
from sixgun_server.errors import CannotStart
from sixgun_server.network import is_loopback


def server_credentials(config: Config) -> grpc.ServerCredentials | None:
    """None means plain text, which is refused beyond loopback unless `insecure` is set."""
    if config.tls is None:
        if not (config.insecure or is_loopback(config.host)):
            raise CannotStart(
                f"host: listening on {config.host} without TLS would send tokens and cards in "
                "the clear; set tls.certificate and tls.key, or pass --insecure"
            )
        return None
    pem = {}
    for key, path in config.tls:
        try:
            pem[key] = path.read_bytes()
        except OSError as error:
            raise CannotStart(f"tls.{key}: cannot read {path}: {error.strerror}") from None
    try:
        # gRPC would report a bad pair only as a port that it cannot bind.
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(
            config.tls.certificate, config.tls.key, password=""
        )
    except ssl.SSLError:
        raise CannotStart(
            f"tls: {config.tls.certificate} and {config.tls.key} are not a PEM certificate "
            "and its own key, without a passphrase"
        ) from None
    credentials = grpc.ssl_server_credentials([(pem["key"], pem["certificate"])])
    if not _negotiates(credentials, pem["certificate"]):
        raise CannotStart(
            f"tls: gRPC cannot use the kind of key in {config.tls.key}: get a certificate for an "
            "RSA key, or an ECDSA key on the curve P-256 or P-384"
        )
    return credentials


def _negotiates(credentials: grpc.ServerCredentials, certificate: bytes) -> bool:
    """Try a handshake between gRPC's own server and client, on loopback.

    gRPC's TLS library takes fewer kinds of key than Python's. It refuses some as it binds, and for
    others the server hangs up before it sends the certificate. A client that gets as far as
    rejecting the certificate's name or issuer has therefore passed.
    """
    server = grpc.server(ThreadPoolExecutor(1))
    try:
        port = server.add_secure_port("127.0.0.1:0", credentials)
    except RuntimeError:
        return False
    server.start()
    trusted, options = grpc.ssl_channel_credentials(certificate), [("grpc.enable_http_proxy", 0)]
    try:
        with grpc.secure_channel(f"127.0.0.1:{port}", trusted, options) as channel:
            LadderServiceStub(channel).ListLadders(ListLaddersRequest(), timeout=10)
    except grpc.RpcError as error:
        return "Socket closed" not in str(error)
    finally:
        server.stop(None)
    return True
