"""What the browser tests do at a visitor's table."""

import json

from playwright.sync_api import expect

from sixgun.match import parse_log
from sixgun.support.json_form import as_dict
from tests.server.web.callers import get

PHONE = {"width": 390, "height": 700}
DESKTOP = {"width": 1280, "height": 720}
CHOICES = ".felt .legal, .choices button:enabled:not(.undo)"

# A match has hundreds of clicks, so they are made from within the page, which is hidden until the
# end to spare the browser laying out each table.
CLICK_THROUGH = f"""setInterval(() => {{
    document.body.style.display = document.querySelector(".result").hidden ? "none" : "";
    const open = document.querySelectorAll("[data-turn] :is({CHOICES})");
    open[open.length >> 1]?.dispatchEvent(new MouseEvent("click", {{bubbles: true}}));
}}, 5)"""


def record(page):
    """Everything that the server pushes to the page."""
    pushed = []
    page.on("websocket", lambda ws: ws.on("framereceived", lambda t: pushed.append(json.loads(t))))
    return pushed


def deal(page, site_url, ladder):
    """Sit down, wait for the first turn, and return the match's id."""
    page.goto(f"{site_url}/play/{ladder}")
    page.get_by_role("button", name="Deal me in").click()
    expect(page.locator("#table")).to_have_attribute("data-turn", "1")
    return page.locator("#table").get_attribute("data-match")


def move(page):
    """Click until the open turn is answered."""
    table = page.locator("#table")
    turn = table.get_attribute("data-turn")
    while table.get_attribute("data-turn") == turn:
        page.locator(CHOICES).first.click()


def resign(page):
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Resign").click()


def forgive_lost_sockets(page):
    page.errors[:] = [error for error in page.errors if "WebSocket connection" not in error]


def stored_log(server, match_id):
    return parse_log(get(server, f"/matches/{match_id}/log").body)


def plain_view(moment, seen_by):
    return as_dict(moment.view(seen_by))
