"""What a bot cannot reach. Each test aims only at a file, process or listener of its own making."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

from sixgun.errors import BadBot
from sixgun.runtime.process import BotFailed
from sixgun.sandbox import monitor
from sixgun.sandbox.commands import describe_runtime
from sixgun.sandbox.environment import find_environment
from sixgun.sandbox.errors import SandboxUnavailable
from tests.runtime.folders import write
from tests.sandbox.bots import ask, processes_named, script

MISSING = "FileNotFoundError ENOENT"


def test_a_bot_reads_its_own_files_and_no_others(bots, tmp_path):
    canary = tmp_path / "canary"
    canary.write_text("secret")
    other = bots.prepare(script("pass") | {"weights": "theirs"})
    mine = script("return open('weights').read()") | {"weights": "mine"}
    assert ask(bots.start(mine)) == "'mine'"
    for path in (canary, other.folder / "weights", "../source/weights"):
        assert bots.note(f"return open({str(path)!r}).read()") == MISSING


def test_only_tmp_is_writable(bots):
    found = bots.note("""
        places = ("/", "/bot", "/dev", "/sixgun/sdk/sixgun", "/tmp", "/usr/bin", sys.prefix)
        return [place for place in places if not os.statvfs(place).f_flag & os.ST_RDONLY]
    """)
    assert found == "['/tmp']"
    assert bots.note("open('bot.py', 'a')") in ("OSError EROFS", "PermissionError EACCES")


def test_nothing_is_left_for_the_next_match(bots):
    prepared = bots.prepare(
        script("""
        seen = [os.path.exists(path) for path in ("/tmp/deal", "/dev/shm/deal")]
        for path in ("/tmp/deal", "/dev/shm/deal"):
            open(path, "w").close()
        return seen
    """)
    )
    first = bots.start(prepared)
    assert (ask(first, 1), ask(first, 2)) == ("[False, False]", "[True, True]")
    assert ask(bots.start(prepared)) == "[False, False]"


def test_no_variable_or_descriptor_is_inherited(bots, tmp_path, monkeypatch):
    monkeypatch.setenv("SIXGUN_WORKER_TOKEN", "canary-token")
    with (tmp_path / "canary-file").open("w") as file:
        os.set_inheritable(file.fileno(), True)
        found = bots.note("""
            import glob
            seen = [open(path).read() for path in glob.glob("/proc/[0-9]*/environ")]
            seen += [os.path.realpath(path) for path in glob.glob("/proc/[0-9]*/fd/*")]
            seen = str(seen)
            return "HOME=/tmp" in seen, "canary-" in seen, len(os.listdir("/proc/self/fd"))
        """)
    # The fourth descriptor is the listing's own.
    assert found == "(True, False, 4)"


def test_a_runtime_adds_packages_and_programs_but_not_the_data_folder_or_a_token(bots, tmp_path):
    runtime = tmp_path / "runtime"
    files = {"extra.py": "N = 7", "bin/hello": "#!/bin/sh\necho hi", "token": "t", "data/db": "d"}
    write(runtime, files)
    (runtime / "bin/hello").chmod(0o755)
    bots.environment = find_environment(runtime, hidden=[runtime / "data", runtime / "token"])
    found = bots.note("import extra; return extra.N, os.popen('hello').read()")
    assert found == repr((7, "hi\n"))
    assert bots.note("return open('/runtime/data/db').read()") == MISSING
    assert bots.note("return open('/runtime/token').read()") == "PermissionError EACCES"
    assert bots.note("open('/runtime/data/new', 'w')") == "OSError EROFS"


def test_the_default_runtime_has_the_sdk_and_numpy_and_not_the_server(bots):
    assert set(describe_runtime(bots.environment).packages) == {"numpy", "protobuf", "sixgun"}
    found = bots.note("""
        import importlib.util, numpy
        return int(numpy.eye(3).sum()), importlib.util.find_spec("sixgun_server")
    """)
    assert found == "(3, None)"


@pytest.mark.parametrize("family", ["AF_INET", "AF_UNIX"])
def test_a_bot_cannot_reach_a_listener(bots, family):
    with socket.socket(getattr(socket, family)) as listener:
        # An abstract socket has no file, so only the network namespace keeps it out of reach.
        listener.bind(("127.0.0.1", 0) if family == "AF_INET" else f"\0canary-{os.getpid()}")
        listener.listen()
        connect = f"socket.socket(socket.{family}).connect({listener.getsockname()!r})"
        assert bots.note(f"import socket; {connect}") == "ConnectionRefusedError ECONNREFUSED"
        with socket.socket(listener.family) as outsider:
            outsider.connect(listener.getsockname())


def test_a_bot_cannot_see_or_signal_another_process(bots):
    neighbour = bots.start(script("return 'alive'"))
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as canary:
        assert bots.note("return sorted(filter(str.isdigit, os.listdir('/proc')))") == "['1', '2']"
        for pid in (canary.pid, neighbour.pid):
            assert bots.note(f"os.kill({pid}, 15)") == "ProcessLookupError ESRCH"
        assert canary.poll() is None
    assert ask(neighbour) == "'alive'"


def test_a_bot_has_no_privilege_and_no_further_namespace(bots):
    status = "dict(line.split(':\\t') for line in open('/proc/self/status').read().splitlines())"
    found = bots.note(f"return [{status}[key] for key in ('CapEff', 'NoNewPrivs', 'Seccomp')]")
    assert found == repr(["0" * 16, "1", "2"])
    unshare = "return os.popen('unshare --user true 2>&1').read().strip()"
    assert bots.note(unshare).endswith("Function not implemented'")
    assert bots.note("os.memfd_create('x')") == "OSError ENOSYS"


@pytest.mark.parametrize("crashes", [False, True])
def test_a_bots_background_process_ends_with_it(bots, crashes):
    seconds = f"200.{os.getpid()}"
    bot = bots.start(
        script(f"""
        import subprocess
        if hasattr(sys, "child"):
            os._exit(3)
        sys.child = subprocess.Popen(["sleep", "{seconds}"], start_new_session=True)
    """)
    )
    ask(bot)
    assert processes_named(seconds)
    if crashes:
        with pytest.raises(BotFailed, match="exit status 3"):
            ask(bot, 2)
    bots.finish(bot)
    assert not processes_named(seconds)


def test_a_sandbox_leaves_no_descriptor_open(bots):
    prepared = bots.prepare(script("pass"))
    before = len(list(Path("/proc/self/fd").iterdir()))
    bots.finish(bots.start(prepared))
    assert len(list(Path("/proc/self/fd").iterdir())) <= before


def test_without_a_working_bubblewrap_nothing_runs(bots, tmp_path, monkeypatch):
    prepared = bots.prepare(script("pass"))
    monkeypatch.setattr(shutil, "which", lambda _: None)
    with pytest.raises(SandboxUnavailable, match=r"^[^\n]*apt install bubblewrap`$"):
        bots.start(prepared)
    monkeypatch.setattr(shutil, "which", lambda _: "/bin/false")
    monkeypatch.setattr(monitor, "_APPARMOR_SETTING", setting := tmp_path / "restricted")
    with pytest.raises(SandboxUnavailable, match=r"^the sandbox does not start .*user namespaces$"):
        bots.start(prepared)
    setting.write_text("1\n")
    with pytest.raises(SandboxUnavailable, match="deploy/apparmor/sixgun-worker"):
        bots.start(prepared)


def test_a_machine_that_cannot_start_a_process_is_not_the_bots_fault(bots, monkeypatch):
    prepared = bots.prepare(script("pass"))
    with pytest.raises(BadBot, match="too long"):
        bots.start({"bot.toml": f'run = ["{"x" * 200_000}"]'})
    monkeypatch.setattr(subprocess, "Popen", Mock(side_effect=BlockingIOError(11, "no room")))
    with pytest.raises(SandboxUnavailable, match="no room"):
        bots.start(prepared)


@pytest.mark.skipif(os.geteuid() != 0, reason="the other tests have run as an ordinary user")
@pytest.mark.slow
def test_the_guards_hold_for_an_ordinary_user(bots):
    root = Path(__file__).parents[2]
    # Open the way to Python and the tests, in a mount namespace of the test's own.
    needed = [Path(sys.base_prefix).resolve(), Path(sys.prefix).resolve(), root]
    closed = {up for path in needed for up in path.parents if not up.stat().st_mode & 0o001}
    command = ["bwrap", "--dev-bind", "/", "/", "--cap-add", "ALL", "--die-with-parent"]
    for folder in (*sorted(closed), "/var/tmp"):
        command += ["--perms", "1777", "--tmpfs", folder]
    for path in needed:
        command += ["--dir", path.parent, "--ro-bind", path, path]
    command += ["setpriv", "--reuid=61234", "--regid=61234", "--clear-groups", "--inh-caps=-all"]
    command += [sys.executable, "-m", "pytest", "-xq", "-p", "no:cacheprovider", "tests/sandbox"]
    command += ["-k", "own_files or signal or privilege or processes or paused or compiled"]
    variables = {"PATH": os.environ["PATH"], "HOME": "/var/tmp", "TMPDIR": "/var/tmp", "USER": "u"}
    done = subprocess.run(command, cwd=root, env=variables, capture_output=True, text=True)
    assert done.returncode == 0 and " skipped" not in done.stdout, done.stdout + done.stderr
