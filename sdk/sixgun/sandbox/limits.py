"""What a sandbox may use, and the words for passing each limit."""

from collections.abc import Iterable

from sixgun.errors import BadSetup
from sixgun.v1.worker_service_pb2 import SandboxLimits, SandboxOutcome

MB = 1 << 20
MAX_TMP_FILES = 10_000

DEFAULT_LIMITS = SandboxLimits(
    memory_mb=1024,
    processes=64,
    tmp_mb=64,
    output_mb=8,
    cpu_seconds=600,
    load_seconds=60,
    build_seconds=180,
    build_memory_mb=2048,
)


def with_defaults(limits: SandboxLimits) -> SandboxLimits:
    """Replace each limit of 0 by its default."""
    merged = SandboxLimits()
    merged.MergeFrom(DEFAULT_LIMITS)
    merged.MergeFrom(limits)
    return merged


def for_build(limits: SandboxLimits) -> SandboxLimits:
    """Return the limits of a build. A compiler needs more memory and more of /tmp than a bot."""
    building = with_defaults(limits)
    building.memory_mb = building.build_memory_mb
    building.tmp_mb = max(building.tmp_mb, building.build_memory_mb)
    building.load_seconds = building.cpu_seconds = building.build_seconds
    return building


def describe_limit(limit: "SandboxOutcome.Limit.ValueType", limits: SandboxLimits) -> str:
    amount = {
        SandboxOutcome.LIMIT_MEMORY: f"{limits.memory_mb:,} MB of memory",
        SandboxOutcome.LIMIT_PROCESSES: f"{limits.processes:,} processes and threads",
        SandboxOutcome.LIMIT_TMP: f"{limits.tmp_mb:,} MB or {MAX_TMP_FILES:,} files in /tmp",
        SandboxOutcome.LIMIT_OUTPUT: f"{limits.output_mb:,} MB of output",
        SandboxOutcome.LIMIT_CPU: f"one core, and {limits.cpu_seconds:,} s of processor time",
        SandboxOutcome.LIMIT_TIME: f"{limits.load_seconds:,} s",
    }[limit]
    return f"it passed the limit of {amount}"


def parse_limits(settings: Iterable[str]) -> SandboxLimits:
    """Read limits that are written NAME=NUMBER."""
    limits, names = SandboxLimits(), SandboxLimits.DESCRIPTOR.fields_by_name
    for setting in settings:
        name, _, number = (part.strip() for part in setting.partition("="))
        if name not in names:
            raise BadSetup(f"unknown limit {name!r}; the limits are {', '.join(names)}")
        if not (number.isdecimal() and len(number) < 8 and int(number)):
            raise BadSetup(f"the limit {name} is a whole number from 1 to 9999999, not {number!r}")
        setattr(limits, name, int(number))
    return limits
