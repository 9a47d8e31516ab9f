"""Using several cores: how many workers a job gets, and running its parts in threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import TypeVar

from exactlearn_core.errors import InputError
from exactlearn_core.interrupts import interrupt_held
from exactlearn_core.numbers import whole_number

Part = TypeVar("Part")
Value = TypeVar("Value")


def count_workers(n_jobs: int | None) -> int:
    """Resolve `n_jobs`: as given, else as in `joblib.parallel_config`, else all cores.

    Negative numbers count back from all cores, as in joblib.
    """
    import joblib

    if n_jobs is None:
        n_jobs = joblib.parallel.get_active_backend()[1] or -1
    n_jobs = whole_number("n_jobs", n_jobs, -1024, 1024)
    if n_jobs == 0:
        raise InputError("n_jobs must not be 0: use 1 for one worker or -1 for all cores")
    return n_jobs if n_jobs > 0 else max(int(joblib.cpu_count()) + 1 + n_jobs, 1)


@contextmanager
def in_order(
    job: Callable[[Part], Value],
    parts: Iterable[Part],
    workers: int,
    *,
    ahead: int = 2,
    waiting: Callable[[], object] | None = None,
    cancel: Callable[[], object] | None = None,
) -> Iterator[Iterator[Value]]:
    """Yield `map(job, parts)`. Unlike joblib, it never runs far ahead, which would fill the memory.

    Threads start with the block, so the reader can do work of its own before it reads.

    Args:
        ahead: How many parts each worker may be ahead of the reader.
        waiting: Called now and then while the reader waits. Without it, one worker needs no thread.
        cancel: Called when the block ends, to tell the parts that still run to stop.
    """
    if workers == 1 and waiting is None:
        yield map(job, parts)
        return

    from concurrent.futures import Future, ThreadPoolExecutor, wait

    running: deque[Future[Value]] = deque()
    unstarted = iter(parts)

    def start_more() -> None:
        due = list(islice(unstarted, ahead * workers + 1 - len(running)))
        with interrupt_held():
            running.extend(pool.submit(job, part) for part in due)

    def results() -> Iterator[Value]:
        while running:
            with interrupt_held() as deliver_interrupt:
                while wait([running[0]], timeout=0.1).not_done:
                    deliver_interrupt()
                    if waiting:
                        waiting()
                value = running.popleft().result()
            yield value
            start_more()

    pool = ThreadPoolExecutor(workers)
    try:
        start_more()
        yield results()
    finally:
        if cancel:
            cancel()
        pool.shutdown(cancel_futures=True)
