"""The solver beside tuned C and QuantEcon: python benchmarks/solver.py [PART ...]"""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
import warnings
from functools import cache, partial
from pathlib import Path
from typing import Any

from harness import best_seconds, megabytes_beyond, report, run_parts

import dp

MODEL = dp.Contingency()
# The tuned C solver is not shipped. Without it, our times are reported alone.
C_SOLVER = Path(os.environ.get("C_SOLVER", "controller.c"))
SCRATCH = tempfile.TemporaryDirectory()
WARM = (
    "import dp, joblib; model = dp.Contingency(); dp.solve(model, 2); dp.optimal_value(model, 130)"
)
BARE = """
import joblib, numba
@numba.njit(cache=True)
def kernel(x):
    return x + 1
kernel(1)
"""


@cache
def yardstick_program() -> Path | None:
    if not C_SOLVER.exists():
        return None
    program = Path(SCRATCH.name) / "controller"
    flags = "-O3", "-march=native", "-ffast-math"
    subprocess.run(["cc", *flags, C_SOLVER, "-lm", "-o", program], check=True)
    return program


@cache
def yardstick(horizon: int) -> tuple[float, float]:
    """Its best time by its own clock, and its peak memory in MB; NaN if it is not there."""
    import psutil

    if (program := yardstick_program()) is None:
        return float("nan"), float("nan")
    times, peak = [], 0
    for _ in range({100: 10, 200: 2}.get(horizon, 1)):
        with psutil.Popen([program, str(horizon)], stdout=subprocess.PIPE, text=True) as process:
            while horizon > 100 and process.poll() is None:
                peak = max(peak, process.memory_info().rss)
                psutil.wait_procs([process], 0.1)
            times.append(float(process.stdout.read().split()[-1]))
    return min(times), peak / 1e6


def against_c(job: str, seconds: float, horizon: int) -> None:
    theirs = yardstick(horizon)[0]
    if yardstick_program() is None:
        report(job, f"{seconds:.3g} s; no yardstick")
    else:
        measured = f"{seconds:.3g} s; C {theirs:.3g} s: {theirs / seconds:.1f}x"
        report(job, measured)


def value_at(horizon: int, repeats: int) -> tuple[float, float]:
    all_cores = best_seconds(lambda: dp.optimal_value(MODEL, horizon), repeats)
    one_core = best_seconds(lambda: dp.optimal_value(MODEL, horizon, n_jobs=1), repeats)
    against_c(f"`optimal_value`, {horizon} steps", all_cores, horizon)
    against_c("the same on one core", one_core, horizon)
    ours, theirs = (
        megabytes_beyond(WARM, f"dp.optimal_value(model, {horizon})"),
        yardstick(horizon)[1],
    )
    measured = f"{ours:.0f} MB; C {theirs:.0f} MB"
    report("its memory", measured)
    return all_cores, one_core


def values() -> None:
    against_c(
        "`optimal_value`, 100 steps", best_seconds(lambda: dp.optimal_value(MODEL, 100), 10), 100
    )
    _, one_core = value_at(200, 3)
    ratio = one_core / best_seconds(lambda: dp.optimal_value(MODEL, 200, n_jobs=2), 5)
    report("two cores against one, 200 steps", f"{ratio:.2f}x")


def long_value() -> None:
    value_at(300, 2)
    one, two = (best_seconds(partial(dp.optimal_value, MODEL, 400, n_jobs=n), 2) for n in (1, 2))
    report("two cores against one, 400 steps", f"{two:.2g} s against {one:.2g} s: {one / two:.2f}x")


def longest_value() -> None:
    start = time.perf_counter()
    size = megabytes_beyond(WARM, "dp.optimal_value(model, 1000)")
    seconds = time.perf_counter() - start
    measured = (
        f"{seconds:.0f} s, {size:.0f} MB: {seconds / yardstick(200)[0]:.0f} times C's 200 steps"
    )
    report("`optimal_value`, 1,000 steps", measured)


