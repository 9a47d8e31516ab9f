"""A progress bar on stderr, for long jobs on a terminal."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

QUIET_SECONDS = 0.5
_SCREEN = threading.Lock()  # one bar at a time, so jobs inside a job show none of their own


@contextmanager
def progress(description: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the amount done so far. Call it from one thread only."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield lambda done: None
        return
    show_at, bar, task = time.monotonic() + QUIET_SECONDS, None, None

    def report(done: float) -> None:
        nonlocal bar, task
        if bar is None and time.monotonic() >= show_at and _take_screen(stack):
            from rich.console import Console
            from rich.progress import Progress

            bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
            task = bar.add_task(description, total=total)
        if bar is not None and task is not None:
            bar.update(task, completed=done)

    with ExitStack() as stack:
        yield report


@contextmanager
def no_progress() -> Iterator[None]:
    """Show no bars, as in a worker process whose parent has one."""
    with ExitStack() as stack:
        _take_screen(stack)
        yield


def _take_screen(until: ExitStack) -> bool:
    if is_taken := _SCREEN.acquire(blocking=False):
        until.callback(_SCREEN.release)
    return is_taken
