import os
import subprocess
import sys
import threading
from functools import partial

import joblib
import numpy as np
import pytest

from analysis import RothErev, SignalingGame
from exactlearn_core.workers import count_workers
from validate import InputError, TooLargeError, simulate_learning, sweep
from validate.sweeps import running

GRID = {"a": [1, 2, 3], "b": ["x", "y"]}


@pytest.fixture
def draw():
    def draw(a, b, rng):  # local, so that workers get its code and need not import this file
        return {"value": a + rng.random()}

    return draw


@pytest.fixture
def computed(monkeypatch):
    """The cells that have really run."""
    cells, run = [], running._run
    monkeypatch.setattr(running, "_run", lambda task: cells.append(task.parameters) or run(task))
    return cells


def serial(*job, **keywords):
    return sweep(*job, n_jobs=1, **keywords)


def test_rows_follow_the_grid():
    rows = serial(lambda a, b, c: {"a": 0, "text": b * a + c}, GRID | {"c": "!?"})
    assert [row["text"] for row in rows] == ["x!?", "y!?", "xx!?", "yy!?", "xxx!?", "yyy!?"]
    assert rows[-1] == {"a": 3, "b": "y", "c": "!?", "result_a": 0, "text": "yyy!?"}
    assert serial(lambda a=5: -a, iter([{"a": 1}, {}])) == [{"a": 1, "result": -1}, {"result": -5}]


def test_a_cells_stream_depends_on_the_seed_and_its_parameters_alone(draw):
    rows = serial(draw, GRID, rng=1)
    assert len({row["value"] % 1 for row in rows}) == 6
    assert serial(draw, {"b": "y", "a": np.arange(2, 3)}, rng=1) == [rows[3]]
    assert serial(draw, GRID, rng=2)[0] != rows[0]
    first, replicate = serial(draw, [{"a": 1, "b": "x"}] * 2, rng=1)
    assert first == rows[0] != replicate


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_backends_give_the_serial_result(draw, backend):
    with joblib.parallel_config(backend, n_jobs=2):
        assert sweep(draw, GRID, rng=1) == serial(draw, GRID, rng=1)


@pytest.mark.filterwarnings("ignore:.*use of fork.*:DeprecationWarning")
def test_a_backend_that_cannot_stream_results_works():
    with joblib.parallel_config("multiprocessing", n_jobs=2):
        assert [row["result"] for row in sweep(pow, {"base": [1, 2, 3], "exp": 2})] == [1, 4, 9]


def test_cells_run_on_one_thread_unless_asked():
    with joblib.parallel_config("threading", n_jobs=2):
        for keywords, expected in (({}, 1), ({"threads": 3}, 3)):
            rows = sweep(lambda a: count_workers(None), {"a": [1, 2]}, **keywords)
            assert [row["result"] for row in rows] == [expected] * 2


def test_an_interrupted_sweep_resumes_even_without_a_seed(draw, computed, tmp_path, monkeypatch):
    run = running._run

    def interrupted(task):
        if task.place == 4:
            raise KeyboardInterrupt
        return run(task)

    with monkeypatch.context() as patch:
        patch.setattr(running, "_run", interrupted)
        with pytest.raises(KeyboardInterrupt):
            serial(draw, GRID, cache=tmp_path)
    rows = serial(draw, GRID, cache=tmp_path)
    assert serial(draw, GRID | {"a": [3, 2, 1, 0]}, cache=tmp_path)[:2] == rows[4:]
    assert len(computed) == 6 + 2


def test_the_cache_knows_the_seed_and_the_version(draw, computed, tmp_path, monkeypatch):
    for seed in (1, 2, 1):
        assert serial(draw, GRID, cache=tmp_path, rng=seed) == serial(draw, GRID, rng=seed)
    assert len(computed) == 6 * (3 + 2)
    monkeypatch.setattr(running, "version", lambda name: "99")
    serial(draw, GRID, cache=tmp_path, rng=1)
    assert len(computed) == 6 * (3 + 3)


