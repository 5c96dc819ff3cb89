"""The README and the tutorial are run as a reader would follow them."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.needs import missing

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)

    def run(line):
        done = subprocess.run(line, shell=True, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"
        return done.stdout

    return run


def test_the_readme_s_bot_plays_and_beats_random(tmp_path, shell):
    _, _, (_, bot), (_, commands), *_ = blocks("README.md")
    (tmp_path / "my_bot.py").write_text(bot)
    play, arena = (line.partition("#")[0] for line in commands.splitlines())
    assert "my_bot.py" in shell(play)
    mine = json.loads(shell(f"{arena} --seed 1 --json"))["bots"][0]
    assert (mine["low"] > 0.6, mine["faults"]) == (True, 0)


def test_the_readme_s_javascript_bot_plays_in_a_league(tmp_path, shell):
    if not shutil.which("node"):
        missing("nodejs")
    _, _, (_, python), _, (_, javascript), (_, commands), *_ = blocks("README.md")
    (tmp_path / "my_bot.py").write_text(python)
    (tmp_path / "flipper").mkdir()
    (tmp_path / "flipper/bot.js").write_text(javascript)
    configure, league = (line.partition("#")[0] for line in commands.splitlines())
    shell(configure)
    report = json.loads(shell(f"{league} --matches 10 --seed 1 --json"))
    assert (report["matches"], report["faults"], report["failed"]) == (30, [], [])


def add_lines(file, diff):
    lines = diff.splitlines(keepends=True)
    before = "".join(line[1:] for line in lines if line[0] == " ")
    assert file.read_text().count(before) == 1
    file.write_text(file.read_text().replace(before, "".join(line[1:] for line in lines)))


@pytest.mark.slow
def test_the_tutorial_leads_to_a_better_bot_on_a_ladder(tmp_path, shell, monkeypatch):
    *local, (_, online) = blocks("docs/tutorial.md")
    intervals = []
    for language, block in local:
        if language == "diff":
            add_lines(tmp_path / "my_bot/main.py", block)
            continue
        for line in block.splitlines():
            said = shell(line)
            if " arena " in line:
                intervals.append([*map(float, re.search(r"([\d.]+)% to ([\d.]+)%", said).groups())])
    first, old, new = intervals
    assert first[0] < 10 < first[1]
    assert old[1] < new[0]

    command = ["sixgun-server", "demo", "--port", "0", "--http-port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            invitation = next(line for line in demo.stdout if "--token" in line)
            server, token = re.search(r"--server (\S+) .*--token (\S+)", invitation).groups()
            monkeypatch.setenv("SIXGUN_SERVER", server)
            connect, verify, leaderboard = online.splitlines()
            shell(connect.replace("TOKEN", token))
            assert "6 logs verified" in shell(verify)
            while "guest" not in shell(leaderboard):
                time.sleep(0.5)
        finally:
            demo.terminate()
            demo.communicate()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_to_sections_find_their_headings(page):
    for file, section in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", page.read_text("utf-8")):
        text = (page.parent / file if file else page).read_text("utf-8")
        headings = re.findall(r"^#+ (.+)", text.lower(), re.MULTILINE)
        assert section in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in readme] == []
