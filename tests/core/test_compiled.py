"""Kernels on disk, in a copy of exactlearn_core beside a toy package that stands for dp."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import exactlearn_core

KERNEL = """
from typing import NamedTuple
from numba.extending import overload
from exactlearn_core.compiled import kernel
from exactlearn_core.callee import base
from dp.callee import value

class Terms(NamedTuple):
    x: int
    def get(self): return self.x

def get(terms): ...
overload(get, strict=False)(lambda terms: terms.instance_class.get)

@kernel
def answer(terms):
    return base() + value() + get(terms)
"""
CALLEE = "from exactlearn_core.compiled import inlined\n{} = inlined(lambda: {})"


@pytest.fixture
def folder(tmp_path):
    core, skipped = Path(exactlearn_core.__file__).parent, shutil.ignore_patterns("__pycache__")
    shutil.copytree(core, tmp_path / "exactlearn_core", ignore=skipped)
    (tmp_path / "dp").mkdir()
    (tmp_path / "dp" / "__init__.py").write_text(KERNEL)
    return tmp_path


def run_toy(folder, value, script="from dp import *", base=0, **environment):
    """What the script and then the kernel print, and whether anything was compiled."""
    (folder / "dp" / "callee.py").write_text(CALLEE.format("value", value))
    (folder / "exactlearn_core" / "callee.py").write_text(CALLEE.format("base", base))
    command = [sys.executable, "-B", "-c", f"{script}\nprint(answer(Terms(0)))"]
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(folder / "kept"), **environment}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert not done.returncode, done.stderr
    return done.stdout.strip(), "compiling" in done.stderr


def kept_files(folder):
    return [path for path in (folder / "kept").rglob("*") if path.is_file()]


def test_a_kernel_is_compiled_again_only_after_an_edit_to_its_package_or_the_core(folder):
    runs = [run_toy(folder, value, base=base) for value, base in ((1, 0), (1, 0), (2, 0), (2, 10))]
    assert runs == [("1", True), ("1", False), ("2", True), ("12", True)]
    assert len(kept_files(folder)) == 1


USERS = """
from typing import NamedTuple
class Terms(NamedTuple):
    x: int
    def get(self): return {}
"""


def test_a_kernel_for_the_users_type_is_neither_kept_nor_served(folder):
    assert run_toy(folder, 0) == ("0", True)
    before = {path: path.read_bytes() for path in kept_files(folder)}
    for number in (1, 2):
        (folder / "mine.py").write_text(USERS.format(number))
        assert run_toy(folder, 0, "from dp import *; from mine import Terms") == (str(number), True)
    assert {path: path.read_bytes() for path in kept_files(folder)} == before


RELOAD = """
from dp import *
from pathlib import Path
from exactlearn_core import compiled
def afresh(terms=Terms(0)):
    kernel = compiled.kernel(answer.py_func)
    print(kernel(terms), len(kernel.stats.cache_misses), end="; ")
"""


def test_a_damaged_file_costs_one_compilation(folder):
    script = """
afresh()
(path,) = Path("kept").rglob("*.nbc")
whole = path.read_bytes()
for content in b"", whole[:100], whole[:900] + bytes(64) + whole[964:]:
    path.write_bytes(content)
    path.chmod(0o200)
    afresh()
    afresh()
path.unlink()
path.mkdir()  # not even root can read or replace this
afresh()
"""
    assert run_toy(folder, 7, RELOAD + script)[0] == "7 1; " + "7 1; 7 0; " * 3 + "7 1; 7"


def test_two_first_runs_keep_each_signatures_own_code(folder):
    """The other run compiles for floats, at the moment when this one is about to write its file."""
    script = """
import os
def replace(*paths, original=os.replace):
    os.replace = original
    afresh(Terms(0.5))
    original(*paths)
os.replace = replace
afresh()
afresh(Terms(0.5))
afresh()
"""
    assert run_toy(folder, 7, RELOAD + script)[0] == "7.5 1; 7 1; 7.5 0; 7 0; 7"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on a file's size")
def test_a_kernel_runs_where_its_file_cannot_be_finished(folder):
    script = "from dp import *; from resource import *; setrlimit(RLIMIT_FSIZE, (512, 512))"
    assert run_toy(folder, 7, script) == ("7", True)
    assert kept_files(folder) == []


def test_a_kernel_runs_where_no_cache_can_be_written(folder):
    # A file in a folder's place stops root too, which permissions would not.
    (blocked := folder / "dp" / "__pycache__").touch()
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    assert run_toy(folder, 7, **nowhere) == ("7", True)


INTERRUPTED = """
import signal
from llvmlite.binding import ExecutionEngine

def set_object_cache(engine, notify, fetch, original=ExecutionEngine.set_object_cache):
    original(engine, notify, lambda module: signal.raise_signal(signal.SIGINT) or fetch(module))

signal.signal(signal.SIGINT, signal.default_int_handler)
ExecutionEngine.set_object_cache = set_object_cache
import dp
try:
    dp.answer(dp.Terms(0))
except KeyboardInterrupt:
    print("stopped")
    raise SystemExit
"""


def test_ctrl_c_in_a_callback_of_llvm_is_not_lost(folder):
    assert run_toy(folder, 7, INTERRUPTED)[0] == "stopped"
    assert run_toy(folder, 7)[0] == "7"
    assert run_toy(folder, 7, INTERRUPTED) == ("stopped", False)  # now loaded from disk
