"""Opening PostgreSQL, and moving to it."""

import asyncio
import gzip
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from random import Random

import pytest
from sqlalchemy import select

from sixgun_server.cluster.addresses import node_hosts
from sixgun_server.config import Cluster, Config
from sixgun_server.config.file import load_config
from sixgun_server.errors import CannotStart, DatabaseAway, Invalid
from sixgun_server.store.accounts import accounts
from sixgun_server.store.db import backup_file, leases, revision
from sixgun_server.store.db.database import Database
from sixgun_server.store.db.schema import metadata
from sixgun_server.store.db.schema.accounts import owners
from sixgun_server.store.maintenance import backup
from tests.server.cluster.helpers import come_back, running_cluster
from tests.server.nodes import command, running_node
from tests.server.submissions.helpers import program

OPEN = "import sys, pathlib, sixgun_server.store.db.database as d\n"


def every_row(connection):
    return {
        table.name: connection.execute(select(table).order_by(*table.primary_key)).all()
        for table in metadata.sorted_tables
    }


@pytest.mark.slow
async def test_an_installation_moves_over_whole_and_its_live_match_goes_on(server_config):
    data, url = server_config.data, server_config.database
    move = ("sixgun-server", "move", "--data", data, "--database", url)
    assert "there is no database" in await command(*move, fails=True)
    async with running_node(server_config.model_copy(update={"database": None})) as here:
        await asyncio.gather(*(bot.play_out() for bot in await here.table("cal", "dot")))
        await here.node.ownership.hosted("main").rater.refit()
        first, second = await here.table()
        await first.answer(await first.expect("turn"), note="kept")
        turn = await second.expect("turn")
        assert "another Sixgun server is using" in await command(*move, fails=True)
        await here.stop()

        said = await command(*move)
        assert "4 owners, 4 bots, 1 log and" in said and "***" in said
        with closing(Database.open(data)) as old, closing(Database.open(data, url)) as new:
            rows = old.transact(every_row)
            assert rows["journal"] and rows["standings"] and new.transact(every_row) == rows
        assert "already holds data" in await command(*move, fails=True)

        here.config = here.config.model_copy(update={"database": url})
        await here.start()
        await come_back(first)
        await come_back(second)
        assert (await second.expect("turn")).view == turn.view
        await second.answer(turn)
        await asyncio.gather(first.play_out(), second.play_out())
        await here.log(first.match_id)


async def test_submissions_move_over_and_can_be_downloaded(server_config, tmp_path):
    data, url, bot = server_config.data, server_config.database, program(tmp_path / "bot")
    (tmp_path / "bot/model.bin").write_bytes(model := Random(1).randbytes(1_200_000))
    on_sqlite = server_config.model_copy(update={"database": None})
    async with running_node(on_sqlite, bots="submitted") as here:
        token = await here.admin.create_owner("ann")
        sent = await here.client(token).submit(bot, ladder="main", name="ann-bot")
    await command("sixgun-server", "move", "--data", data, "--database", url)
    async with running_node(server_config, bots="submitted") as here:
        ann = here.client(token)
        assert await ann.submission("main", "ann-bot", sent.version) == sent
        await ann.download_submission("main", "ann-bot", sent.version, tmp_path / "copy")
    assert (tmp_path / "copy/model.bin").read_bytes() == model


async def test_nothing_is_restored_beside_a_running_node(server_config, database, tmp_path):
    file = tmp_path / "backup"
    with closing(Database.open(tmp_path / "old")) as old:
        file.write_bytes(b"".join(backup_file.chunks(old.engine)))
    async with running_cluster(server_config) as here:
        node = await here.start()
        with pytest.raises(leases.InUse, match="stop every node first"):
            await database.write(backup.restore, file)
        backed_up = gzip.decompress(b"".join(backup_file.chunks(database.engine)))
        assert node.ownership.member.secret.encode() not in backed_up


def test_nodes_that_start_together_take_turns_to_migrate(postgres, postgres_url):
    # Processes, since Alembic keeps its state in globals. They all wait for a line to begin.
    script = OPEN + "print(flush=True); d.Database.open(pathlib.Path(), input()).close()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    nodes = [subprocess.Popen([sys.executable, "-c", script], **pipes) for _ in range(3)]
    for node in nodes:
        node.stdout.readline()
    with ThreadPoolExecutor(len(nodes)) as threads:
        list(threads.map(lambda node: node.communicate(postgres_url), nodes))
    assert [node.returncode for node in nodes] == [0, 0, 0]
    assert postgres.sql("SELECT count(*) FROM revision", postgres_url) == [(1,)]


