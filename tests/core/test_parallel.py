import threading
import time

import pytest

from exactlearn_core.parallel import in_order


@pytest.mark.parametrize("workers", [1, 3])
def test_results_come_in_order_and_little_runs_ahead(workers):
    started = []

    def job(part):
        started.append(part)
        time.sleep(0.002 * (part % 3 == 0))
        return -part

    with in_order(job, range(40), workers) as results:
        for part, value in zip(range(40), results, strict=True):
            assert value == -part
            assert max(started) <= part + 2 * workers


def test_an_error_cancels_the_parts_that_still_run():
    stopped, was_told = threading.Event(), []
    running = threading.Barrier(2)

    def job(part):
        running.wait(30)
        if part == 0:
            raise ZeroDivisionError
        was_told.append(stopped.wait(30))

    with pytest.raises(ZeroDivisionError), in_order(job, range(2), 2, cancel=stopped.set) as found:
        list(found)
    assert was_told == [True]


def test_the_reader_is_called_while_it_waits():
    called = threading.Event()
    with in_order(called.wait, [30], 1, waiting=called.set) as results:
        assert list(results) == [True]
