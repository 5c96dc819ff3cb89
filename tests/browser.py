"""Chromium for tests. Import both fixtures: `from tests.browser import browser, page`."""

import atexit
import json
import shutil
import subprocess
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile

import pytest
from playwright._impl._driver import compute_driver_executable
from playwright.sync_api import expect, sync_playwright

from tests.needs import missing

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PATIENCE_MS = 60_000


@cache
def _chromium():
    """Start the one Chromium that this process's tests share, and return its address."""
    path = shutil.which("chromium")
    if path is None:
        missing("chromium")
    options = {"executablePath": path, "args": FLAGS, "host": "127.0.0.1"}
    with NamedTemporaryFile("w") as config:
        json.dump(options, config)
        config.flush()
        command = [*compute_driver_executable(), "launch-server", "--browser=chromium"]
        server = subprocess.Popen([*command, "--config", config.name], stdout=subprocess.PIPE)
        atexit.register(server.terminate)
        return server.stdout.readline().decode().strip()


# Playwright keeps an event loop running while it is open, so it must disconnect before the async
# tests of the next module.
@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        connected = playwright.chromium.connect(_chromium())
        yield connected
        connected.close()


@pytest.fixture
def page(browser):
    """Fails the test on a script error, a console error or a breach of the security policy.

    A test that expects one, such as a 404, takes it out of `page.errors`.
    """
    context = browser.new_context(reduced_motion="reduce")
    context.set_default_timeout(PATIENCE_MS)
    tab = context.new_page()
    tab.errors = []
    tab.on("pageerror", lambda error: tab.errors.append(error.stack or str(error)))
    tab.on("console", lambda line: line.type == "error" and tab.errors.append(line.text))
    yield tab
    context.close()
    assert tab.errors == []


def downloaded(expected):
    """The bytes of what `page.expect_download` caught."""
    with NamedTemporaryFile() as file:
        expected.value.save_as(file.name)
        return Path(file.name).read_bytes()
