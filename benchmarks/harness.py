"""Timing and reporting for the benchmark scripts."""

import subprocess
import sys
import time
from collections.abc import Callable


def best_seconds(job: Callable[[], object], repeats: int = 3) -> float:
    """The fastest of `repeats` runs. Warm the kernels first."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def print_header() -> None:
    print("| job | measured |\n|---|---|")


def report(job: str, measured: str) -> None:
    """Print one row of a Markdown table."""
    print(f"| {job} | {measured} |", flush=True)


def megabytes_beyond(setup: str, job: str) -> float:
    """How far `job` raises the peak memory of a fresh process that has run `setup`. Linux only."""
    peak = "int(re.search(r'VmHWM:\\s*(\\d+)', open('/proc/self/status').read())[1])"
    script = f"import re\n{setup}\nbefore = {peak}\n{job}\nprint({peak} - before)"
    return int(subprocess.check_output([sys.executable, "-c", script])) * 1024 / 1e6


def run_parts(*parts: Callable[[], None]) -> None:
    """Run the parts named on the command line, or all."""
    by_name = {part.__name__: part for part in parts}
    print_header()
    for name in sys.argv[1:] or by_name:
        by_name[name]()
