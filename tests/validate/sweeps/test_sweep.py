import os
import subprocess
import sys
import threading
import time
from datetime import date
from decimal import Decimal
from fractions import Fraction
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pytest
import sympy

from analysis import RothErev, SignalingGame
from exactlearn_core.parallel import count_workers
from validate import InputError, TooLargeError, simulate_learning, sweep
from validate.sweeps import cache, running, tasks

GRID = {"a": [1, 2, 3], "b": ["x", "y"]}


@pytest.fixture
def draw():
    def draw(a, b, rng):  # local, so that workers get its code and need not import this file
        return {"value": a + rng.random()}

    return draw


@pytest.fixture
def computed(monkeypatch):
    """The cells that have really run. Each resume runs one kept cell too, as its witness."""
    cells, run = [], tasks._run
    monkeypatch.setattr(tasks, "_run", lambda f, task: cells.append(task.place) or run(f, task))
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
    run = tasks._run

    def interrupted(function, task):
        if task.place == 4:
            raise KeyboardInterrupt
        return run(function, task)

    with monkeypatch.context() as patch:
        patch.setattr(tasks, "_run", interrupted)
        with pytest.raises(KeyboardInterrupt):
            serial(draw, GRID, cache=tmp_path)
    rows = serial(draw, GRID, cache=tmp_path)
    assert serial(draw, GRID | {"a": [3, 2, 1, 0]}, cache=tmp_path)[:2] == rows[4:]
    assert len(computed) == 4 + (2 + 1) + (2 + 1)


def test_the_cache_knows_the_seed_and_the_version(draw, computed, tmp_path, monkeypatch):
    for seed in (1, 2, 1):
        assert serial(draw, GRID, cache=tmp_path, rng=seed) == serial(draw, GRID, rng=seed)
    assert len(computed) == 6 * (3 + 2) + 1
    monkeypatch.setattr(cache, "digest_of_package", lambda name: "99")
    serial(draw, GRID, cache=tmp_path, rng=1)
    assert len(computed) == 6 * (3 + 3) + 1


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
        "class C: pass\nc = C(); c.g = lambda: NUMBER\ndef f(a): return a + c.g()",
        "import enum\nclass E(enum.Enum):\n A = 1\n def k(self): return NUMBER\n"
        "e = E.A\ndef f(a): return a + e.k()",
        "import types\ncfg = types.ModuleType('cfg'); cfg.G = NUMBER\ndef f(a): return a + cfg.G",
        "import types\nc = types.SimpleNamespace(g=lambda: NUMBER)\ndef f(a): return a + c.g()",
        "import functools\n@functools.cache\ndef g(): return NUMBER\ndef f(a): return a + g()",
        "import functools\n@functools.singledispatch\ndef g(x): return 0\n"
        "g.register(int, lambda x: NUMBER)\ndef f(a): return a + g(a)",
        "import numba\ng = numba.njit(lambda: NUMBER)\ndef f(a): return a + g.py_func()",
        "g = np.vectorize(lambda x: NUMBER)\ndef f(a): return a + g(a)",
        "G = np.array([lambda: NUMBER])\ndef f(a): return a + G[0]()",
        "class C:\n __slots__ = 'k',\nc = C(); c.k = NUMBER\ndef f(a): return a + c.k",
        "class C(int):\n def k(self): return NUMBER\nc = C(1)\ndef f(a): return a + c.k()",
        "class C(dict):\n def k(self): return NUMBER\nc = C()\ndef f(a): return a + c.k()",
        "class M(type):\n k = NUMBER\nclass C(metaclass=M): pass\ndef f(a): return a + C.k",
        "def g(): return NUMBER\ndef f(a): return a + globals()['g']()",
        "import pandas\nT = pandas.DataFrame({'k': [NUMBER]})\ndef f(a): return a + T.k[0]",
    ],
)
def test_an_edited_function_gets_other_keys(source, computed, tmp_path, monkeypatch):
    monkeypatch.setattr(running, "_witnesses", lambda *_: [])
    for number in (10, 20, 10):
        space = {"__name__": "__main__", "np": np, "partial": partial, "Lock": threading.Lock}
        exec(source.replace("NUMBER", str(number)), space)
        assert serial(space["f"], {"a": 1}, cache=tmp_path)[0]["result"] == 1 + number
    assert len(computed) == 2


