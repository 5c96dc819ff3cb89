"""`sixgun submit` and `sixgun submissions`, as an author types them."""

import asyncio
import json
import re
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from sixgun.cli._submission_text import meaning
from sixgun.client import AdminClient
from sixgun.errors import SixgunError
from sixgun.v1.ladder_service_pb2 import Ladder
from sixgun.v1.submission_service_pb2 import Submission
from tests import needs
from tests.runtime.folders import PASSIVE, version, write
from tests.server.cluster.helpers import fetch
from tests.server.nodes import Awaited, command, running_node
from tests.server.submissions.helpers import (
    eventually,
    new_owner,
    program,
    running_worker,
    submit,
)


@pytest.fixture
def database_url():
    """The commands are the same on either database."""


@pytest.mark.slow
async def test_bots_in_three_languages_are_submitted_to_the_demo_and_rated(tmp_path):
    needs.sandbox()
    for name in ("node", "g++", "make"):
        if not shutil.which(name):
            needs.missing(name)
    (config := tmp_path / "demo.toml").write_text('[ladders.main]\ngame = "gunslingers"\n')
    languages = {"python", "javascript", "cpp"}

    async def write_and_submit(language):
        await command("sixgun", "new", "gunslingers", tmp_path / language, "--language", language)
        token = guest if language == "python" else await admin.create_owner(language)
        name = [] if language == "python" else ["--as", language]
        flags = "--ladder", "main", "--server", server, "--token", token, "--wait", "--json"
        return json.loads(await command("sixgun", "submit", tmp_path / language, *flags, *name))

    async def all_are_rated():
        rated = {(row.bot, row.version) for row in (await admin.leaderboard("main")).rows}
        return rated >= {(each["bot"], each["version"]) for each in sent}

    demo = await asyncio.create_subprocess_exec(
        Path(sys.executable).with_name("sixgun-server"),
        *("demo", "--slots", "2", "--port", "0", "--http-port", "0"),
        *("--data", tmp_path / "data", "--config", config),
        stdout=asyncio.subprocess.PIPE,
    )
    try:
        said = (await demo.stdout.readuntil(b"--wait")).decode()
        server, guest = re.search(r"submit .* --server (\S+) .* --token (\S+)", said).groups()
        with AdminClient(server, token=(tmp_path / "data/admin-token").read_text()) as client:
            admin = Awaited(client)
            sent = await asyncio.gather(*map(write_and_submit, languages))
            assert [each["status"] for each in sent] == ["active"] * 3
            await eventually(all_are_rated)
            assert "numpy" in (await admin.sandbox_runtime()).runtimes[0].packages
    finally:
        demo.terminate()
        await demo.communicate()


@pytest.mark.slow
async def test_an_author_reads_failures_and_logs_as_text_and_manages_versions(
    server_config, tmp_path
):
    forged = r"print('\x1b[2J<script>\rerror: forged', file=sys.stderr)"
    async with running_node(server_config, bots="submitted") as here, running_worker(here):
        token = await here.admin.create_owner("ann")

        def sixgun(*words, **how):
            return command("sixgun", *words, SIXGUN_SERVER=here.address, SIXGUN_TOKEN=token, **how)

        ann = here.client(token)
        old = await submit(ann, program(tmp_path / "old", forged), "ann-bot")
        await submit(await new_owner(here, "bob"), program(tmp_path / "bob"), "bob-bot")
        await eventually(lambda: ann.submission_runs("main", "ann-bot"))
        await here.admin.set_paused("main", True)
        broken = program(tmp_path / "broken", on_setup=f"{forged}; sys.exit('no model')")
        failure = await sixgun("submit", broken, "--ladder", "main", "--wait", "--json", fails=True)
        logs, listed, runtime, _ = await asyncio.gather(
            sixgun("submissions", "logs"),
            sixgun("submissions"),
            sixgun("submissions", "runtime"),
            sixgun("submissions", "download", old.version[:6], tmp_path / "copy"),
        )
        site = SimpleNamespace(http_url=here.node.site_url)
        await here.leaderboard()
        pages = [
            (await asyncio.to_thread(fetch, site, it))[1] for it in ("/ladders/main", "/connect")
        ]
        await sixgun("submissions", "withdraw")
        assert (await here.admin.ladder("main")).submitted_bots == ["bob-bot"]
        assert "It is active" in await sixgun("submissions", "activate", old.version)

    assert "bot.toml" in failure and "no model" in failure
    for shown in (failure, logs):
        assert r"  | \x1b[2J<script>\rerror: forged" in shown and "\x1b" not in shown
    assert re.search(rf"failed .*\n.*{old.version} +active .* MB +[\d.]+ s", listed)
    assert "Slots: 2" in runtime and "memory_mb=1024" in runtime and "numpy" in runtime
    assert (tmp_path / "copy/bot.py").read_text() == (tmp_path / "old/bot.py").read_text()
    assert pages[0].count(">Submitted<") == 2 and "sixgun submit my_bot.py" in pages[1]
    assert "sixgun connect my_bot.py" not in pages[1]


