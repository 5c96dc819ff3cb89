"""A server's use of the machine, from its own /metrics (which has these on Linux)."""

import os
import time
from pathlib import Path

from sixgun_server.bench.measuring import metric


def megabytes(server):
    return metric(server, "process_resident_memory_bytes") / 1e6


def cpu_seconds(server):
    return metric(server, "process_cpu_seconds_total")


def stolen_seconds():
    """Processor time that a virtual machine's host has given to others. It spoils latencies."""
    return int(Path("/proc/stat").read_text().split()[8]) / os.sysconf("SC_CLK_TCK")


def restart_seconds(server):
    """From a crash to a new process that hosts its ladders again."""
    server.kill()
    began = time.perf_counter()
    server.start()
    return time.perf_counter() - began
