"""How nodes know each other.

A node makes a key and a secret when it starts, and puts the certificate and the secret in the
database. So only the node itself can answer at its address, and only those who can read the
database can call it. The certificate that the public sees plays no part.
"""

from datetime import UTC, datetime

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

NAME = "sixgun-node"
"""In every node's certificate. Callers trust that one certificate, and so need no other name."""

SECRET_KEY, LADDER_KEY, EPOCH_KEY = "sixgun-node-secret", "sixgun-ladder", "sixgun-epoch"

# It ends with its process, and must not depend on two machines' clocks agreeing.
_ALWAYS = datetime(2000, 1, 1, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC)


def key_and_certificate() -> tuple[bytes, bytes]:
    key, pem = ec.generate_private_key(ec.SECP256R1()), serialization.Encoding.PEM
    name = x509.Name.from_rfc4514_string(f"CN={NAME}")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number(), *_ALWAYS)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(NAME)]), critical=False)
        .sign(key, hashes.SHA256())
    )
    plain = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    return key.private_bytes(pem, *plain), certificate.public_bytes(pem)


def keepalive(lease_s: float) -> dict[str, int | str]:
    """Return gRPC options for pings, which detect a frozen node whose connections stay open."""
    # A bot gives up on a silent stream after 6 s, and by then it should have its grace.
    patience_ms = round(min(lease_s / 2, 4) * 1000)
    return {
        "grpc.keepalive_time_ms": 1000,
        "grpc.keepalive_timeout_ms": patience_ms,
        "grpc.http2.ping_timeout_ms": patience_ms,
        "grpc.http2.max_pings_without_data": 0,
        "grpc.http2.max_ping_strikes": 0,
    }
