"""The machine that a bot sees: one core, and the memory of its limit, whatever the host has.

Runtimes size their heaps and thread pools from these files and variables.
"""

import re
from functools import cache
from pathlib import Path

from sixgun.sandbox.limits import MB

USER_ID = 1000
HOST_NAME = "sandbox"

_HEAP_SHARE = 0.7
"""The rest of the limit is for a runtime's code, stacks and young objects."""
_CPU = "/sys/devices/system/cpu"
_THREAD_COUNTS = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"),
    *("GOMAXPROCS", "DOTNET_PROCESSOR_COUNT"),
)


def variables(memory_mb: int) -> dict[str, str]:
    """Return settings for the runtimes that ask the kernel. A bot's own flags override them."""
    heap_mb = max(int(_HEAP_SHARE * memory_mb), 1)
    java = (
        f"-XX:MaxRAM={memory_mb}m -XX:MaxRAMPercentage={100 * _HEAP_SHARE:.0f} "
        "-XX:ActiveProcessorCount=1 -XX:-UsePerfData"
    )
    return dict.fromkeys(_THREAD_COUNTS, "1") | {
        "JAVA_TOOL_OPTIONS": java,
        "NODE_OPTIONS": f"--max-old-space-size={heap_mb}",
        "GOMEMLIMIT": f"{heap_mb}MiB",
        "DOTNET_GCHeapHardLimit": f"{heap_mb * MB:#x}",
        # This needs memfd_create.
        "DOTNET_EnableWriteXorExecute": "0",
    }


def files(memory_mb: int) -> dict[str, str]:
    """Return the text of each file that libraries expect on any Linux machine, by its path."""
    memory = dict.fromkeys(("MemTotal", "MemFree", "MemAvailable"), memory_mb << 10)
    memory |= dict.fromkeys(("Buffers", "Cached", "Active", "Inactive", "Shmem"), 0)
    memory |= dict.fromkeys(("SReclaimable", "SwapTotal", "SwapFree"), 0)
    times = " 0" * 10
    topology = dict.fromkeys(("core_id", "physical_package_id"), "0")
    topology |= dict.fromkeys(("thread_siblings_list", "core_siblings_list"), "0")
    lines = {
        "/proc/meminfo": "\n".join(f"{name}: {size:>12} kB" for name, size in memory.items()),
        "/proc/cpuinfo": _one_processor(),
        "/proc/stat": f"cpu {times}\ncpu0{times}\nintr 0\nctxt 0\n{_boot_time()}",
        f"{_CPU}/online": "0",
        f"{_CPU}/present": "0",
        # Allocators index arrays of this size by the real number of the core that they run on.
        f"{_CPU}/possible": _host_file(f"{_CPU}/possible").strip() or "0",
        f"{_CPU}/kernel_max": "8191",
        **{f"{_CPU}/cpu0/topology/{name}": value for name, value in topology.items()},
        "/sys/fs/cgroup/memory.max": str(memory_mb * MB),
        "/sys/fs/cgroup/cpu.max": "100000 100000",
        "/etc/passwd": f"bot:x:{USER_ID}:{USER_ID}::/tmp:/bin/sh",
        "/etc/group": f"bot:x:{USER_ID}:",
        "/etc/hosts": f"127.0.0.1 localhost {HOST_NAME}",
    }
    return {path: f"{text}\n" for path, text in lines.items()}


@cache
def _one_processor() -> str:
    """Return the host's first processor, whose flags say which instructions it has."""
    first = _host_file("/proc/cpuinfo").partition("\n\n")[0]
    return re.sub(r"(?m)^(siblings|cpu cores)(\s*: )\d+", r"\1\g<2>1", first) + "\n"


@cache
def _boot_time() -> str:
    return "".join(re.findall(r"btime \d+", _host_file("/proc/stat")))


@cache
def _host_file(path: str) -> str:
    try:
        return Path(path).read_text(errors="replace")
    except (FileNotFoundError, PermissionError):
        return ""
