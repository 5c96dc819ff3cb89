"""Bots that use too much. Each stops by itself at a few times its limit, in case a guard fails."""

import time

import pytest

from sixgun.runtime.process import BotFailed
from sixgun.sandbox import monitor, throttle
from sixgun.sandbox.output import OutputLog
from sixgun.sandbox.throttle import Throttle
from sixgun.v1.worker_service_pb2 import SandboxOutcome
from tests.sandbox.bots import PATIENCE_S, ask, script

LIMITS = {"memory_mb": 60, "processes": 8, "tmp_mb": 2, "output_mb": 1}
FORK = "os.fork() or (%s, time.sleep(100), os._exit(0))"
HOGS = {
    "memory": ("MEMORY", "sys.kept = b'x' * (100 << 20)"),
    "memory in children": ("MEMORY", "for _ in range(4): " + FORK % "b'x' * (25 << 20)"),
    "shared memory": (
        "MEMORY",
        "import mmap; sys.m = mmap.mmap(-1, 100 << 20)\n"
        "for _ in range(100): sys.m.write(bytes(1 << 20))",
    ),
    "processes": ("PROCESSES", "for _ in range(12): " + FORK % "0"),
    "threads": (
        "PROCESSES",
        "from threading import Thread\n"
        "for _ in range(12): Thread(target=time.sleep, args=(100,)).start()",
    ),
    "standard error": ("OUTPUT", "for _ in range(3000): print('x' * 1000, file=sys.stderr)"),
    "stray lines": ("OUTPUT", "print('y\\n' * 5000)"),
    "blank lines": ("OUTPUT", "print('\\n' * (3 << 20))"),
    "a large file": ("TMP", "open('/tmp/big', 'wb', 0).write(bytes(8 << 20))"),
    "many files": ("TMP", "for n in range(11_000): open(f'/tmp/{n}', 'w').close()"),
}


@pytest.mark.parametrize("hog", HOGS)
def test_a_hog_is_stopped_alone_and_told_why(bots, hog):
    limit, code = HOGS[hog]
    neighbour = bots.start(script("return 'alive'"), **LIMITS)
    bot = bots.start(script(f"{code}\ntime.sleep(100)"), **LIMITS)
    with pytest.raises(BotFailed):
        ask(bot)
    outcome = bots.finish(bot)
    assert SandboxOutcome.Limit.Name(outcome.limit) == f"LIMIT_{limit}"
    assert outcome.detail.startswith("it passed the limit of ")
    assert len(outcome.stderr.encode()) <= 64 << 10
    assert ask(neighbour) == "'alive'"
    assert not bots.finish(neighbour).limit


def test_a_bot_that_fills_tmp_and_crashes_at_once_is_told_why(bots):
    bot = bots.start(script("open('/tmp/x', 'wb', 0).write(bytes(8 << 20)); os._exit(1)"), **LIMITS)
    with pytest.raises(BotFailed):
        ask(bot)
    assert bots.finish(bot).limit == SandboxOutcome.LIMIT_TMP


def test_between_samples_the_kernel_bounds_processes_memory_and_tmp(bots, monkeypatch):
    monkeypatch.setattr(monitor, "_SAMPLE_EVERY_S", 1000)
    forks = "for _ in range(40): " + FORK % "0"
    assert bots.note(forks, **LIMITS) == "BlockingIOError EAGAIN"
    # Each sandbox has its own count, although all of them run as one user.
    assert bots.note("for _ in range(6): " + FORK % "0", **LIMITS) == "None"
    allocate = "import mmap; mmap.mmap(-1, 300 << 20, mmap.MAP_PRIVATE)"
    assert bots.note(allocate, **LIMITS) == "OSError ENOMEM"
    assert bots.note("open('/tmp/x', 'wb').write(bytes(8 << 20))", **LIMITS) == "OSError ENOSPC"


def test_a_bot_is_stopped_at_its_total_processor_time(bots):
    bot = bots.start(script("while time.process_time() < 5: pass"), cpu_seconds=1)
    with pytest.raises(BotFailed):
        ask(bot)
    outcome = bots.finish(bot)
    assert outcome.limit == SandboxOutcome.LIMIT_CPU and outcome.cpu_ms >= 1000


def test_a_bot_that_spins_on_its_opponents_time_is_paused_until_its_turn(bots, monkeypatch):
    monkeypatch.setattr(throttle, "BURST_S", 0.1)
    monkeypatch.setattr(throttle, "IDLE_SHARE", 0)
    bot = bots.start(
        script("""
        import signal, threading
        def spin():
            while time.process_time() < 10: pass
        if not hasattr(sys, "woken"):
            sys.woken = []
            signal.signal(signal.SIGCONT, lambda *_: sys.woken.append(1))
            threading.Thread(target=spin, daemon=True).start()
        return bool(sys.woken), time.process_time() < 10
    """)
    )
    ask(bot, 1)
    deadline = time.monotonic() + PATIENCE_S
    while not bot.is_paused:
        assert time.monotonic() < deadline
        time.sleep(0.01)
    assert ask(bot, 2) == "(True, True)"
    assert not bots.finish(bot).limit


@pytest.mark.parametrize(
    ("on_turn", "cores", "share"), [(True, 1, 1), (True, 8, 1), (False, 2, 0.05)]
)
def test_the_throttle_gives_one_core_on_a_turn_and_little_otherwise(on_turn, cores, share):
    bucket, used = Throttle(0), 0
    bucket.set_on_turn(on_turn, 0)
    for tick in range(1, 20_001):
        used += 0 if bucket.must_pause else cores * 0.05
        bucket.charge(used, tick * 0.05)
        assert not bucket.is_runaway
    assert used == pytest.approx(1000 * share, abs=2)
    bucket.charge(used + 30, 1000)
    assert bucket.is_runaway


def test_the_outcome_has_the_log_and_the_peak_memory(bots):
    bot = bots.start(script("sys.kept = b'x' * (40 << 20); print('hm', file=sys.stderr)"))
    ask(bot)
    outcome = bots.finish(bot)
    assert "hm" in outcome.stderr
    assert 40 << 20 < outcome.peak_memory_bytes < 80 << 20


def test_a_long_log_keeps_both_ends_whatever_its_bytes():
    log = OutputLog()
    for part in (b"first", b"\xff\0" * 100_000, b"last"):
        log.add(part)
    text = log.text()
    assert text.startswith("first??") and text.endswith("??last") and "bytes left out" in text
    assert len(text.encode()) <= 64 << 10
