"""Debian's Firefox for tests. Playwright needs a build of its own, so this uses WebDriver BiDi."""

import json
import re
import shutil
import subprocess
import time
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

from tests.needs import missing

PATIENCE_S = 120
# With no names resolved, it reaches only the addresses that a test gives it.
PREFERENCES = {"network.dns.disabled": True, "network.proxy.type": 0, "fission.autostart": False}


def _until(look, what):
    deadline = time.monotonic() + PATIENCE_S
    while not (found := look()):
        assert time.monotonic() < deadline, what
        time.sleep(0.1)
    return found


class Tab:
    """`errors` collects the page's script and console errors."""

    def __init__(self, socket):
        self.errors = []
        self._socket, self._ids = socket, count()
        self._call("session.new", capabilities={})
        self._context = self._call("browsingContext.create", type="tab")["context"]
        self._call("session.subscribe", events=["log.entryAdded"], contexts=[self._context])

    def goto(self, url):
        self._call("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def evaluate(self, expression):
        answer = self._call(
            "script.evaluate",
            expression=f"(async () => JSON.stringify(await ({expression}) ?? null))()",
            target={"context": self._context},
            awaitPromise=True,
        )
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])

    def wait_for(self, selector, text=""):
        look = f"document.querySelector({json.dumps(selector)})?.innerText ?? null"
        _until(lambda: (found := self.evaluate(look)) is not None and text in found, selector)

    def click(self, selector):
        self.wait_for(selector)
        box = self.evaluate(
            f"""(node => (node.scrollIntoView({{block: "center"}}), node.getBoundingClientRect()))
                (document.querySelector({json.dumps(selector)}))"""
        )
        middle = {"x": int(box["x"] + box["width"] / 2), "y": int(box["y"] + box["height"] / 2)}
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._act("pointer", [{"type": "pointerMove", **middle}, *presses])

    def press(self, key):
        self._act("key", [{"type": kind, "value": key} for kind in ("keyDown", "keyUp")])

    def _act(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self._call("input.performActions", context=self._context, actions=[source])

    def _call(self, method, **params):
        number = next(self._ids)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(PATIENCE_S))).get("id") != number:
            if message["params"].get("level") == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]


@contextmanager
def firefox(profile):
    """Yield a Tab in a new Firefox, which keeps its files in the folder `profile`."""
    program = shutil.which("firefox-esr") or missing("firefox-esr")
    lines = (f'user_pref("{name}", {json.dumps(value)});' for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    log = profile / "output"
    with (
        log.open("w") as sink,
        subprocess.Popen(command, stdout=sink, stderr=sink, env={"HOME": str(profile)}) as process,
    ):
        try:
            address = _until(lambda: re.search(r"ws://\S+(?=\n)", log.read_text()), log).group()
            with connect(f"{address}/session", proxy=None, open_timeout=PATIENCE_S) as socket:
                yield Tab(socket)
        finally:
            process.terminate()
