"""The operator's guide, followed from nothing to invited authors on a TLS ladder."""

import json
import stat
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from sixgun.client import AdminClient, Unreachable
from sixgun.client._logins import logins_file, saved_logins
from sixgun_server.app.tls import server_credentials
from sixgun_server.config import Config, Tls
from sixgun_server.config.file import load_config
from sixgun_server.errors import CannotStart
from tests.server.nodes import Awaited, command, running_node


def certify(folder, password=None):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=localhost")
    day = timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, lock = serialization.Encoding.PEM, serialization.NoEncryption()
    lock = serialization.BestAvailableEncryption(password) if password else lock
    folder.mkdir(exist_ok=True)
    tls = Tls(certificate=folder / "fullchain.pem", key=folder / "privkey.pem")
    tls.certificate.write_bytes(certificate.public_bytes(pem))
    tls.key.write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, lock))
    return tls


@pytest.mark.slow
async def test_from_nothing_to_an_invited_author_playing_over_tls(tmp_path):
    file = tmp_path / "club" / "sixgun.toml"
    await command("sixgun-server", "init", file)
    assert "already exists" in await command("sixgun-server", "init", file, fails=True)
    ca = certify(file.parent).certificate
    text = file.read_text()
    for line in ("[tls]", "certificate =", "key ="):
        text = text.replace(f"#{line}", line)
    file.write_text(text)
    assert "with TLS" in await command("sixgun-server", "check", "--config", file)
    invite = ("sixgun-server", "admin", "invite", "--config", file)
    assert "no server is running" in await command(*invite, fails=True)

    async with running_node(load_config(file, port=0, http_port=0)) as here:
        server = f"localhost:{here.node.port}"
        code = await command(*invite)
        await command("sixgun", "register", "ann", "--server", server, "--ca", ca, stdin=code)
        assert stat.S_IMODE(logins_file().stat().st_mode) == 0o600
        await command("sixgun", "connect", "random", "--ladder", "quickdraw", "--matches", 1)
        assert len(await here.admin.matches(bot="ann")) == 1

        again = ("sixgun", "login", "--token", saved_logins()[0].token)
        assert "SIXGUN_TOKEN" not in await command(*again)
        assert "SIXGUN_TOKEN holds another" in await command(*again, SIXGUN_TOKEN="stale")

        remote = ("sixgun-server", "admin", "owners", "--json", "--server", server, "--ca", ca)
        listed = await command(*remote, SIXGUN_ADMIN_TOKEN=here.node.auth.admin_token())
        assert json.loads(listed)["owners"][0]["bots"] == ["ann"]
        for address in (f"plain://{server}", f"tls://127.0.0.1:{here.node.port}"):
            with AdminClient(address, token="") as untrusting, pytest.raises(Unreachable):
                await Awaited(untrusting).ladders()


@pytest.mark.slow
async def test_an_author_keeps_its_tokens_in_one_login(here, server_config):
    def admin(*args, **options):
        return command("sixgun-server", "admin", *args, "--data", server_config.data, **options)

    token = await admin("add-owner", "Ann")
    await command("sixgun", "login", "--server", here.address, stdin=token)
    added = json.loads(await command("sixgun", "add-bot", "Annie", "--json"))["token"]
    await command("sixgun", "rotate-token", "annie")
    await command("sixgun", "rotate-token")
    [login] = saved_logins()
    assert login.token != token.strip() and login.bots["Annie"] != added
    assert (await here.client(login.bots["Annie"]).whoami()).bot == "Annie"
    assert "Annie: has never connected, token saved" in await command("sixgun", "whoami")

    other = await here.admin.create_owner("bob")
    assert "would be lost" in await command("sixgun", "login", "--token", other, fails=True)
    assert saved_logins() == [login]
    await admin("ban", "--owner", "ann", "--reason", "[red]spam")
    assert "banned: [red]spam" in await command("sixgun", "whoami", fails=True)
    assert (await admin("sanctions")).split()[-4:] == ["ban", "owner", "Ann", "[red]spam"]
    await command("sixgun", "logout")
    assert saved_logins() == []


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1", "ladder.example"])
def test_plain_text_beyond_loopback_takes_a_flag(host):
    with pytest.raises(CannotStart, match="--insecure"):
        server_credentials(Config(host=host))
    assert server_credentials(Config(host=host, insecure=True)) is None


@pytest.mark.parametrize("host", ["127.0.0.1", "::1", "localhost"])
def test_loopback_needs_no_certificate(host):
    assert server_credentials(Config(host=host)) is None


def test_a_bad_certificate_is_explained(tmp_path):
    good, other = certify(tmp_path / "good"), certify(tmp_path / "other")
    for tls, complaint in [
        (Tls(certificate=good.certificate, key=tmp_path / "none"), "tls.key: cannot read"),
        (Tls(certificate=good.certificate, key=other.key), "its own key"),
        (Tls(certificate=good.key, key=good.certificate), "not a PEM certificate"),
        (certify(tmp_path / "locked", b"secret"), "without a passphrase"),
    ]:
        with pytest.raises(CannotStart, match=complaint):
            server_credentials(Config(tls=tls))
