"""Timing and reporting for the benchmark scripts."""

import time
from collections.abc import Callable
from pathlib import Path

YARDSTICKS = Path(__file__).resolve().parents[2] / "shared" / "yardsticks"


def best_seconds(job: Callable[[], object], repeats: int = 3) -> float:
    """The fastest of `repeats` runs. Warm the kernels first."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def print_header() -> None:
    print("| job | measured | target | met |\n|---|---|---|---|")


def report(job: str, measured: str, target: str = "", met: bool | None = None) -> None:
    """Print one row of a Markdown table."""
    verdict = "" if met is None else "yes" if met else "**no**"
    print(f"| {job} | {measured} | {target} | {verdict} |", flush=True)
