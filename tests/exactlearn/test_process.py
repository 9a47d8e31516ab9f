"""The installed command, as a process of its own."""

import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import time

import pytest

import dp

COMMAND = shutil.which("exactlearn", path=sysconfig.get_path("scripts"))
HEAVY = {"matplotlib", "networkx", "numba", "scipy", "sympy"}


def imported_by(*command):
    environment = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
    log = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip() for line in log.stderr.splitlines()}


def test_help_and_imports_load_nothing_heavy():
    assert imported_by(COMMAND, "--help") & {"typer", "numpy", *HEAVY} == {"typer"}
    packages = imported_by(sys.executable, "-c", "import dp, analysis, validate")
    assert packages & {"dp", *HEAVY} == {"dp"}


def test_a_users_own_modules_do_not_shadow_ours(tmp_path):
    for name in ("dp", "analysis", "validate"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('shadowed')")
    done = subprocess.run([COMMAND, "states"], cwd=tmp_path, capture_output=True, text=True)
    assert "10,479" in done.stdout


@pytest.mark.parametrize(
    ("backend", "arguments"),
    [
        ("inline", "equilibria --states 2 --plot out.png"),
        ("module://matplotlib_inline.backend_inline", "reproduce . --quick --only infomax-fig-1"),
    ],
)
def test_pictures_are_written_under_jupyters_backend(tmp_path, backend, arguments):
    environment = os.environ | {"MPLBACKEND": backend}
    subprocess.run([COMMAND, *arguments.split()], cwd=tmp_path, env=environment, check=True)
    assert next(tmp_path.glob("*.png")).read_bytes().startswith(b"\x89PNG")


@pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals and limits")
def test_ctrl_c_ends_a_solve_and_leaves_no_file(tmp_path):
    import psutil

    dp.solve(dp.Contingency(), 160)  # so that the kernel is compiled already
    command = [COMMAND, "solve", "--horizon", "500", "--save", "saved"]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while psutil.Process(process.pid).memory_info().rss < 3e8 and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.communicate()[1]
    assert (process.returncode, list(tmp_path.iterdir())) == (130, [])
