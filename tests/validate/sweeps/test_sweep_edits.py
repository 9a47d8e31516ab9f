"""A user edits code between sweeps. Every kind of worker, and the cache, must follow."""

import importlib
import os
import sys
from contextlib import ExitStack
from pathlib import Path

import joblib
import pytest
from distributed import Client, LocalCluster

from validate import InputError, sweep
from validate.sweeps import running

FILES = {
    "lab/__init__.py": "from lab.model import h as exported",
    "lab/cfg.py": "import threading\nG = 0\nLOCK = threading.Lock()\ndef read(): return G",
    "lab/late.py": "def h(): return NUMBER",
    "lab/model.py": """
import dataclasses, enum, functools
import lab.cfg

def h(): return NUMBER + lab.cfg.G

@functools.lru_cache(maxsize=0)
def remembered(): return NUMBER + lab.cfg.G

class Kind(enum.Enum):
    A = 1
    def h(self): return NUMBER + lab.cfg.G

@dataclasses.dataclass
class Box:
    held: object
    def h(self): return h()

BOX = Box(h)
""",
    "lab/noise.py": """
import os, time
from random import random
import numpy as np
from numpy.random import rand
from lab import cfg

RNG = np.random.default_rng()

def draws(a):
    open(f"{a}/{os.getpid()}", "w").close()
    while len(os.listdir(a)) < 2:  # so that each worker takes a cell
        time.sleep(0.01)
    return random() + cfg.G, rand(), RNG.random()
""",
    "study.py": """
import lab.model
from lab import cfg, exported
from lab.cfg import LOCK
from lab.model import BOX, Box, Kind, remembered

def dotted(a): return lab.model.h()
def reexported(a): return exported()
def held(a): return BOX.held()
def member(a): return Kind.A.h()
def cached(a): return remembered()
def parameter(a): return a.h()
def boxed(a): return Box(a)

def inner_import(a):
    from lab import cfg, late
    return late.h() + cfg.G

def sets_a_variable(a):
    with LOCK:
        before, cfg.G = cfg.G, a
        seen, cfg.G = cfg.read(), before
    return seen + before
""",
}
NOTEBOOK = "import lab.model\ndef cell(a): return lab.model.h()"
MODULES = "lab.cfg", "lab.late", "lab.model", "lab.noise", "lab", "study"


@pytest.fixture(scope="module", params=["serial", "threading", "loky", "dask"])
def workers(request, tmp_path_factory):
    with ExitStack() as stack:
        if request.param == "dask":  # its workers do not have the user's files
            local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
            cluster = LocalCluster(
                n_workers=1,
                threads_per_worker=2,
                scheduler_kwargs={"dashboard": False},
                worker_dashboard_address="127.0.0.1:0",
                local_directory=tmp_path_factory.mktemp("dask"),
                **local,
            )
            stack.enter_context(Client(stack.enter_context(cluster)))
        yield ("threading", 1) if request.param == "serial" else (request.param, 2)


@pytest.fixture
def edit(workers, tmp_path, monkeypatch):
    """Writes the user's files with a number in them, and returns the module `study`."""

    def write(number, reload=True):
        for name, text in FILES.items():
            (tmp_path / name).write_text(text.replace("NUMBER", str(number)))
        for name in MODULES if reload else ():
            if name in sys.modules:
                importlib.reload(sys.modules[name])
        return importlib.import_module("study")

    (tmp_path / "lab").mkdir()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(running, "_witnesses", lambda *_: [])  # the keys alone must do
    with joblib.parallel_config(workers[0], n_jobs=workers[1]):
        yield write
    for name in MODULES:
        sys.modules.pop(name, None)


def results(function, values=(1, 2), **keywords):
    return [row["result"] for row in sweep(function, {"a": values}, **keywords)]


@pytest.mark.parametrize("is_cached", [False, True])
def test_every_edit_reaches_the_results(edit, tmp_path, is_cached):
    cache = tmp_path / "kept" if is_cached else None

    def check(study, expected):
        exec(NOTEBOOK, notebook := {"__name__": "__main__"})
        names = "dotted", "reexported", "held", "member", "cached", "inner_import"
        for function in (*(getattr(study, name) for name in names), notebook["cell"]):
            assert results(function, cache=cache) == [expected] * 2, function
        assert results(study.parameter, [study.Kind.A, study.BOX], cache=cache) == [expected] * 2

    check(edit(1), 1)
    check(study := edit(20), 20)
    study.cfg.G = 3
    check(study, 23)
    study.cfg.G = 0
    check(edit(300, reload=False), 20)  # as a plain call would give
    check(edit(300), 300)


@pytest.mark.parametrize("workers", ["loky"], indirect=True)
def test_a_module_sent_by_value_still_shares_its_variables(edit):
    study = edit(1)
    study.cfg.G = 10
    assert results(study.sets_a_variable) == [11, 12]


@pytest.mark.parametrize("workers", ["loky"], indirect=True)
@pytest.mark.parametrize("number", [0, 10])
def test_workers_do_not_share_a_modules_unseeded_draws(edit, tmp_path_factory, number):
    edit(1).cfg.G = number
    draws = importlib.import_module("lab.noise").draws
    first, second = results(draws, [tmp_path_factory.mktemp("started")] * 2)
    assert not {*first} & {*second}
    assert int(first[0]) == number


def test_a_result_is_of_the_users_own_class_which_stays_as_it_was(edit):
    study = edit(1)
    study.cfg.G, method = 10, study.Box.h
    assert results(study.boxed) == [study.Box(1), study.Box(2)]
    assert study.Box.h is method


@pytest.mark.parametrize("workers", ["loky"], indirect=True)
def test_an_import_by_a_computed_name_is_fresh(edit):
    for number in (1, 20):
        edit(number)
        assert results(lambda a: importlib.import_module("lab.late").h()) == [number] * 2


def test_default_workers_follow_the_folder_and_the_environment(tmp_path, monkeypatch):
    for name in ("old", "new", None):
        (folder := tmp_path / str(name)).mkdir()
        monkeypatch.chdir(folder)
        monkeypatch.setenv("SETTING", name) if name else monkeypatch.delenv("SETTING")
        seen = results(lambda a: (Path.cwd().name, os.getenv("SETTING")), n_jobs=2)
        assert seen == [(str(name), name)] * 2


def test_what_cannot_be_sent_is_named():
    numbers = (n for n in range(3))
    with pytest.raises(InputError, match=r"generator.*n_jobs=1"):
        results(lambda a: next(numbers), n_jobs=2)