@pytest.mark.parametrize(
    "source",
    [
        "def f(a): return a + NUMBER",
        "f = lambda a, b=NUMBER: a + b",
        "K = {'k': [NUMBER]}\ndef f(a): return sum(a + k for k in K['k'])",
        "def g(n): return g(n - 1) if n else NUMBER\ndef f(a): return a + g(2)",
        "f = (lambda k: lambda a: a + k)(NUMBER)",
        "f = partial(lambda a, k: a + k, k=NUMBER)",
        "def f(a): return a + f.k\nf.k = NUMBER",
        "class C:\n _k = [NUMBER]\ndef f(a): return a + C._k[0]",
        "class C:\n @staticmethod\n def k(): return NUMBER\ndef f(a): return a + C.k()",
        "class C:\n @classmethod\n def k(cls): return NUMBER\ndef f(a): return a + C.k()",
        "class C:\n @property\n def k(self): return NUMBER\ndef f(a): return a + C().k",
        "from functools import cached_property as kept\n"
        "class C:\n @kept\n def k(self): return NUMBER\ndef f(a): return a + C().k",
        "from dataclasses import *\n@dataclass\nclass C:\n k: int = field(compare=False)\n"
        "c = C(NUMBER)\ndef f(a): return a + c.k",
        "K = np.full(5000, 7); K[2500] = NUMBER\ndef f(a): return a + K[2500]",
        "class C:\n k = NUMBER\n def f(self, a): return a + self.k\nf = C().f",
        "class C: pass\nc = C(); c.lock = Lock(); c.g = lambda: NUMBER\ndef f(a): return a + c.g()",
    ],
)
def test_an_edited_function_is_never_served_stale(source, computed, tmp_path):
    for number in (10, 20, 10):
        space = {"__name__": "__main__", "np": np, "partial": partial, "Lock": threading.Lock}
        exec(source.replace("NUMBER", str(number)), space)
        assert serial(space["f"], {"a": 1}, cache=tmp_path)[0]["result"] == 1 + number
    assert len(computed) == 2


def test_what_a_game_has_cached_does_not_count(computed, tmp_path):
    grid = {"game": SignalingGame(3), "rule": RothErev(), "rounds": 10, "runs": 5}
    first, second = (serial(simulate_learning, grid, cache=tmp_path, rng=1) for _ in range(2))
    assert first[0]["result"].to_dict() == second[0]["result"].to_dict()
    assert len(computed) == 1


def test_another_process_finds_the_entries(tmp_path):
    script = """if True:
        import validate
        NAMES = {"a", "b", "c", "d"}
        def f(a, rng):
            print("ran")
            return len(NAMES) + (a in {"p", "q", "r"}) + rng.random()
        print(validate.sweep(f, {"a": ["p"]}, cache="kept", rng=1))
    """
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script], cwd=tmp_path, env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    )
    assert first.splitlines() == [b"ran", second.strip()]


def test_damaged_entries_are_recomputed(draw, computed, tmp_path):
    rows = serial(draw, GRID, cache=tmp_path, rng=1)
    empty, cut, flipped, swapped, intact, _ = tmp_path.iterdir()
    empty.write_bytes(b"")
    cut.write_bytes(cut.read_bytes()[:-5])
    content = bytearray(flipped.read_bytes())
    content[-4] ^= 1
    flipped.write_bytes(content)
    swapped.write_bytes(intact.read_bytes())
    assert (
        serial(draw, GRID, cache=tmp_path, rng=1)
        == rows
        == serial(draw, GRID, cache=tmp_path, rng=1)
    )
    assert len(computed) == 6 + 4


def test_an_error_names_its_cell():
    with pytest.raises(ZeroDivisionError) as caught:
        serial(lambda a: 1 / a, {"a": [1, 0]})
    assert caught.value.__notes__ == ["in the sweep's cell {'a': 0}"]


@pytest.mark.parametrize(
    ("changes", "error", "cause"),
    [
        ({"function": 3}, InputError, "callable"),
        ({"grid": [1, 2]}, InputError, "grid must"),
        ({"grid": {"a": []}}, InputError, "no values for a"),
        ({"grid": {"a": {1, 2}}}, InputError, "order"),
        ({"grid": {"a": 1, "c": 1}}, InputError, "does not fit.*'c'"),
        ({"grid": {"a": 1, "rng": 1}}, InputError, "give rng to sweep"),
        ({"rng": 1}, InputError, "no parameter named rng"),
        ({"cache": __file__}, InputError, "cache folder"),
        ({"grid": {"a": range(10**4), "b": range(10**4)}}, TooLargeError, "1,000,000 cells"),
    ],
)
def test_refusals_name_the_cause(changes, error, cause):
    with pytest.raises(error, match=cause):
        sweep(**{"function": lambda a: a, "grid": {"a": 1}} | changes)
