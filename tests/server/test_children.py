import os
import signal
from contextlib import suppress
from pathlib import Path

import pytest

from sixgun_server import testing
from sixgun_server.children import Child, ChildEnded
from tests.server.web.callers import eventually, get


def running(matching):
    """The ids of live processes for which `matching(id, parent's id)` is true."""
    found = set()
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, parent = stat.read_text().rpartition(")")[2].split()[:2]
            if state != "Z" and matching(int(stat.parent.name), int(parent)):
                found.add(int(stat.parent.name))
    return found


def test_what_a_child_prints_is_not_a_report(tmp_path):
    with (
        (tmp_path / "err").open("w") as err,
        Child("builtins:print", "hello", stderr=err) as child,
        pytest.raises(ChildEnded, match="builtins:print"),
    ):
        child.report()
    assert "hello" in (tmp_path / "err").read_text()


@pytest.mark.skipif(not Path("/proc/self/stat").exists(), reason="reads /proc")
def test_a_crashed_server_leaves_no_process_and_only_json_in_its_log():
    ladders = {"main": {"game": "gunslingers", "house_bots": ["random"]}}
    with testing.server(ladders=ladders) as server:
        assert get(server, "/").status == 200
        children = running(lambda _, parent: parent == server.pid)
        assert len(children) >= 2
        os.kill(server.pid, signal.SIGKILL)
        eventually(lambda: not running(lambda pid, _: pid in children))
        assert all(line.startswith("{") for line in server.log().splitlines())
