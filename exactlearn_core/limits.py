"""Refusing a job that would not fit in memory before it starts, and saying what would fit."""

import os
import re
import sys
from bisect import bisect_left
from collections.abc import Callable, Iterator
from pathlib import Path

from exactlearn_core.errors import InputError, TooLargeError

# A job of up to this many bytes runs unchecked: asking the system would take longer than the job.
ALWAYS_FITS = 32 * 2**20
MEMORY_VARIABLE = "EXACTLEARN_MEMORY"

_SIZE = re.compile(r"(\d+\.?\d*(?:e\d\d?)?|\.\d+) *(?:([kmgt])(i?))?b?", re.IGNORECASE)
_MEMBERSHIP = Path("/proc/self/cgroup")
_CGROUPS = Path("/sys/fs/cgroup")
# Linux limits a container's memory through control groups, which come in two versions. The key is
# the controller's name in _MEMBERSHIP, empty in version 2. The values name the file with the limit,
# the file with the use, and the prefix of those statistics that include subgroups.
_CGROUP_FILES = {
    "": ("memory.max", "memory.current", ""),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}


def available_memory() -> int:
    """Bytes that this process can still take, under the machine's, container's and own limits."""
    import psutil

    room = [psutil.virtual_memory().available]
    if sys.platform == "linux":
        process = psutil.Process()
        used = process.memory_info()
        for kind, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            limit = process.rlimit(kind)[0]
            if limit != psutil.RLIM_INFINITY:
                room.append(limit - taken)
        room.extend(_room_in_cgroups())
    return max(int(min(room)), 0)


def _room_in_cgroups() -> Iterator[int]:
    """The bytes left under the limit of this process's control group, and of each one above it."""
    for line in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else ():
        _, controller, name = line.split(":", 2)
        if controller not in _CGROUP_FILES:
            continue
        limit, use, prefix = _CGROUP_FILES[controller]
        group = Path(name.lstrip("/"))
        for level in (group, *group.parents):
            folder = _CGROUPS / controller / level
            try:
                room = int((folder / limit).read_text()) - int((folder / use).read_text())
                stats = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
            except (OSError, ValueError):  # not visible from this container, or "max"
                continue
            # Files that were read stay in the page cache, which the system frees when it must.
            page_cache = (stats.get(prefix + kind, 0) for kind in ("active_file", "inactive_file"))
            yield room + sum(map(int, page_cache))


def memory_budget() -> int:
    """Bytes that one job may plan to use: the user's limit, or else most of what is available."""
    setting = os.environ.get(MEMORY_VARIABLE, "").strip()
    return max(_read_size(setting) if setting else available_memory() * 9 // 10, ALWAYS_FITS)


def _read_size(text: str) -> int:
    # A bare 8 could mean gigabytes, or megabytes as in Slurm, and is no use as bytes.
    if (match := _SIZE.fullmatch(text)) and float(match[1]) >= (1e-9 if match[2] else 10**6):
        power = " kmgt".index((match[2] or " ").lower())
        return int(float(match[1]) * (1024 if match[3] else 1000) ** power)
    raise InputError(f"{MEMORY_VARIABLE} must be a size such as 8GB or 500MiB, not {text!r}")


def describe_budget(budget: float) -> str:
    """The budget as refusals name it, with the way to change it."""
    if os.environ.get(MEMORY_VARIABLE, "").strip():
        return f"the {format_bytes(budget)} of memory that {MEMORY_VARIABLE} allows"
    return f"the {format_bytes(budget)} of memory available ({MEMORY_VARIABLE} sets another limit)"


def budget_for(size: float) -> int:
    """The budget to hold `size` against. For a small job it saves asking the system."""
    return ALWAYS_FITS if size <= ALWAYS_FITS else memory_budget()


def require_memory(job: str, size: int, remedy: str) -> None:
    """Refuse `job` if its `size` in bytes is over the budget."""
    if size > (budget := budget_for(size)):
        raise TooLargeError(
            f"{job} needs about {format_bytes(size)} of memory, more than "
            f"{describe_budget(budget)}; {remedy}"
        )


def require_memory_at(job: str, name: str, wanted: int, size_of: Callable[[int], float]) -> None:
    """Refuse `job` if it is too large with `name` at `wanted`, and say which value would fit."""
    if largest_fitting(size_of, ALWAYS_FITS, wanted) == wanted:
        return
    if (fits := largest_fitting(size_of, budget := memory_budget(), wanted)) < wanted:
        raise TooLargeError(
            f"{job} of {name} {wanted:,} needs more than {describe_budget(budget)}; "
            f"{name} {fits} would fit"
        )


def largest_fitting(size_of: Callable[[int], float], limit: float, wanted: int) -> int:
    """The largest n up to `wanted` with `size_of(n) <= limit`, or 0. Sizes must grow with n.

    It searches from below, so `size_of` is never asked about a job far past the limit.
    """
    fits, trial = 0, min(16, wanted)
    while size_of(trial) <= limit:
        if trial == wanted:
            return wanted
        fits, trial = trial, min(2 * trial, wanted)
    return fits + bisect_left(range(fits + 1, trial), True, key=lambda n: size_of(n) > limit)


def format_bytes(size: float) -> str:
    """Write a size in decimal units.

    >>> format_bytes(1_234_000_000)
    '1.23 GB'
    """
    for unit in ("bytes", "kB", "MB", "GB", "TB"):
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:.3g} PB"