def long_controllers() -> None:
    path, slow = Path(SCRATCH.name) / "long.ctl", dp.Contingency(self_steps=5, agent_steps=15)
    seconds = best_seconds(lambda: dp.optimal_value(slow, 215))
    whole = best_seconds(lambda: dp.solve(slow, 215).save(path), 2)
    name = "`self_steps=5, agent_steps=15`, 215 steps"
    report(name, f"{seconds:.2g} s for the value; {whole:.2g} s to solve and save")
    size, start = megabytes_beyond(WARM, "dp.solve(model, 600)"), time.perf_counter()
    controller = dp.solve(MODEL, 600)
    report("`solve`, 600 steps", f"{time.perf_counter() - start:.0f} s, {size:.0f} MB")
    saving, loading = (best_seconds(partial(job, path), 1) for job in (controller.save, dp.load))
    measured = f"{saving:.1f} s; {loading:.1f} s; {path.stat().st_size / 1e6:.0f} MB"
    report("saving it; loading it; the file", measured)


def controllers() -> None:
    warnings.filterwarnings("ignore", "infinite horizon")
    from quantecon.markov import backward_induction

    sys.path.append(str(Path(__file__).parents[1]))
    from tests.dp.explicit_mdp import build

    against_c("`solve`, 100 steps", best_seconds(lambda: dp.solve(MODEL, 100), 5), 100)
    seconds = best_seconds(lambda: dp.solve(MODEL, 200), 2)
    size = megabytes_beyond(WARM, "dp.solve(model, 200)")
    report("`solve`, 200 steps", f"{seconds:.3g} s, {size:.0f} MB")
    backward_induction(build(3)[0], 3)
    theirs = best_seconds(lambda: backward_induction(build(50)[0], 50), 2)
    ours = best_seconds(lambda: dp.solve(MODEL, 50), 20)
    measured = f"{1000 * ours:.1f} ms; QuantEcon {theirs:.3g} s: {theirs / ours:.0f}x"
    report("`solve`, 50 steps", measured)


def other_models() -> None:
    def cost(function: Any, model: dp.Contingency) -> float:
        return best_seconds(partial(function, model, 150), 2) / dp.count_states(model, 150)

    defaults = {function: cost(function, MODEL) for function in (dp.optimal_value, dp.solve)}
    for model in (
        dp.Contingency(agent_prior=(4, 1), background_prior=(1, 4)),
        dp.Contingency(agent_prior=(5000, 1), objective="final-entropy"),
        dp.Contingency(agent_steps=1),
        dp.Contingency(self_steps=3, agent_steps=8),
        dp.Contingency(objective="accuracy"),
        dp.Contingency(vocalization_cost=0.05, discount=0.9),
    ):
        ratios = [cost(function, model) / default for function, default in defaults.items()]
        job = f"time per state, 150 steps, `{repr(model)[len('Contingency(') : -1]}`"
        measured = "{:.1f}x the default's; `solve` {:.1f}x".format(*ratios)
        report(job, measured)


def no_interrupt() -> None:
    seconds = best_seconds(lambda: dp.optimal_value(dp.Contingency(interrupt=False), 600), 1)
    report("`interrupt=False`, 600 steps", f"{seconds:.3g} s")
    model = dp.Contingency(objective="accuracy")
    seconds = best_seconds(lambda: dp.optimal_value(model, 25, exact=True), 2)
    report("`exact=True`, 25 steps", f"{seconds:.2g} s")
    seconds = best_seconds(lambda: dp.count_states(MODEL, 1000))
    report("`count_states`, 1,000 steps", f"{1000 * seconds:.0f} ms")


def processes() -> None:
    program = shutil.which("exactlearn", path=sysconfig.get_path("scripts"))
    (bare := Path(SCRATCH.name) / "bare.py").write_text(BARE)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(Path(SCRATCH.name) / "cache")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)

    def run(*command: Any) -> Any:
        return partial(subprocess.run, command, env=environment, capture_output=True, check=True)

    main_job = run(program, "solve", "--horizon", "12", "--horizon", "50")
    first = best_seconds(main_job, 1)
    report("the main job's first run, which compiles", f"{first:.2g} s")
    pairs = [
        (best_seconds(main_job, 1), best_seconds(run(sys.executable, bare), 1)) for _ in range(8)
    ]
    ours, theirs = map(min, zip(*pairs, strict=True))
    measured = f"{ours:.2f} s; bare script {theirs:.2f} s: {ours / theirs:.2f}x"
    report("the main job as a process", measured)
    report("`exactlearn --help`", f"{best_seconds(run(program, '--help')):.2f} s")


if __name__ == "__main__":
    dp.solve(MODEL, 2)
    run_parts(
        values,
        long_value,
        longest_value,
        controllers,
        long_controllers,
        other_models,
        no_interrupt,
        processes,
    )
