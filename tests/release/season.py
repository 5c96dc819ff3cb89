"""Data that a released server stored."""

import json
import shutil
import time
from dataclasses import dataclass
from pathlib import Path

from tests.release.servers import GAMES, serving, until


@dataclass
class Season:
    folder: Path
    database: str | None
    tokens: dict[str, str]
    """By bot."""
    history: dict
    """What programs/history.py read from the released server."""
    live: list[str]
    """The ids of the matches that were being played when it stopped."""

    @property
    def backup(self):
        return self.folder / "season.sgbackup"

    def copy_to(self, folder):
        shutil.copytree(self.folder / "data", folder / "data")


def play(install, server, tokens, how):
    install.run("play.py", server.address, how, *tokens.values())


def history(install, server, tokens):
    return json.loads(install.run("history.py", server.address, tokens["ann"]))


def play_season(release, folder, database=None):
    """Finished and live matches of each game, notes, a void, a ban, an invite and a tournament."""
    with serving(release, folder, database) as server:
        tokens = {}
        for name in ("ann", "bob", "eve"):
            server.admin("CreateOwner", owner=name)
            tokens[name] = server.admin("CreateBot", owner=name, bot=name).token
        server.admin("Ban", account={"owner": "eve"}, reason="cheating")
        del tokens["eve"]
        play(release, server, tokens, "new")
        oldest = server.json("/api/matches?ladder=outlaws")["matches"][-1]["match_id"]
        server.admin("VoidMatch", match_id=oldest, reason="a mistake")
        later = time.strftime("%Y-%m-%d", time.gmtime(time.time() + 30 * 86_400))
        data = "--data", server.data
        flags = f"cup --ladder gunslingers --opens {later}T10:00Z --closes {later}T11:00Z"
        release.run("sixgun-server", "admin", "tournament", "create", *flags.split(), *data)

        def rated():
            boards = [server.json(f"/api/ladders/{game}/leaderboard") for game in GAMES]
            return [int(board["leaderboard"]["matches"]) for board in boards] == [2, 1, 2]

        until(rated)
        season = Season(folder, database, tokens, history(release, server, tokens), [])
        play(release, server, tokens, "abandon")
        season.live = [
            each["match_id"] for each in server.json("/api/matches?live=true")["matches"]
        ]
        assert len(season.live) == len(GAMES)
        release.run("sixgun-server", "backup", season.backup, *data)
    return season
