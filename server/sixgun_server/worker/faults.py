"""Decides whose fault a job's failure was. A bot is charged only for what it did."""

import signal
from dataclasses import dataclass

from sixgun.errors import BadBot, SixgunError
from sixgun.runtime.checker import BotFailed, Cause, LoadFailed
from sixgun.sandbox.errors import BuildFailed
from sixgun.v1.worker_service_pb2 import SandboxOutcome
from sixgun_server.logging_setup import where_raised

KILLS_EXCUSED = 3
"""A bot can send itself a signal too, so only this many recent kills are put down to others."""

_SIGNALS_FROM_OUTSIDE = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


@dataclass(frozen=True, slots=True)
class Evidence:
    error: Exception
    is_validation: bool = False
    passed_limit: bool = False
    """The monitor stopped the sandbox for one of its stated limits."""
    is_validated_runtime: bool = True
    machine_trouble: str = ""
    """What is wrong with the worker itself: it cannot run a trivial job, or has lost files."""
    saw_oom_kill: bool = False
    earlier_kills: int = 0
    """How often this version has lately been ended by a signal that nothing explains."""


@dataclass(frozen=True, slots=True)
class Verdict:
    status: "SandboxOutcome.Status.ValueType"
    cause: "SandboxOutcome.Cause.ValueType" = SandboxOutcome.CAUSE_UNSPECIFIED
    reason: str = ""
    """What to say in place of the bot's own failure, if that would mislead."""


def judge(evidence: Evidence) -> Verdict:
    """Apply the rule. What cannot be put down to the bot is ours.

    Time needs no rule here: a bot's clocks run only while it has a processor (`own_time`).
    """
    error, ours = evidence.error, SandboxOutcome.STATUS_WORKER_FAILED
    status, failure = _bots_status(error), failure_of(error)
    if status == SandboxOutcome.STATUS_CRASHED and evidence.passed_limit:
        return Verdict(status)
    if evidence.machine_trouble:
        return Verdict(ours, reason=evidence.machine_trouble)
    if status is None:
        if evidence.is_validation:
            return Verdict(ours, SandboxOutcome.CAUSE_THIS_UPLOAD)
        return Verdict(ours)
    if not evidence.passed_limit:
        if evidence.saw_oom_kill:
            return Verdict(ours, reason="the worker's machine ran out of memory")
        if was_killed(failure) and evidence.earlier_kills < KILLS_EXCUSED:
            return Verdict(ours, reason=f"it was ended from outside its sandbox: {failure}")
    if not (evidence.is_validation or evidence.is_validated_runtime):
        return Verdict(ours, SandboxOutcome.CAUSE_OTHER_RUNTIME)
    return Verdict(status)


def failure_of(error: Exception) -> BotFailed | None:
    if isinstance(error, LoadFailed):
        return error.failure
    return error if isinstance(error, BotFailed) else None


def was_killed(failure: BotFailed | None) -> bool:
    """Bubblewrap gives 128 more than its child's signal. Its own death gives a negative status."""
    status = failure and failure.exit_status
    return any(status in (128 + number, -number) for number in _SIGNALS_FROM_OUTSIDE)


def describe(error: Exception) -> str:
    """Say what failed. The message of an error in our own code could hold a card."""
    if isinstance(error, BuildFailed):
        return error.outcome.detail
    if isinstance(error, OSError):
        return f"the worker's machine failed: {error.strerror or error}"
    if isinstance(error, BotFailed | SixgunError):
        return str(error)
    return f"the worker's own code failed: {where_raised(error)}"


def _bots_status(error: Exception) -> "SandboxOutcome.Status.ValueType | None":
    """Return the status that the bot gets if it is to blame, or None if it cannot be."""
    if (failure := failure_of(error)) and failure.cause is Cause.STOPPED:
        return None
    if isinstance(error, BuildFailed):
        return SandboxOutcome.STATUS_BUILD_FAILED
    if isinstance(error, BadBot):
        return SandboxOutcome.STATUS_LOAD_FAILED
    return SandboxOutcome.STATUS_CRASHED if failure else None
