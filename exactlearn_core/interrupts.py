"""Delaying Ctrl-C in code where a KeyboardInterrupt would hang or crash the program."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def interrupt_held() -> Iterator[Callable[[], None]]:
    """Hold back Ctrl-C until the yielded function is called, or the block ends.

    Raised inside `threading` or a pool, it can leave a lock taken, and the workers then never end.
    """
    handler = signal.getsignal(signal.SIGINT)
    if not _in_main_thread() or not callable(handler):
        yield lambda: None
        return
    held: list[Any] = []

    def deliver() -> None:
        if held and _in_main_thread():
            handler(*held.pop())

    signal.signal(signal.SIGINT, lambda *arguments: held.append(arguments))
    try:
        yield deliver
    finally:
        signal.signal(signal.SIGINT, handler)
        deliver()


def _in_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
