"""Submissions and finals that a released server stored."""

import json
import shutil
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from sixgun.client import Client
from tests import needs
from tests.release.servers import serving, until
from tests.release.tour import Commands

CONFIG = """
slots = 2
[ladders.season]
game = "gunslingers"
bots = "submitted"
house_bots = []
clock = "600+600"
options.rounds = 2
"""
AUTHORS = {"ann": "python", "bob": "cpp"}


@dataclass
class Contest:
    """The final `first` is over. `second` has frozen its entries, and its ladder is paused."""

    folder: Path
    tokens: dict[str, str]

    def copy_to(self, folder):
        shutil.copytree(self.folder / "data", folder / "data")

    def author(self, install, server, name, folder):
        login = {"SIXGUN_SERVER": server.address, "SIXGUN_TOKEN": self.tokens[name]}
        return Commands(install, folder, **login)


def operator(install, server, folder):
    login = {"SIXGUN_SERVER": server.address, "SIXGUN_ADMIN_TOKEN": server.admin_token}
    return Commands(install, folder, **login)


def play_contest(release, folder):
    needs.sandbox()
    contest = Contest(folder, {})
    with serving(release, folder, config=CONFIG) as server:
        admin = operator(release, server, folder)
        admin.run("sixgun-server admin pause season")
        for name, language in AUTHORS.items():
            contest.tokens[name] = server.admin("CreateOwner", owner=name).token
            author = contest.author(release, server, name, folder)
            author.run(f"sixgun new gunslingers {name} --language {language}")
            author.run(f"sixgun submit {name} --ladder season --as {name} --wait")
        admin.run("sixgun-server admin close season")
        _open_final(admin, server, contest, "first")
        play_final(admin, server, "first")
        admin.run("sixgun-server admin pause season")
        _open_final(admin, server, contest, "second")
    return contest


def _open_final(admin, server, contest, final):
    deadline = (datetime.now(UTC) + timedelta(seconds=15)).isoformat()
    create = f"create {final} --ladder season --budget 4 --deadline {deadline}"
    admin.run(f"sixgun-server admin tournament {create}")
    for name, token in contest.tokens.items():
        with Client(server.address, token=token) as author:
            author.enter_tournament(final, name)
    until(lambda: standings(server, final)["tournament"]["state"] == "STATE_OPEN")


def play_final(admin, server, final):
    admin.run("sixgun-server admin resume season")
    until(lambda: standings(server, final)["tournament"]["state"] == "STATE_CLOSED")


def standings(server, final):
    return server.json(f"/api/tournaments/{final}")["standings"]


def kept(release, server, contest, folder):
    """What the authors read back, with the release's own commands."""
    found = {}
    for name in AUTHORS:
        author = contest.author(release, server, name, folder)
        found[name] = json.loads(author.run("sixgun submissions --json"))
        (version,) = [each["version"] for each in found[name]["submissions"]]
        author.run(f"sixgun submissions download {version} {name}-copy")
        files = filter(Path.is_file, (folder / f"{name}-copy").rglob("*"))
        found[f"{name}'s files"] = {file.name: file.read_text() for file in files}
        found["first"] = json.loads(author.run("sixgun tournament standings first --json"))
    return found


def contest_commands(install, server, contest, folder):
    """The keys of the commands for submissions, workers and housekeeping."""
    author = contest.author(install, server, "ann", folder)
    admin = operator(install, server, folder)
    author.run("sixgun new gunslingers")
    version = author.json("sixgun submit", "my_bot.py --ladder season --wait")["version"]
    for command, arguments in {"": "", " show": version, " logs": "", " runtime": ""}.items():
        author.json(f"sixgun submissions{command}", arguments)
    author.json("sixgun tournament standings", "first")
    for command, arguments in {
        "worker add": "spare",
        "worker list": "",
        "void-range": "--since 2020-01-01 --until 2100-01-01 --reason test --dry-run",
        "prune": "--before 2020-01-01 --dry-run",
        "erase-owner": "bob --dry-run",
    }.items():
        admin.json(f"sixgun-server admin {command}", arguments)
    return author.keys | admin.keys
