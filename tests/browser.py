"""Chromium for tests. Import both fixtures: `from tests.browser import browser, page`."""

import shutil

import pytest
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


# Playwright keeps an event loop running while it is open, so it must close before the async tests
# of the next module.
@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium")
    if path is None:
        missing("chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=path, args=FLAGS)
        yield launched
        launched.close()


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
