"""A progress bar on stderr, for long jobs on a terminal."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

QUIET_SECONDS = 0.5


@contextmanager
def progress(description: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the amount done so far. Call it from one thread only."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield lambda done: None
        return
    show_at = time.monotonic() + QUIET_SECONDS

    @cache
    def bar() -> Callable[[float], None]:
        from rich.console import Console
        from rich.progress import Progress

        display = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
        task = display.add_task(description, total=total)
        return lambda done: display.update(task, completed=done)

    with ExitStack() as stack:
        yield lambda done: bar()(done) if time.monotonic() >= show_at else None