def test_a_missing_driver_names_the_extra(postgres_url):
    script = OPEN + "sys.modules['psycopg'] = None; d.Database.open(pathlib.Path(), input())"
    run = subprocess.run(
        [sys.executable, "-c", script], input=postgres_url, capture_output=True, text=True
    )
    assert "MissingExtra: PostgreSQL needs the 'postgres' extra" in run.stderr


@pytest.mark.parametrize(
    ("url", "complaint"),
    [
        ("postgresql://sixgun:hunter2@{at}/postgres", "password authentication failed"),
        ("postgres://sixgun@{at}/postgres?password=hunter2", "password authentication failed"),
        ("postgresql://sixgun:{password}@{at}/absent", '"absent" does not exist'),
        ("postgresql://sixgun:{password}@{at}/postgres?colour=red", "invalid connection option"),
        ("postgresql://sixgun:a@hunter2@{at}/postgres", "%40"),
        ("postgresql://sixgun:hunter2/postgres", "not a URL"),
        ("mysql://sixgun@{at}/x?password=hunter2", "must be PostgreSQL"),
    ],
)
def test_a_bad_url_is_one_line_without_its_password(postgres, tmp_path, url, complaint):
    url = url.format(at=f"127.0.0.1:{postgres.port}", password=postgres.password)
    with pytest.raises(CannotStart, match=complaint) as refusal:
        Database.open(tmp_path, url)
    assert not any(each in str(refusal.value) for each in ("hunter2", postgres.password, "\n"))


def test_a_database_that_will_not_do_is_explained(postgres, postgres_url, tmp_path):
    latin = postgres.database("ENCODING LATIN1 TEMPLATE template0")
    with latin as url, pytest.raises(CannotStart, match="encoding is LATIN1"):
        Database.open(tmp_path, url)
    postgres.sql(f"CREATE ROLE guest LOGIN PASSWORD '{postgres.password}'")
    postgres.sql("REVOKE CREATE ON SCHEMA public FROM PUBLIC", postgres_url)
    with pytest.raises(CannotStart, match="permission denied for schema public"):
        Database.open(tmp_path, postgres_url.replace("//sixgun:", "//guest:"))


async def test_a_read_sees_one_moment(database):
    def twice(connection):
        before = revision.current(connection)
        database.transact(revision.bump)
        return revision.current(connection) - before

    assert await database.read(twice) == 0


async def test_text_that_postgresql_cannot_hold_is_the_caller_s_fault(database):
    with pytest.raises(Invalid, match="NUL"):
        await database.read(lambda c: c.scalar(select(owners).where(owners.c.name == "\0")))


async def test_the_first_calls_after_a_restart_succeed(postgres, database):
    await database.read(revision.current)
    postgres.crash()
    await asyncio.sleep(0.3)
    postgres.start()
    await database.write(accounts.ensure_bot, "ann", "ann")
    assert await database.read(accounts.find_bot, "ann") == ("ann", "ann")


async def test_a_write_that_hangs_is_given_up_and_frees_its_thread(postgres, server_config):
    database = Database.open(server_config.data, server_config.database, lease_s=2)
    with postgres.frozen():
        with pytest.raises(DatabaseAway):
            await database.write(revision.bump)
        await asyncio.wait_for(asyncio.to_thread(database.close), 60)


def test_commits_are_synchronous_whatever_the_server_s_default(postgres, postgres_url, tmp_path):
    postgres.sql(f"ALTER DATABASE {postgres_url.rpartition('/')[2]} SET synchronous_commit = off")
    with closing(Database.open(tmp_path, postgres_url)) as db:
        assert db.transact(lambda c: c.exec_driver_sql("SHOW synchronous_commit").scalar()) == "on"


@pytest.mark.parametrize(
    ("host", "address", "bound", "dialled"),
    [
        ("127.0.0.1", None, "127.0.0.1", "127.0.0.1"),
        ("10.0.0.5", None, "10.0.0.5", "10.0.0.5"),
        ("127.0.0.1", "10.0.0.5", "10.0.0.5", "10.0.0.5"),
        ("0.0.0.0", "node-1", "0.0.0.0", "node-1"),
        ("0.0.0.0", "127.0.0.1", "127.0.0.1", "127.0.0.1"),
        ("::", "fd00::5", "::", "fd00::5"),
    ],
)
def test_where_nodes_find_each_other(host, address, bound, dialled):
    assert node_hosts(Config(host=host, cluster=Cluster(address=address))) == (bound, dialled)


def test_an_address_that_cannot_be_dialled_is_refused():
    with pytest.raises(CannotStart, match=r"cluster.address: .* cannot connect to 0.0.0.0"):
        node_hosts(Config(host="0.0.0.0"))
    with pytest.raises(CannotStart, match=r"cluster.address: .* with no port"):
        load_config(None, defaults={"cluster": {"address": "10.0.0.5:7600"}})
