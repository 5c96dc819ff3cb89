"""The guide to running a contest is run as a teacher and a class would follow it."""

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
@pytest.mark.slow
def test_the_guide_leads_to_grades_and_logs_that_verify(tmp_path, monkeypatch, database_url):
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
        "--matches 200": "--matches 2",
    }
    database = f'database = "{database_url}"\n' if database_url else ""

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
        return done.stdout + done.stderr

    def table(file):
        return list(csv.DictReader((tmp_path / file).read_text().splitlines()))

    def deadlines_pass():
        statements = ("UPDATE tournament_owners SET deadline_ms = NULL", *deadline_passes())
        if database_url:
            import psycopg

            connection = psycopg.connect(database_url)
        else:
            connection = sqlite3.connect(tmp_path / "sixgun-data/sixgun.db", 60)
        with closing(connection):
            for statement in statements:
                connection.execute(statement)
            connection.commit()

    steps = (local(block) for _, block in blocks("docs/contest.md"))
    _, certify, config, serve, class_list, invite, submit, step_in, *steps = steps
    end_season, replay, publish, grade = steps
    run(certify)
    (tmp_path / "sixgun.toml").write_text(database + config)
    (tmp_path / "class.csv").write_text(class_list)
    log = tmp_path / "server.log"
    with (
        log.open("w") as file,
        subprocess.Popen(serve.split(), cwd=tmp_path, stderr=file) as server,
    ):
        try:
            until(lambda: "listening" in log.read_text() or server.poll(), "it never listened")
            assert server.poll() is None, log.read_text()
            run(invite)
            codes = {row["name"].split()[0].lower(): row["invite"] for row in table("invites.csv")}

            def student(name, lines):
                (tmp_path / name).mkdir()
                shutil.copy(tmp_path / "fullchain.pem", tmp_path / name)
                script = submit.replace("CODE", codes[name]).replace(" ann", f" {name}")
                return run("\n".join(script.splitlines()[:lines]), tmp_path / name)

            student("ann", 1)
            assert "of ann will play in final" in student("dee", 3)
            assert "of cal will play in final" in student("cal", 3)
            student("bob", 2)
            bot = (tmp_path / "bob/my_bot.py").read_text()
            (tmp_path / "bobs_bot.py").write_text(f"{bot}\n# Sent by mail.\n")
            assert re.search(r"of bob will play in final.*-05-18 18:00 UTC", run(step_in))
            deadlines_pass()
            status = end_season.splitlines()[1]
            until(lambda: "(closed)" in run(status), "the final did not close")
            said = run(end_season)
            assert "It has 2 entries" in run(replay)
            until(lambda: "(closed)" in run(status.replace("final", "playoff")), "no playoff")
            verified = run(publish, tmp_path / "ann")
            graded = run(grade)
        finally:
            server.terminate()
    assert "Left out: cal, by cal (disqualified: Copied another entry)" in said
    assert re.search("is not clear of|No winner is clear", said)
    assert "was entered as ann and cal" in said and "was entered as ann and cal" in graded
    assert int(re.search(r"(\d+) logs verified", verified)[1]) >= 12
    *rows, left_out = table("ann/final.csv")
    assert sorted(row["bot"] for row in rows) == ["ann", "bob"] and left_out["bot"] == "cal"
    assert sum(float(row["points"]) for row in rows) == 6
    assert all(float(row["low"]) <= float(row["win_share"]) <= float(row["high"]) for row in rows)
    assert [(row["owner"], row["status"], row["forfeits"]) for row in table("report.csv")] == [
        ("ann", "played", "0"),
        ("ann", "played", "0"),
        ("bob", "played", "0"),
        ("cal", "disqualified", ""),
        ("", "not registered", ""),
    ]
    assert [row["bot"] for row in table("report.csv")] == ["ann", "ann", "bob", "cal", ""]
    grades = table("grades.csv")
    assert {Path(row["name"]).name for row in grades} >= {"ann", "bob", "cal"}
