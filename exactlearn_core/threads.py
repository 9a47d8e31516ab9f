"""Running the parts of a job in threads, and taking their results in order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

Part = TypeVar("Part")
Value = TypeVar("Value")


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

    Args:
        ahead: How many parts each worker may be ahead of the reader.
        waiting: Called now and then while the reader waits. Without it, one worker needs no thread.
        cancel: Called when the block ends, to tell the parts that still run to stop.
    """
    if workers == 1 and waiting is None:
        yield map(job, parts)
        return

    def result(future: Future[Value]) -> Value:
        while waiting and wait([future], timeout=0.1).not_done:
            waiting()
        return future.result()

    def results() -> Iterator[Value]:
        running: deque[Future[Value]] = deque()
        for part in parts:
            running.append(pool.submit(job, part))
            if len(running) > ahead * workers:
                yield result(running.popleft())
        while running:
            yield result(running.popleft())

    pool = ThreadPoolExecutor(workers)
    try:
        yield results()
    finally:
        if cancel:
            cancel()
        pool.shutdown(cancel_futures=True)
