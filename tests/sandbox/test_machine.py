"""The machine that a bot sees, the time that it is charged, and the runtime's fingerprint."""

import json
import os
import shutil
import signal
import time
from itertools import count
from pathlib import Path

import pytest

from sixgun.runtime.process import BotFailed
from sixgun.sandbox import cores, monitor
from sixgun.sandbox.commands import describe_runtime
from sixgun.sandbox.environment import find_environment, fingerprint
from sixgun.sandbox.own_clock import OwnClock
from sixgun.sandbox.usage import Usage
from tests.runtime.folders import write
from tests.sandbox.bots import PATIENCE_S, ask, processes_named, script


def test_a_bot_sees_one_core_and_its_own_memory(bots):
    body = """
        cores = os.cpu_count(), len(os.sched_getaffinity(0))
        listed = open("/proc/cpuinfo").read().count("processor\\t")
        memory = open("/proc/meminfo").readline().split()[1]
        memory = memory, open("/sys/fs/cgroup/memory.max").read()
        return cores, listed, open("/sys/devices/system/cpu/online").read(), memory
    """
    before = os.sched_getaffinity(0)
    expected = (1, 1), 1, "0\n", (str(300 << 10), f"{300 << 20}\n")
    assert bots.note(body, memory_mb=300) == repr(expected)
    assert os.sched_getaffinity(0) == before


def test_a_bot_whose_core_is_busy_moves_to_an_idle_one(bots, monkeypatch):
    allowed, ticks = os.sched_getaffinity(0), count()
    if len(allowed) < 2:
        pytest.skip("it needs two cores")
    target = None

    def idle_ticks():
        return {core: next(ticks) if core == target else 0 for core in allowed}

    monkeypatch.setattr(cores, "_idle_ticks", idle_ticks)
    monkeypatch.setattr(monitor, "_WAITING_TOO_MUCH", -1)
    bot = bots.start(script("return [*os.sched_getaffinity(0)]"))
    target = min(allowed - {*json.loads(ask(bot))})
    deadline = time.monotonic() + PATIENCE_S
    while json.loads(ask(bot, next(ticks) + 2)) != [target]:
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_bot_has_what_libraries_take_for_granted_and_none_of_it_is_the_hosts(bots):
    found = bots.note("""
        import pwd, socket
        os.sched_setaffinity(0, os.sched_getaffinity(0))
        os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
        users = [user.pw_name for user in pwd.getpwall()], pwd.getpwuid(os.getuid()).pw_dir
        return users, socket.gethostbyname("localhost"), sorted(os.listdir("/sys"))
    """)
    assert found == repr(((["bot"], "/tmp"), "127.0.0.1", ["devices", "fs"]))


def test_a_plug_in_game_is_in_the_sandbox_and_in_the_fingerprint(bots, kuhn):
    before, bots.environment = fingerprint(bots.environment), find_environment()
    assert bots.note("from sixgun import games; return games.get('kuhn').name") == "'kuhn'"
    assert before != fingerprint(bots.environment)


def test_the_callers_packages_are_shown_only_when_asked_for(bots):
    body = "import importlib.util; return bool(importlib.util.find_spec('pytest'))"
    assert bots.note(body) == "False"
    bots.environment = find_environment(callers_packages=True)
    assert bots.note(body) == "True"
    assert bots.note(f"return os.path.exists({__file__!r})") == "False"


def test_a_fingerprint_follows_what_a_runtime_holds_and_not_where_it_is(bots, tmp_path):
    write(runtime := tmp_path / "runtime", {"extra/core.py": "N = 7", "data/db": ""})
    shutil.copytree(runtime, copy := tmp_path / "copy")
    environment = find_environment(runtime, [runtime / "data"])
    first = describe_runtime(environment).fingerprint
    write(runtime, {"data/db": "grown", "extra/__pycache__/core.pyc": ""})
    assert fingerprint(environment) == fingerprint(find_environment(copy, [copy / "data"])) == first
    (copy / "extra/core.py").chmod(0o600)
    assert fingerprint(find_environment(copy, [copy / "data"])) != first
    (runtime / "extra/core.py").unlink()
    assert len({first, fingerprint(environment), fingerprint(bots.environment)}) == 3


@pytest.mark.parametrize(
    ("used", "elapsed", "charged"),
    [
        (Usage(), 0.1, 0.1),
        (Usage(schedules={"2": (0.1, 0)}, is_runnable=True), 0.1, 0.1),
        (Usage(schedules={"2": (0.02, 0.05)}), 0.1, 0.05),
        (Usage(schedules={"2": (0.01, 0)}, is_runnable=True), 0.1, 0.01),
        (Usage(schedules={"2": (0.05, 0.05), "3": (0.05, 0.05)}), 0.1, 0.1),
        (Usage(cpu_seconds=0.1, is_runnable=True), 0.1, 0.08),
        (Usage(is_stopped=True), 0.1, 0.1),
        (Usage(is_stopped=True, is_frozen=True), 0.1, 0),
        (Usage(schedules={"2": (0.03, 0)}), 9, 0.03),
    ],
    ids=[
        *("asleep", "thinking", "waited", "still waiting", "waiting for itself"),
        *("short-lived children", "throttled", "frozen", "machine paused"),
    ],
)
def test_a_bot_is_charged_for_the_time_that_it_had(used, elapsed, charged):
    clock = OwnClock(100)
    clock.advance(used, 100 + elapsed)
    assert clock.read(100 + elapsed) == pytest.approx(charged)


def test_a_sandbox_that_is_paused_from_outside_is_not_charged(bots):
    files, name = script("pass"), f"paused-{os.getpid()}"
    files["bot.toml"] = files["bot.toml"].replace("]", f', "{name}"]')
    own_time = (bot := bots.start(files))._monitor.own_time
    pids = [int(process.name) for process in processes_named(name)]
    while not all(") T " in Path(f"/proc/{pid}/stat").read_text() for pid in pids):
        # The monitor continues a bot that it finds stopped before bubblewrap is.
        for pid in pids:
            os.kill(pid, signal.SIGSTOP)
    before = own_time()
    time.sleep(0.6)
    assert 0 <= own_time() - before < 0.1
    for pid in pids:
        os.kill(pid, signal.SIGCONT)
    assert ask(bot) == "None"


def test_a_bot_cannot_stop_its_own_clock(bots):
    bot = bots.start(script("os.kill(os.getpid(), 19); return 'continued'"))
    assert ask(bot) == "'continued'"
    deadline, before = time.monotonic() + PATIENCE_S, bot._monitor.own_time()
    while bot._monitor.own_time() < before + 0.2:
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize(
    ("body", "limits"),
    [
        ("print('x' * 400_000, file=sys.stderr)", {"output_mb": 1}),
        ("end = time.process_time() + 0.4\nwhile time.process_time() < end: 0", {"cpu_seconds": 1}),
    ],
    ids=["output", "processor time"],
)
def test_limits_start_afresh_with_each_match(bots, body, limits):
    bot = bots.start(script(body), **limits)
    for turn_id in range(1, 5):
        bot._monitor.start_match()
        ask(bot, turn_id)
    with pytest.raises(BotFailed):
        for turn_id in range(5, 12):
            ask(bot, turn_id)
    assert bots.finish(bot).limit
