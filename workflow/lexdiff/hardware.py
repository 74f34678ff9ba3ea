"""The memory and the CPU cores that this process may use."""

import os
from pathlib import Path

import psutil

from lexdiff.errors import LexdiffError
from lexdiff.progress import logger

CGROUP_LIMIT_FILE = Path("/sys/fs/cgroup/memory.max")


def get_memory_limit() -> int:
    """Return the lowest memory limit in bytes: the machine's, the cgroup's or the Slurm job's."""
    limits = [psutil.virtual_memory().total]
    if CGROUP_LIMIT_FILE.exists() and (text := CGROUP_LIMIT_FILE.read_text().strip()).isdigit():
        limits.append(int(text))
    if megabytes := int(os.environ.get("SLURM_MEM_PER_NODE", "0")):
        limits.append(megabytes << 20)
    return min(limits)


def require_memory(model: str, required_bytes: int, remedy: str) -> None:
    """Log that `model` needs `required_bytes`, or raise with `remedy` if that exceeds the limit."""
    message = f"{model} needs {required_bytes / 1e6:,.1f} MB of memory"
    if required_bytes > (limit := get_memory_limit()):
        raise LexdiffError(f"{message}, but the limit is {limit / 1e6:,.1f} MB. {remedy}")
    logger.info(message)


def count_usable_cores() -> int:
    """Return OMP_NUM_THREADS if set, else the physical cores within the affinity mask."""
    thread_count = os.environ.get("OMP_NUM_THREADS", "")
    if thread_count.isdigit() and int(thread_count):
        return int(thread_count)
    return min(psutil.cpu_count(logical=False) or 1, os.process_cpu_count() or 1)
