"""Use every `--json` command, route and metric, and list what each one gives."""

import json
import re
import subprocess
from contextlib import contextmanager
from urllib.error import HTTPError

from prometheus_client.parser import text_string_to_metric_families
from websockets.sync.client import connect

from tests.release.installs import PROGRAMS
from tests.release.season import history, play
from tests.release.servers import PATIENCE_S, until

_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "number"}


def keys(path, value):
    """Every key at every depth, with the type of its value."""
    yield path
    if value is not None:
        yield f"{path}: {_TYPES.get(type(value), 'number')}"
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from keys(f"{path}.{key}", inner)
    elif isinstance(value, list):
        for inner in value:
            yield from keys(f"{path}[]", inner)


class Commands:
    """Runs commands with `--json`, and collects their keys."""

    def __init__(self, install, folder, **variables):
        self.keys = set()
        self._install, self._folder, self._variables = install, folder, variables

    def run(self, line):
        return self._install.run(*line.split(), cwd=self._folder, **self._variables)

    def json(self, command, arguments=""):
        value = json.loads(self.run(f"{command} {arguments} --json"))
        self.keys.update(keys(f"{command} --json", value))
        return value


def local_commands(install, folder):
    (folder / "faulty.py").write_text(
        "from sixgun import games\nclass Faulty(games.Bot):\n    def act(self, turn): 1 / 0\n"
    )
    commands = Commands(install, folder)
    for command in ("sixgun arena", "sixgun compare"):
        commands.json(command, "gunslingers faulty.py random --matches 4 --seed 1 --workers 1")
    commands.json("sixgun league", "gunslingers faulty.py random --matches 4 --seed 1 --workers 1")
    commands.run("sixgun play gunslingers random random --seed 1 --log played.sglog")
    commands.json("sixgun review", "played.sglog")
    commands.json("sixgun-server demo", "--matches 3")
    return commands.keys


def online_commands(install, server, season, folder):
    """Play and query as an author would. The server must hold a copy of the season."""
    play(install, server, season.tokens, "resume")
    assert (
        season.history["matches"].keys() < history(install, server, season.tokens)["matches"].keys()
    )
    admin = Commands(
        install, folder, SIXGUN_SERVER=server.address, SIXGUN_ADMIN_TOKEN=server.admin_token
    )
    code = admin.json("sixgun-server admin invite", "--uses 2 --days 1")["code"]
    logins = {"SIXGUN_SERVER": server.address, "SIXGUN_LOGINS": str(folder / "logins.json")}
    author = Commands(install, folder, **logins)
    token = author.json("sixgun register", f"cat --invite {code}")["bot_token"]
    author.json("sixgun add-bot", "kitten")
    author.json("sixgun rotate-token", "kitten")
    author.run("sixgun tournament enter cup cat")
    with _connected(install, server, token):
        author.json("sixgun challenge", "house cat random")
    for command, arguments in {
        "whoami": "",
        "ladders": "",
        "leaderboard": "gunslingers",
        "bot": "gunslingers ann",
        "matches": "--bot ann",
        "download": "outlaws shards",
        "tournament list": "",
        "tournament standings": "cup",
    }.items():
        author.json(f"sixgun {command}", arguments)
    author.run("sixgun verify shards")
    for command, arguments in {
        "add-owner": "dan",
        "add-bot": "dan --owner dan",
        "rotate-token": "--bot dan",
        "invites": "",
        "owners": "",
        "sanctions": "",
        "rotate-admin-token": "",
    }.items():
        admin.json(f"sixgun-server admin {command}", arguments)
    return admin.keys | author.keys


@contextmanager
def _connected(install, server, token):
    """Keep `sixgun connect` running on the ladder that has a house bot."""
    flags = ["--ladder", "house", "--server", server.address, "--concurrency", 2]
    command = install.command("sixgun", "connect", PROGRAMS / "yardstick.py", *flags)
    environment = {"SIXGUN_TOKEN": token, "HOME": str(server.data)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        try:
            until(lambda: server.json("/api/matches?bot=cat")["matches"])
            yield
        finally:
            process.kill()


def site(server, season, routes):
    """`routes` has lines such as `GET /ladders/{ladder}`. The season's matches must be live."""
    values = {"ladder": "gunslingers", "bot": "ann", "tournament": "cup", "game": "outlaws"}
    # Not Outlaws: one of its matches is void, and the release wrongly shows that one's winner.
    played = season.history["matches"]
    match_id = min(each for each in played if played[each]["summary"]["ladder"] == "gunslingers")
    values |= {"match_id": match_id, "viewer": "all", "page": 0}
    values["name"] = re.search(r'/static/([^"?]+)', server.get("/")[1].decode())[1]
    found = set()
    for route in routes:
        method, pattern = route.replace(":path", "").split()
        playing = {"ladder": "house"} if "/play/" in pattern else {}
        if method == "SOCKET":
            path = pattern.format_map(values | playing | {"match_id": season.live[0]})
            with connect(f"ws://{server.site}{path}", proxy=None) as socket:
                if playing:
                    socket.send(json.dumps({"key": "0" * 32}))
                assert "error" not in json.loads(socket.recv(PATIENCE_S))
            found.add(route)
            continue
        try:
            kind, body = server.get(pattern.format_map(values | playing), season.tokens["ann"])
        except HTTPError:
            continue
        found |= {route, f"{route} gives {kind}"}
        if kind == "application/json":
            found.update(keys(f"{route} JSON", json.loads(body)))
        elif kind == "text/csv":
            columns = body.decode("utf-8-sig").splitlines()[0].split(",")
            found.update(f"{route} column {column}" for column in columns)
    return found


def metrics(server):
    found = set()
    for family in text_string_to_metric_families(server.get("/metrics")[1].decode()):
        found.add(f"{family.type} {family.name}")
        for sample in family.samples:
            found.add(f"series {sample.name}")
            found.update(f"{sample.name}{{{key}={value}}}" for key, value in sample.labels.items())
    return found