def test_what_a_game_has_cached_does_not_count(tmp_path):
    grid = {"game": SignalingGame(3), "rule": RothErev(), "rounds": 10, "runs": 5}
    first, second = (serial(simulate_learning, grid, cache=tmp_path, rng=1) for _ in range(2))
    assert first[0]["result"].to_dict() == second[0]["result"].to_dict()
    assert len(list(tmp_path.iterdir())) == 1


def test_another_process_finds_the_entries(tmp_path):
    script = """if True:
        import validate
        NAMES = {"a", "b", "c", "d"}
        def f(a, rng):
            return len(NAMES) + (a in {"p", "q", "r"}) + rng.random()
        print(validate.sweep(f, {"a": ["p"]}, cache="kept", rng=1))
    """
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script], cwd=tmp_path, env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    )
    assert first == second
    assert len(list((tmp_path / "kept").iterdir())) == 1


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
    assert len(computed) == 6 + (4 + 1) + 1


def scaled_by(file):
    return lambda a: {"value": a * int(file.read_text()), "clock": time.perf_counter_ns()}


def test_the_witness_notices_a_data_file_but_not_a_clock(computed, tmp_path):
    (file := tmp_path / "data").write_text("2")
    run = partial(serial, scaled_by(file), cache=tmp_path / "kept")
    assert run({"a": range(9)}) == run({"a": range(9)})
    assert len(computed) == 9 + 2
    file.write_text("3")
    run({"a": range(9, 30)})  # newer entries, which must not vouch for the older
    assert [row["value"] for row in run({"a": range(30)})] == list(range(0, 90, 3))


@pytest.mark.parametrize("named", ["0.txt", ["1.txt", "0.txt"], "."])
def test_depends_on_notices_what_the_witness_cannot(named, computed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("1.txt").write_text("other")
    for text in ("old", "new", "new"):
        Path("0.txt").write_text(text)
        rows = serial(
            lambda a: Path(f"{a}.txt").read_text(), {"a": [0, 1]}, cache="kept", depends_on=named
        )
        assert rows[0]["result"] == text
    assert len(computed) == 2 + 2 + 1


def test_a_resumed_command_computes_nothing(cli, computed, tmp_path):
    command = "simulate", "--states=2,3", "--rounds=10", "--runs=5", "--cache", tmp_path
    assert cli(*command)[:2] == cli(*command)[:2]
    assert len(computed) == 2


class Holder:
    def __init__(self, held):
        self.held = held


def first_draws(*values):
    rows = serial(lambda a, rng: int(rng.integers(10**6)), [{"a": a} for a in values], rng=1)
    return [row["result"] for row in rows]


def test_plain_parameters_keep_the_streams_of_release_0_1():
    plain = 1, 0.5, "x", None, (1, [2]), {"k": {3}}, Fraction(1, 3), SignalingGame(3), scaled_by
    released = [678349, 767886, 232890, 734847, 394192, 792854, 58049, 636981, 607947, 10471]
    assert first_draws(*plain, RothErev(0.9, cutoff=1e-300)) == released


def test_other_parameters_have_the_same_streams_on_every_version():
    """The numbers were the same on Python 3.11 to 3.13, with NumPy 2.0 to 2.4."""
    array, p = np.arange(6).reshape(2, 3), sympy.Symbol("p")
    others = array, np.array(["a"]), Holder(array), Path("a/b"), Decimal("0.1"), np.exp, 1 - p
    draws = [367572, 496321, 970526, 914075, 327853, 586863, 961122, 855523]
    assert first_draws(*others, date(2020, 1, 2)) == draws
    for same in (np.asfortranarray(array), array.astype(">i4")):
        assert first_draws(same) == first_draws(array) != first_draws(array + 1)


def test_a_network_of_objects_is_read_once(tmp_path):
    nodes = [Holder(None) for _ in range(12)]
    for node in nodes:
        node.held = [*nodes]
    rows = serial(lambda a, rng: len(a.held), {"a": nodes[0]}, cache=tmp_path)
    assert rows[0]["result"] == 12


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
        ({"depends_on": "missing.csv"}, InputError, "cannot read missing.csv"),
        ({"depends_on": 3}, InputError, "expected a path"),
        ({"cache": __file__}, InputError, "cache folder"),
        ({"grid": {"a": range(10**4), "b": range(10**4)}}, TooLargeError, "1,000,000 cells"),
    ],
)
def test_refusals_name_the_cause(changes, error, cause):
    with pytest.raises(error, match=cause):
        sweep(**{"function": lambda a: a, "grid": {"a": 1}} | changes)
