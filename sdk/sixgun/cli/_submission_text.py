"""Shows submissions in a terminal. Whatever a bot wrote goes through `printable`."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from sixgun.support.listing import as_dict, local_time, show_table
from sixgun.support.text import counted, printable

if TYPE_CHECKING:
    from sixgun.client import Client
    from sixgun.v1.submission_service_pb2 import GetRuntimeResponse, Run, Submission
    from sixgun.v1.worker_service_pb2 import SandboxOutcome

_FILES_SHOWN = 40
_MB = 1 << 20
_MEANINGS = {
    "pending": "It plays once it has passed validation: see `sixgun submissions`.",
    "active": "It is active, and plays with nothing running here.",
    "inactive": "It passed validation, but has been replaced or withdrawn.",
    "failed": "It failed validation.",
}


def title(submission: "Submission") -> str:
    return f"{submission.bot} {submission.version} on {submission.ladder}"


def status(message: "Submission | SandboxOutcome") -> str:
    return _word(message.Status, message.status)


def meaning(submission: "Submission") -> str:
    return _MEANINGS.get(status(submission), "")


def outcome_as_dict(outcome: "SandboxOutcome") -> dict[str, Any]:
    limit = _word(outcome.Limit, outcome.limit) if outcome.limit else None
    return as_dict(outcome) | {"status": status(outcome), "limit": limit}


def show_files(sizes: dict[str, int]) -> None:
    print(f"Sending {counted(len(sizes), 'file')}, {counted(sum(sizes.values()), 'byte')}:")
    shown = sorted(sorted(sizes, key=lambda name: -sizes[name])[:_FILES_SHOWN])
    for name in shown:
        print(f"{sizes[name]:>13,}  {printable(name)}")
    if len(sizes) > len(shown):
        print(f"and {counted(len(sizes) - len(shown), 'smaller file')}")


def show_submissions(found: Sequence["Submission"]) -> None:
    if not found:
        print("There are no submissions. Upload one with `sixgun submit BOT --ladder NAME`.")
        return
    named = ("ladder", "bot", "version", "status", "submitted")
    show_table(
        (*named, ">matches", ">failures", ">peak memory", ">peak time"),
        (
            (
                *(it.ladder, it.bot, it.version, status(it), local_time(it.submit_time)),
                *(it.matches, it.failures, _megabytes(it.peak_memory_bytes)),
                _seconds(it.peak_cpu_ms),
            )
            for it in found
        ),
    )
    if any(it.failures and it.status == it.STATUS_ACTIVE for it in found):
        print("An active version has failed in play: see `sixgun submissions logs --failed`.")


def show_run(run: "Run", ladder: str, bot: str) -> None:
    outcome = run.outcome
    match = f"match {outcome.match_id}" if outcome.match_id else "no match"
    print(
        printable(
            f"{local_time(run.end_time)}  {bot} {run.version} on {ladder}, {match}: "
            f"{status(outcome).replace('_', ' ')}, {_megabytes(outcome.peak_memory_bytes)}, "
            f"{_seconds(outcome.cpu_ms)} of processor time"
        )
    )
    show_outcome(outcome)


def show_outcome(outcome: "SandboxOutcome") -> None:
    """Print what a bot wrote and why it failed, marked so that it cannot pass for our own lines."""
    written, detail = outcome.stderr.rstrip(), outcome.detail.rstrip()
    for part in filter(None, (written, "" if detail in written else detail)):
        for line in part.split("\n"):
            print("  |", printable(line.removesuffix("\r").expandtabs()))


def show_runtime(offered: "GetRuntimeResponse") -> None:
    print(f"Slots: {offered.slots}, of which {offered.busy_slots} are busy.")
    for runtime in offered.runtimes:
        print(printable(f"Machine: {runtime.machine}"))
        for heading, versions in (("Programs", runtime.programs), ("Packages", runtime.packages)):
            listed = ", ".join(f"{name} {versions[name]}" for name in sorted(versions))
            print(printable(f"  {heading}: {listed}"))
    limits = (f"{field.name}={value}" for field, value in offered.limits.ListFields())
    print("Limits in the sandbox:", ", ".join(limits))
    print(
        f"Limits on an upload: {_megabytes(offered.archive_bytes)} packed, "
        f"{_megabytes(offered.unpacked_bytes)} unpacked, {offered.files:,} files"
    )


def warn_of_slots(online: "Client", submissions: Sequence["Submission"]) -> None:
    """Say so if the server lacks the slots to play these."""
    playing = {
        it.ladder for it in submissions if it.status in (it.STATUS_PENDING, it.STATUS_ACTIVE)
    }
    if not playing:
        return
    if not (slots := online.sandbox_runtime().slots):
        print("warning: the server has no worker running, so nothing plays yet", file=sys.stderr)
        return
    for ladder in online.ladders():
        needed = min(ladder.seats, len(ladder.submitted_bots))
        if ladder.name in playing and needed > slots:
            print(
                f"warning: a table on {printable(ladder.name)} has {ladder.seats} seats and the "
                f"server has {counted(slots, 'slot')}, so the other seats need house bots or "
                "connected ones",
                file=sys.stderr,
            )


def _word(enum: Any, number: int) -> str:
    names = {value: name for name, value in enum.items()}
    return str(names.get(number, "_unknown").partition("_")[2].lower())


def _megabytes(size: int) -> str:
    return f"{size / _MB:,.0f} MB"


def _seconds(ms: int) -> str:
    return f"{ms / 1000:.2f} s"
