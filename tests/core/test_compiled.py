import os
import subprocess
import sys

KERNEL = """
from exactlearn_core.compiled import kernel
from toy.callee import value

@kernel
def answer():
    return value()
"""
CALLEE = "from exactlearn_core.compiled import inlined\nvalue = inlined(lambda: {})"


def run_toy(folder, value, script="import toy; print(toy.answer())", **environment):
    (folder / "toy").mkdir(exist_ok=True)
    if not (folder / "toy" / "__init__.py").exists():
        (folder / "toy" / "__init__.py").write_text(KERNEL)
    (folder / "toy" / "callee.py").write_text(CALLEE.format(value))
    command = [sys.executable, "-B", "-c", script]
    environment = {**os.environ, **environment}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    return done.stdout.strip(), "compiling" in done.stderr


def test_a_kernel_is_compiled_again_only_after_an_edit_to_its_package(tmp_path):
    runs = [run_toy(tmp_path, value) for value in (1, 1, 2)]
    assert runs == [("1", True), ("1", False), ("2", True)]


def test_a_kernel_runs_where_no_cache_can_be_written(tmp_path):
    # A file in a folder's place stops root too, which permissions would not.
    (tmp_path / "toy").mkdir()
    (blocked := tmp_path / "toy" / "__pycache__").touch()
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    assert run_toy(tmp_path, 7, **nowhere) == ("7", True)


INTERRUPTED = """
import signal
from llvmlite.binding import ExecutionEngine

def set_object_cache(engine, notify, fetch, original=ExecutionEngine.set_object_cache):
    original(engine, notify, lambda module: signal.raise_signal(signal.SIGINT) or fetch(module))

signal.signal(signal.SIGINT, signal.default_int_handler)
ExecutionEngine.set_object_cache = set_object_cache
import toy
try:
    toy.answer()
except KeyboardInterrupt:
    print("stopped")
"""


def test_ctrl_c_in_a_callback_of_llvm_is_not_lost(tmp_path):
    assert run_toy(tmp_path, 7, INTERRUPTED)[0] == "stopped"
    assert run_toy(tmp_path, 7)[0] == "7"
    assert run_toy(tmp_path, 7, INTERRUPTED) == ("stopped", False)  # now loaded from disk
