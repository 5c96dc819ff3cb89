"""The rule for whose fault a failure was, row by row."""

import errno

import pytest

from sixgun.runtime.checker import BotFailed, Cause, LoadFailed
from sixgun.sandbox.errors import BuildFailed, SandboxUnavailable
from sixgun.v1.worker_service_pb2 import SandboxOutcome
from sixgun_server.worker.faults import KILLS_EXCUSED, Evidence, describe, judge

pytestmark = pytest.mark.quick

CRASH = BotFailed("exit", "it exited", Cause.EXIT, 1)
KILLED = BotFailed("exit", "it was killed", Cause.EXIT, 137)
LIMIT = BotFailed("limit", "too much memory", Cause.LIMIT)
UNBUILT = BuildFailed(SandboxOutcome(detail="no such header"))
UNLOADED = LoadFailed("no module")
UNLOADED.failure = CRASH
FULL = OSError(errno.ENOSPC, "No space left on device", "/a/path/of/the/worker")


@pytest.mark.parametrize(
    ("evidence", "status", "cause"),
    [
        (Evidence(CRASH), "CRASHED", ""),
        (Evidence(UNLOADED), "LOAD_FAILED", ""),
        (Evidence(UNBUILT, is_validation=True), "BUILD_FAILED", ""),
        (Evidence(LIMIT, passed_limit=True, is_validated_runtime=False), "CRASHED", ""),
        (Evidence(LIMIT, passed_limit=True, saw_oom_kill=True), "CRASHED", ""),
        (Evidence(KILLED, earlier_kills=KILLS_EXCUSED), "CRASHED", ""),
        (Evidence(CRASH, is_validated_runtime=False), "WORKER_FAILED", "OTHER_RUNTIME"),
        (Evidence(UNLOADED, is_validated_runtime=False), "WORKER_FAILED", "OTHER_RUNTIME"),
        (Evidence(UNBUILT, is_validated_runtime=False), "WORKER_FAILED", "OTHER_RUNTIME"),
        (Evidence(KILLED), "WORKER_FAILED", ""),
        (Evidence(KILLED, saw_oom_kill=True, earlier_kills=99), "WORKER_FAILED", ""),
        (Evidence(UNLOADED, machine_trouble="the disk is full"), "WORKER_FAILED", ""),
        (Evidence(BotFailed("closed", "stopped", Cause.STOPPED)), "WORKER_FAILED", ""),
        (Evidence(SandboxUnavailable("no bubblewrap")), "WORKER_FAILED", ""),
        (Evidence(KeyError("ours")), "WORKER_FAILED", ""),
        (Evidence(FULL, is_validation=True, machine_trouble="full"), "WORKER_FAILED", ""),
        (Evidence(FULL, is_validation=True), "WORKER_FAILED", "THIS_UPLOAD"),
        (Evidence(OverflowError(), is_validation=True), "WORKER_FAILED", "THIS_UPLOAD"),
    ],
)
def test_a_bot_is_charged_only_for_what_it_did(evidence, status, cause):
    verdict = judge(evidence)
    assert SandboxOutcome.Status.Name(verdict.status) == f"STATUS_{status}"
    assert SandboxOutcome.Cause.Name(verdict.cause) == f"CAUSE_{cause or 'UNSPECIFIED'}"


def test_an_entrant_is_told_neither_the_workers_paths_nor_our_exceptions_texts():
    assert describe(FULL) == "the worker's machine failed: No space left on device"
    assert "ace of spades" not in describe(KeyError("ace of spades"))
