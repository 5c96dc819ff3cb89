"""From the site's address and an invite to a rated bot, with nothing but what the pages say."""

import os
import re
import shlex
import subprocess
import sys
import sysconfig
import zipfile
from io import BytesIO
from pathlib import Path

import pytest
from playwright.sync_api import expect

from sixgun.client import AdminClient
from sixgun.v1.admin_service_pb2 import Student
from sixgun_server import testing
from sixgun_server.web import wheels
from tests import needs
from tests.browser import PATIENCE_MS, browser, downloaded  # noqa: F401
from tests.cli.local import sixgun
from tests.server.accounts.test_commands import certify
from tests.server.web.callers import UNPACED, eventually

# ruff: noqa: F811

REPACK = (
    "import sys; from sixgun_server.web import wheels as w; sys.stdout.buffer.write(w.pack(w.SDK))"
)


def test_the_wheel_of_this_install_holds_the_sdk_and_nothing_compiled():
    wheel = zipfile.ZipFile(BytesIO(wheels.pack(wheels.SDK)))
    names = set(wheel.namelist())
    assert {"sixgun/cli/_logs.py", "sixgun/viewer/static/core.js", "sixgun_bots/uniform.py"} < names
    assert any(name.endswith(".npz") for name in names)
    assert not any(re.search(r"\.(pyc|so|pth)$|^\.|direct_url", name) for name in names)
    record = next(name for name in names if name.endswith("/RECORD"))
    assert {line.split(",")[0] for line in wheel.read(record).decode().splitlines()} == names


def test_a_compiled_install_gives_its_source_as_a_pure_wheel(tmp_path, monkeypatch):
    extension = sysconfig.get_config_var("EXT_SUFFIX")
    files = {
        "quick/loop.py": "",
        f"quick/loop{extension}": "",
        "quick/__pycache__/loop.pyc": "",
        "../bin/quick": "",
        "quick-1.0.dist-info/METADATA": "Name: quick\nVersion: 1.0\n",
        "quick-1.0.dist-info/WHEEL": "Root-Is-Purelib: false\nTag: cp311-cp311-linux_x86_64\n",
    }
    files["quick-1.0.dist-info/RECORD"] = "".join(f"{name},,\n" for name in files)
    for name, text in files.items():
        (path := Path(os.path.normpath(tmp_path / "site" / name))).parent.mkdir(0o700, True, True)
        path.write_text(text)
    monkeypatch.syspath_prepend(tmp_path / "site")
    wheel = zipfile.ZipFile(BytesIO(wheels.pack("quick")))
    assert [name for name in wheel.namelist() if ".dist-info" not in name] == ["quick/loop.py"]
    assert b"Tag: py3-none-any" in wheel.read("quick-1.0.dist-info/WHEEL")
    assert wheels.file_name("quick") == "quick-1.0-py3-none-any.whl"


def test_register_suggests_each_open_ladders_own_command(tmp_path):
    game = {"game": "gunslingers", "house_bots": []}
    ladders = {
        "spring": game | {"closes": "2020-01-01T00:00:00Z"},
        "class": game | {"bots": "submitted"},
        "open": game,
    }
    with (
        testing.server(ladders=ladders) as server,
        AdminClient(server.address, token=server.admin_token) as admin,
    ):
        said = sixgun(tmp_path, "register", "ann", "--server", server.address, typed=invite(admin))
    assert said.stdout.splitlines()[-2:] == [
        "  sixgun submit my_bot.py --ladder class --wait",
        "  sixgun connect my_bot.py --ladder open",
    ]


@pytest.mark.slow
def test_a_teammates_invite_saves_the_teams_login(tmp_path, monkeypatch):
    team = [Student(id=number, team="reds") for number in "12"]
    with (
        testing.server(ladders={"main": {"game": "gunslingers", "house_bots": []}}) as server,
        AdminClient(server.address, token=server.admin_token) as admin,
    ):
        for name, code in zip(("reds", "bob"), admin.import_roster(team).invites, strict=True):
            monkeypatch.setenv("SIXGUN_LOGINS", str(tmp_path / name))
            said = sixgun(tmp_path, "register", name, "--server", server.address, typed=code)
        assert "You have joined your team's account, reds" in said.stdout
        assert "You are the owner reds" in sixgun(tmp_path, "whoami").stdout


def invite(admin):
    return admin.invite(1, None, "").code


@pytest.fixture(scope="module")
def laptop(tmp_path_factory):
    """The programs of an entrant's virtual environment."""
    folder = tmp_path_factory.mktemp("laptop")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    return folder / "bin"


@pytest.mark.slow
@pytest.mark.timeout(600)
@pytest.mark.parametrize(("tls", "bots"), [(False, "connected"), (True, "submitted")])
def test_from_the_sites_address_to_a_rated_bot(browser, laptop, tmp_path, database_url, tls, bots):
    def run(line, typed=""):
        program, *words = shlex.split(line)
        command = [laptop / program, *words]
        environment = {name: text for name, text in os.environ.items() if name != "PYTHONPATH"}
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, input=typed.encode(), capture_output=True
        )
        assert done.returncode == 0, (line, done.stdout, done.stderr)
        return done.stdout

    ladder = {"game": "outlaws", "seats": 3, "options": {"max_rounds": 2}, "bots": bots}
    ladder["house_bots"] = ["random", "heuristic"]
    settings = {"ladders": {"first": {"game": "quickdraw", "house_bots": []}, "class": ladder}}
    settings |= {"database": database_url, "limits": UNPACED}
    if bots == "submitted":
        needs.sandbox()
        settings["slots"] = 1
    ca = None
    if tls:
        settings |= {"host": "localhost", "tls": dict(certify(tmp_path))}
        ca = settings["tls"]["certificate"]
    run("pip uninstall --yes sixgun")
    with (
        testing.server(**settings) as server,
        AdminClient(server.address, token=server.admin_token, ca=ca) as admin,
        browser.new_context(ignore_https_errors=True) as context,
    ):
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.goto(server.http_url)
        page.get_by_role("link", name="25 Outlaws").click()
        page.locator("main .actions").get_by_role("link", name="a bot").click()
        expect(page.locator(".steps")).to_be_visible()
        install, *commands = "\n".join(page.locator(".steps pre").all_inner_texts()).splitlines()
        if tls:
            with page.expect_download() as download:
                page.get_by_role("link", name="download the package").click()
            (tmp_path / download.value.suggested_filename).write_bytes(downloaded(download))
            install = f"pip install {download.value.suggested_filename}"
        run(install)
        for command in commands:
            verb = command.split()[1]
            more = {"register": f" --ca {ca}" if tls else "", "connect": " --matches 2"}
            run(command.replace("YOUR_NAME", "ann") + more.get(verb, ""), invite(admin))

        def is_rated():
            page.goto(f"{server.http_url}/ladders/class")
            return page.locator("#leaderboard table").get_by_role("link", name="ann").count()

        eventually(is_rated)
    # What pip made of the wheel is a plain install, and a server there would hand out the same.
    assert run(f"python -c {shlex.quote(REPACK)}") == wheels.pack(wheels.SDK)
