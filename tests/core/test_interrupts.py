import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from analysis.learning.positions.index import PositionIndex
from exactlearn_core.interrupts import interrupt_held
from exactlearn_core.parallel import in_order


@pytest.fixture(autouse=True)
def usual_handler():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


def ctrl_c():
    signal.raise_signal(signal.SIGINT)


@pytest.mark.parametrize("asks", [False, True])
def test_ctrl_c_waits_for_the_call_or_the_end(asks):
    reached = []

    def block():
        with interrupt_held() as deliver:
            ctrl_c()
            reached.append("call")
            if asks:
                deliver()
            reached.append("end")

    with pytest.raises(KeyboardInterrupt):
        block()
    assert reached == (["call"] if asks else ["call", "end"])


def test_a_pool_is_not_interrupted_halfway(monkeypatch):
    submit, submitted, cancelled = ThreadPoolExecutor.submit, [], threading.Event()

    def interrupted(*arguments):
        ctrl_c()
        submitted.append(submit(*arguments))
        return submitted[-1]

    monkeypatch.setattr(ThreadPoolExecutor, "submit", interrupted)
    with (
        pytest.raises(KeyboardInterrupt),
        in_order(cancelled.wait, [30], 2, cancel=cancelled.set) as results,
    ):
        list(results)
    assert [future.result() for future in submitted] == [True]


def test_a_job_can_run_outside_the_main_thread():
    def job():
        with in_order(abs, [-1, -2], 2) as results:
            return list(results)

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(job).result() == [1, 2]


def test_ctrl_c_inside_a_kernel_stays_a_keyboard_interrupt():
    register, positions = PositionIndex(4), np.zeros((2**20, 4), np.uint32)
    register.positions = np.empty((len(positions) + 1, 4), np.uint32)
    hashes = np.zeros(len(positions), np.uint64)
    register.numbers(positions, hashes)

    def work():
        threading.Timer(0.02, ctrl_c).start()
        for _ in range(10_000):
            register.numbers(positions, hashes)

    with pytest.raises(KeyboardInterrupt):
        work()
