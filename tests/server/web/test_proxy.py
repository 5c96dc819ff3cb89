"""The site and gRPC behind nginx with TLS, configured as docs/deploy.md says."""

import os
import re
import shutil
import socket
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from sixgun_server import testing
from tests.browser import PATIENCE_MS, browser  # noqa: F401
from tests.cli.local import sixgun
from tests.needs import missing
from tests.server.web.callers import eventually
from tests.server.web.relay import free_port
from tests.server.web.seated import deal, move, resign

# ruff: noqa: F811

MANUAL = Path(__file__).parents[3] / "docs" / "deploy.md"
CERTIFY = (
    "openssl req -x509 -newkey rsa:2048 -nodes -keyout privkey.pem -out fullchain.pem "
    "-subj /CN=localhost -addext subjectAltName=IP:127.0.0.1"
)


def nginx_config(folder, address, server):
    block = re.search(r"```nginx\n(.*?)```", MANUAL.read_text(), re.DOTALL).group(1)
    for documented, here in {
        "listen 443": f"listen {address}",
        "/etc/sixgun": str(folder),
        "127.0.0.1:7600": server.address,
        "http://127.0.0.1:7680": server.http_url,
    }.items():
        assert documented in block
        block = block.replace(documented, here)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    scratch = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    main = f"daemon off; master_process off; pid {folder}/pid; events {{}}"
    return f"{main} http {{ access_log off; {scratch} {block} }}"


@pytest.fixture(scope="module")
def proxied(tmp_path_factory):
    search = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])
    nginx = shutil.which("nginx", path=search) or missing("nginx-light")
    if not shutil.which("openssl"):
        missing("openssl")
    folder, port = tmp_path_factory.mktemp("nginx"), free_port()
    address = f"127.0.0.1:{port}"
    subprocess.run(CERTIFY.split(), cwd=folder, check=True, capture_output=True)
    ladders = {"main": {"game": "gunslingers", "house_bots": ["random"]}}
    # An address on loopback is plain unless it says otherwise. Any other needs no prefix.
    site = {"take_a_seat": True, "address": f"tls://{address}"}

    def is_listening():
        assert process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with testing.server(ladders=ladders, site=site, trusted_proxies=["127.0.0.1"]) as server:
        (folder / "nginx.conf").write_text(nginx_config(folder, address, server))
        with subprocess.Popen([nginx, "-e", "stderr", "-c", folder / "nginx.conf"]) as process:
            try:
                eventually(is_listening)
                ca = folder / "fullchain.pem"
                yield SimpleNamespace(server=server, url=f"https://{address}", ca=ca)
            finally:
                process.terminate()


@pytest.fixture
def context(browser):
    """A browser that takes the test's own certificate."""
    with browser.new_context(ignore_https_errors=True) as opened:
        opened.set_default_timeout(PATIENCE_MS)
        yield opened


@pytest.mark.slow
def test_a_visitor_and_a_spectator_use_secure_sockets(proxied, context):
    visitor, spectator, sockets = context.new_page(), context.new_page(), []
    for page in (visitor, spectator):
        page.on("websocket", lambda opened: sockets.append(opened.url))
    match_id = deal(visitor, proxied.url, "main")
    spectator.goto(f"{proxied.url}/matches/{match_id}")
    expect(spectator.locator(".seat")).to_have_count(2)
    move(visitor)
    expect(spectator.locator(".story")).to_contain_text("visitor-")
    resign(visitor)
    expect(spectator.get_by_text("Log verified")).to_be_visible()
    assert {url.rpartition("/")[0] for url in sockets} == {
        f"{proxied.url.replace('https', 'wss')}/sockets/{kind}" for kind in ("play", "watch")
    }
    assert spectator.goto(f"{proxied.url}/metrics").status == 404


def test_the_command_on_the_connect_page_plays_through_the_proxy(proxied, context, tmp_path):
    page = context.new_page()
    page.goto(f"{proxied.url}/connect")
    expect(page.locator(".steps")).to_contain_text("--ca FILE")
    command = page.locator("code", has_text="sixgun connect").inner_text().split()[1:]
    assert sixgun(tmp_path, "new", "gunslingers").returncode == 0
    token = proxied.server.add_bot("mine")
    done = sixgun(tmp_path, *command, "--ca", proxied.ca, "--token", token, "--matches", 1)
    assert done.returncode == 0, done.stderr
    page.goto(f"{proxied.url}/matches?bot=mine")
    expect(page.locator(".matches li")).to_have_count(1)
