"""The guide to running a contest is run as an operator and three authors would follow it."""

import csv
import os
import re
import shutil
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest

from tests import needs
from tests.soak.final import deadline_passes, until
from tests.test_docs import blocks


@pytest.mark.timeout(900)
def test_the_guide_leads_to_final_standings_whose_logs_verify(tmp_path, monkeypatch):
    needs.sandbox()
    if not shutil.which("openssl"):
        needs.missing("openssl")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    here = {
        "--server ladder.example": f"--server localhost:{port}",
        "ladder.example": "localhost",
        '"0.0.0.0"': f'"127.0.0.1"\nport = {port}\nhttp_port = 0',
        "2030-": f"{date.today().year + 1}-",
        "--budget 2000": "--budget 6",
    }

    def local(block):
        return re.sub("|".join(map(re.escape, here)), lambda found: here[found[0]], block)

    def run(script, folder=tmp_path):
        logins = {"SIXGUN_LOGINS": str(folder / "logins.json")}
        done = subprocess.run(
            ["sh", "-ec", script],
            cwd=folder,
            env=os.environ | logins,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, f"{script}\n{done.stdout}{done.stderr}"
        return done.stdout

    steps = (local(block) for _, block in blocks("docs/contest.md"))
    _, certify, config, serve, announce, enter, step_in, end_season, publish, _ = steps
    run(certify)
    (tmp_path / "sixgun.toml").write_text(config)
    log = tmp_path / "server.log"
    with (
        log.open("w") as file,
        subprocess.Popen(serve.split(), cwd=tmp_path, stderr=file) as server,
    ):
        try:
            until(lambda: "listening" in log.read_text() or server.poll(), "it never listened")
            assert server.poll() is None, log.read_text()
            code = re.search(r"sg_\S+", run(announce))[0]
            for name in ("ann", "bob"):
                (tmp_path / name).mkdir()
                shutil.copy(tmp_path / "fullchain.pem", tmp_path / name)
                said = run(enter.replace("CODE", code).replace(" ann", f" {name}"), tmp_path / name)
                assert "active at the deadline" in said
            register, *_, join, _ = enter.replace("CODE", code).replace(" ann", " cal").splitlines()
            assert "sixgun submit" in run(f"{register}\n{join}")
            run(step_in)
            with closing(sqlite3.connect(tmp_path / "sixgun-data/sixgun.db", 60)) as db, db:
                for statement in deadline_passes():
                    db.execute(statement)
            run(end_season)
            ann, standings = tmp_path / "ann", publish.splitlines()[0]
            until(lambda: "(closed)" in run(standings, ann), "the final did not close")
            said = run(publish, ann)
        finally:
            server.terminate()
    assert "Left out: cal, by cal (disqualified: Copied another entry)" in said
    assert int(re.search(r"(\d+) logs verified", said)[1]) >= 6
    rows = list(csv.DictReader((ann / "final.csv").read_text().splitlines()))
    assert sorted(row["bot"] for row in rows) == ["ann", "bob"]
    assert sum(float(row["points"]) for row in rows) == 6
    assert all(float(row["low"]) <= float(row["win_share"]) <= float(row["high"]) for row in rows)