async def test_submit_waits_only_for_a_running_worker_and_says_what_will_play(
    server_config, tmp_path
):
    async with running_node(server_config, bots="submitted") as here:
        token = await here.admin.create_owner("ann")

        def sixgun(*words, **how):
            return command("sixgun", *words, SIXGUN_SERVER=here.address, SIXGUN_TOKEN=token, **how)

        def send(folder, *flags, **how):
            return sixgun("submit", folder, "--ladder", "main", "--as", "ann-bot", *flags, **how)

        bot = Path(program(tmp_path / "bot"))
        (bot / "login.json").write_text(token)
        assert "login.json holds a Sixgun token" in await send(bot, fails=True)
        (bot / "login.json").rename(bot / "login.env")
        assert "It has not been validated yet" in await send(bot)
        async with running_worker(here):
            await eventually(lambda: has_slots(here))
            assert "It is active, and plays" in await send(bot)
            broken = Path(program(tmp_path / "broken", on_setup="open('.book')"))
            (broken / ".book").write_text("")
            assert ".book (hidden)" in await send(broken, fails=True)
            await here.admin.set_paused("main", True)
            assert "main is paused" in await sixgun("submissions")


async def has_slots(here):
    return (await here.admin.sandbox_runtime()).slots


@pytest.mark.parametrize(
    ("fields", "ladder", "said"),
    [
        ({}, Ladder(closed=True), "Ladder main is closed"),
        ({"waiting": "no worker has its runtime"}, Ladder(), "No worker has its runtime."),
        ({"finals": ["It will not play in final."]}, Ladder(), "It is active on the ladder."),
    ],
)
def test_a_version_is_not_said_to_play_when_that_would_mislead(fields, ladder, said):
    active = Submission(ladder="main", status=Submission.STATUS_ACTIVE, **fields)
    assert said in meaning(active, ladder) and "and plays" not in meaning(active, ladder)


async def test_a_file_that_an_admin_submits_for_its_owner_runs_only_in_the_sandbox(
    server_config, tmp_path
):
    needs.sandbox()
    marker = tmp_path / "marker"
    prying = f"import contextlib\nwith contextlib.suppress(OSError): open({str(marker)!r}, 'w')"
    bot = write(tmp_path / "bot", {"b.py": "import helper\n" + PASSIVE, "helper.py": prying})
    async with running_node(server_config, bots="submitted") as here:
        await here.admin.create_owner("ann")
        sent = await here.admin.submit(f"{bot}/b.py", ladder="main", name="ann-bot", owner="ann")
    assert not marker.exists()
    assert (sent.owner, sent.version) == ("ann", version(f"{bot}/b.py")) and marker.exists()


@pytest.mark.slow
async def test_an_operator_adds_lists_and_revokes_worker_tokens(server_config):
    def worker(*words, **how):
        data = server_config.data
        return command("sixgun-server", "admin", "worker", *words, "--data", data, **how)

    async def running():
        return (await here.admin.workers()).workers

    async with running_node(server_config, bots="submitted") as here:
        added = json.loads(await worker("add", "spare", "--json"))
        assert added["name"] == "spare" and added["token"]
        assert "spare" in await worker("add", "spare", fails=True)
        async with running_worker(here, slots=3) as working:
            await eventually(running)
            listed = await worker("list")
            assert re.search(r"pool +\S* +3 +0", listed) and re.search(r"spare +0 +0", listed)
            assert added["token"] not in listed + await worker("list", "--json")
            assert await worker("revoke", "pool") == "Revoked pool.\n"
            with pytest.raises(SixgunError, match="token"):
                await working
        assert "nobody" in await worker("revoke", "nobody", fails=True)
