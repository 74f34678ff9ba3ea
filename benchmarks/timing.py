"""Timing calls and commands, and printing the figures as Markdown."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

BIN = Path(sys.executable).parent
PEAK_PROGRAM = """import resource, subprocess, sys
subprocess.check_call(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def measure_seconds(function, *arguments, **options):
    start = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start


def time_command(*words, cwd=None, repeats=1):
    """Median seconds, start-up included."""
    options = {"cwd": cwd, "check": True, "capture_output": True}
    call = list(map(str, words))
    return statistics.median(
        measure_seconds(subprocess.run, call, **options) for _ in range(repeats)
    )


def measure_command(*words, threads=1):
    """Return the seconds and the peak resident GB of a command."""
    # A child's peak starts at its parent's size, so a small process stands between them.
    command, start = (
        [sys.executable, "-c", PEAK_PROGRAM, *map(str, words), "-q"],
        time.perf_counter(),
    )
    output = subprocess.check_output(command, env=os.environ | {"OMP_NUM_THREADS": str(threads)})
    return time.perf_counter() - start, int(output.split()[-1]) / 1e6


def _format_cell(value):
    if isinstance(value, str):
        return value
    return f"{value:,.0f}" if isinstance(value, int) or value >= 100 else f"{value:#.3g}"


def print_row(*cells):
    print(f"| {' | '.join(map(_format_cell, cells))} |", flush=True)


def print_header(*names):
    print_row(*names)
    print(f"|---|{'--:|' * (len(names) - 1)}")


def print_comparison_header():
    print_header("Step and input", "lexdiff, s", "Peer, s", "Ratio")


def print_comparison(label, our_seconds, peer_seconds):
    print_row(label, our_seconds, peer_seconds, peer_seconds / our_seconds)
