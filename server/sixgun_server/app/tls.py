"""The server's certificate, and the rule that tokens cross no network in the clear by accident."""

import ssl

import grpc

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
    return grpc.ssl_server_credentials([(pem["key"], pem["certificate"])])
