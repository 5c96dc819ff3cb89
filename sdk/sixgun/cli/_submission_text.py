"""Shows submissions in a terminal. Whatever a bot wrote goes through `printable`."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TextIO

from sixgun.support.listing import as_dict, local_time, show_table
from sixgun.support.text import counted, printable

if TYPE_CHECKING:
    from sixgun.client import Client
    from sixgun.v1.ladder_service_pb2 import Ladder
    from sixgun.v1.submission_service_pb2 import GetRuntimeResponse, Run, Submission
    from sixgun.v1.worker_service_pb2 import SandboxOutcome

_FILES_SHOWN = 40
_MB = 1 << 20


def title(submission: "Submission") -> str:
    return f"{submission.bot} {submission.version} on {submission.ladder}"


def status(message: "Submission | SandboxOutcome") -> str:
    return _word(message.Status, message.status)


def meaning(submission: "Submission", ladder: "Ladder | None") -> str:
    """Say what a version's status means. It "plays" only if nothing qualifies that."""
    hindrance = _hindrance(submission, ladder)
    match status(submission):
        case "pending":
            return f"It has not been validated yet: see `sixgun submissions`. {hindrance}".strip()
        case "active" if hindrance or submission.finals:
            return f"It is active on the ladder. {hindrance}".strip()
        case "active":
            return "It is active, and plays with nothing running here."
        case "inactive" if submission.HasField("validation"):
            return "It passed validation, but has been replaced or withdrawn."
        case "inactive":
            return "It was replaced or withdrawn before its validation."
        case "failed":
            return "It failed validation."
    return ""


def show_prospects(online: "Client", submission: "Submission") -> None:
    """Print whether a version plays on its ladder, and in each coming final."""
    ladder = next((it for it in online.ladders() if it.name == submission.ladder), None)
    show_lines(meaning(submission, ladder), *submission.finals)


def show_notes(online: "Client", found: Sequence["Submission"]) -> None:
    """Print what holds up each bot's active and newest versions, and what plays in each final."""
    ladders, seen = {it.name: it for it in online.ladders()}, set()
    for it in found:
        is_newest = (it.ladder, it.bot) not in seen
        seen.add((it.ladder, it.bot))
        is_current = it.status in (it.STATUS_ACTIVE, it.STATUS_PENDING)
        notes = [_hindrance(it, ladders.get(it.ladder))] if is_current else []
        notes += it.finals if is_current or is_newest else []
        show_lines(*(f"{title(it)}: {note}" for note in notes if note))


def show_lines(*texts: str, file: TextIO | None = None) -> None:
    for text in filter(None, texts):
        print(*map(printable, text.split("\n")), sep="\n", file=file)


def _hindrance(submission: "Submission", ladder: "Ladder | None") -> str:
    if submission.waiting:
        return submission.waiting[0].upper() + submission.waiting[1:].rstrip(".") + "."
    if ladder is None or ladder.closed:
        return f"Ladder {submission.ladder} is closed, so it gets no rated matches."
    if ladder.paused:
        return f"Ladder {submission.ladder} is paused, so it gets no matches for now."
    return ""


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
