import socket
import stat

import pytest

from sixgun.client import Client, Unreachable
from sixgun.client._address import parse_address
from sixgun.client._endpoint import bearer, find_endpoint, saved_bot_token
from sixgun.client._errors import no_answer
from sixgun.client._logins import Login, forget_login, logins_file, save_login, saved_logins
from sixgun.errors import BadSetup

PEM = "-----BEGIN CERTIFICATE-----\nabc\n-----END CERTIFICATE-----\n"


@pytest.mark.parametrize(
    ("text", "target", "tls"),
    [
        ("localhost", "localhost:7600", False),
        (" 127.0.0.1:9 ", "127.0.0.1:9", False),
        ("[::1]:80", "[::1]:80", False),
        ("Arena.Example.org", "arena.example.org:7600", True),
        ("localhost.example.org:1", "localhost.example.org:1", True),
        ("192.0.2.1", "192.0.2.1:7600", True),
        ("tls://localhost:1/", "localhost:1", True),
        ("plain://node_1:2", "node_1:2", False),
    ],
)
def test_addresses(text, target, tls):
    address = parse_address(text)
    assert (address.target, address.uses_tls) == (target, tls)
    assert parse_address(str(address)) == address


@pytest.mark.parametrize("text", ["", "a:b", "a:0", "a:70000", "http://a:1", "::1", "a b", "a/b"])
def test_bad_addresses(text):
    with pytest.raises(BadSetup, match="HOST:PORT"):
        parse_address(text)


def test_an_argument_beats_the_environment_which_beats_the_login(monkeypatch):
    assert str(find_endpoint()) == "127.0.0.1:7600"
    save_login(Login("tls://localhost:1", token="saved", ca=PEM))
    assert str(find_endpoint()) == "tls://localhost:1"
    assert find_endpoint("localhost:1").addresses[0].uses_tls
    assert find_endpoint("localhost:1").ca == PEM
    with Client() as client:
        assert client._metadata == bearer("saved")
    monkeypatch.setenv("SIXGUN_SERVER", "localhost:2")
    with Client() as client:
        assert (client.server, client._metadata) == ("localhost:2", ())
    monkeypatch.setenv("SIXGUN_TOKEN", "given\r\n")
    with Client("localhost:1") as client, Client(token="") as stranger:
        assert (client._metadata, stranger._metadata) == ((("authorization", "Bearer given"),), ())


def test_a_ca_file_is_checked_and_means_tls(tmp_path, monkeypatch):
    path = tmp_path / "ca.pem"
    with pytest.raises(BadSetup, match="cannot read the CA file"):
        find_endpoint(ca=path)
    path.write_bytes(b"\xff\x00 not PEM")
    with pytest.raises(BadSetup, match="no PEM certificate"):
        find_endpoint(ca=path)
    path.write_text(PEM, encoding="utf-8-sig", newline="\r\n")
    endpoint = find_endpoint(ca=path)
    assert (endpoint.ca, endpoint.addresses[0].uses_tls) == (PEM, True)
    monkeypatch.setenv("SIXGUN_CA", str(path))
    assert find_endpoint() == endpoint


def test_logins_are_private_and_the_last_is_the_default():
    one, two = Login("one.example:7600", "ann", "a", {"x": "1"}), Login("two.example:7600")
    for login in (one, two, one):
        save_login(login)
    assert saved_logins() == [one, two]
    assert stat.S_IMODE(logins_file().stat().st_mode) == 0o600
    forget_login("one.example")
    assert saved_logins() == [two]
    assert list(logins_file().parent.iterdir()) == [logins_file()]


@pytest.mark.parametrize("text", ["", "[]", '{"logins": [1]}', '{"logins": [{"server": 1}]}'])
def test_a_damaged_file_of_logins_is_named_and_not_overwritten(text):
    logins_file().write_text(text)
    with pytest.raises(BadSetup, match="not a file of saved logins"):
        save_login(Login("localhost"))
    assert logins_file().read_text() == text


def test_choosing_among_saved_bots():
    with pytest.raises(BadSetup, match="set SIXGUN_TOKEN"):
        saved_bot_token(find_endpoint())
    save_login(Login("localhost", bots={"x": "1"}))
    assert saved_bot_token(find_endpoint()) == "1"
    save_login(Login("localhost", bots={"x": "1", "y": "2"}))
    assert saved_bot_token(find_endpoint(), "y") == "2"
    for name in (None, "z"):
        with pytest.raises(BadSetup, match="--as from x, y"):
            saved_bot_token(find_endpoint(), name)


@pytest.mark.parametrize("token", ["two\nlines", "\u201cquoted\u201d", "x" * 20_000])
def test_a_mangled_token_is_refused_before_it_is_sent(token):
    with pytest.raises(BadSetup, match="copy it again"):
        bearer(token)


def test_a_closed_port_and_a_silent_one_are_unreachable():
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{own.getsockname()[1]}"
        with Client(address) as client, pytest.raises(Unreachable, match="nothing is listening"):
            client.match("x")
        own.listen()
        with Client(address, timeout=0.1) as client, pytest.raises(Unreachable, match="in time"):
            client.match("x")


def test_several_addresses_share_the_login_of_any_of_them():
    save_login(Login("tls://localhost:2", token="saved", ca=PEM))
    endpoint = find_endpoint("localhost:1, localhost:2,localhost:1,")
    assert (str(endpoint), endpoint.ca) == ("localhost:1,tls://localhost:2", PEM)
    assert endpoint.login.token == "saved"
    for text in (",", "localhost,a:b"):
        with pytest.raises(BadSetup, match="HOST:PORT"):
            find_endpoint(text)


@pytest.fixture
def dead_proxy(monkeypatch):
    for name in ("grpc_proxy", "http_proxy", "no_grpc_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        proxy = f"127.0.0.1:{own.getsockname()[1]}"
        monkeypatch.setenv("https_proxy", f"http://ann:secret@{proxy}/")
        yield proxy


def test_a_dead_proxy_is_named_without_its_password(dead_proxy):
    with Client("arena.invalid") as client, pytest.raises(Unreachable) as caught:
        client.ladders()
    assert str(caught.value) == (
        f"cannot reach the server at arena.invalid:7600 through the proxy {dead_proxy} "
        "(set by https_proxy): the proxy is not listening"
    )


def test_a_proxy_that_is_not_used_is_not_blamed(dead_proxy, monkeypatch):
    with (
        Client(dead_proxy) as client,
        pytest.raises(Unreachable, match=r"\d: nothing is listening"),
    ):
        client.ladders()
    monkeypatch.setenv("no_proxy", "other.invalid, .invalid")
    assert "proxy" not in str(no_answer(parse_address("arena.invalid")))
