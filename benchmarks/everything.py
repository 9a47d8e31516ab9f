"""Every public function and command: on a small input, a usual one, and about ten times its work.

python benchmarks/everything.py [control] [policies] [games] [learning] [simulators] [commands]
    [reproduction]

The models, games and sizes are none of those that the other scripts time.
"""

import inspect
import itertools
import runpy
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from compiled_learner import make_log
from harness import best_seconds
from matplotlib.figure import Figure

import analysis
import dp
import validate
from analysis import RothErev, SignalingGame
from exactlearn.cli import app

# A name, what the sizes count, three sizes, and a function that prepares the job of one size.
Row = tuple[str, str, Sequence[int], Callable[[int], Callable[[], object]]]

LEARNERS = runpy.run_path(str(Path(__file__).parents[1] / "tests/validate/plain_learners.py"))
SCRATCH = tempfile.TemporaryDirectory()
FOLDER = Path(SCRATCH.name)

MODEL = dp.Contingency(self_steps=2, agent_steps=4, p_present=0.3, agent_prior=(2, 1))
MODEL_OPTIONS = "--self-steps 2 --agent-steps 4 --p-present 0.3 --agent-prior 2,1"
RATIONAL = dp.Contingency(p_present=0.3, objective="accuracy")
BANDIT = dp.Bandit((2, 3), (1, 2))
AHEAD = dp.Lookahead(MODEL, 7)
GAME, RULE = SignalingGame(prior="2,3,5"), RothErev(0.9)
HORIZONS = 9, 70, 110
UNSEEN = itertools.count(300)


@cache
def controller(horizon: int) -> dp.Controller:
    return dp.solve(MODEL, horizon)


def window() -> dp.Window:
    return dp.Window(controller(14), 7)


def saved(horizon: int) -> Path:
    controller(horizon).save(path := FOLDER / "controller")
    return path


def uneven(states: int) -> SignalingGame:
    return SignalingGame(prior=[2 + t % 3 for t in range(states)])


def weights(*shape: int) -> np.ndarray:
    return np.random.default_rng(7).random((2, *shape, shape[-1]))


def settled(states: int) -> np.ndarray:
    return 1000 * states * np.eye(states) + weights(states)


def field(states: int) -> analysis.MeanField:
    return analysis.mean_field(uneven(states), RULE)


def steps(count: int) -> tuple[list[int], list[int]]:
    heard = np.random.default_rng(7).integers(2, size=count)
    return [int(step % 9 == 0) for step in range(count)], heard.tolist()


def table(name: str, columns: dict[str, Any]) -> Path:
    rows, path = np.column_stack(list(columns.values())), FOLDER / name
    np.savetxt(path, rows, "%d", ",", header=",".join(columns), comments="")
    return path


def recording(count: int) -> Path:
    return table("recording.csv", dict(zip(("action", "heard"), steps(count), strict=True)))


def visit(utterances: int) -> Path:
    onsets = np.random.default_rng(7).uniform(1, 4, utterances).cumsum()
    rows = (f"{'CHI' if i % 3 else 'MOT'},{t:.2f},{t + 0.8:.2f}\n" for i, t in enumerate(onsets))
    (path := FOLDER / "visit.csv").write_text("speaker,onset,offset\n" + "".join(rows))
    return path


def log(rounds: int) -> Path:
    return table("log.csv", make_log(rounds // 150, 150, 0.9))


def matrix(states: int) -> Path:
    np.savetxt(path := FOLDER / "matrix.csv", weights(states)[0], "%.4f", ",")
    return path


def detect(policy: dp.Policy, actions: list[int], heard: list[int]) -> None:
    detector = dp.Detector(MODEL, policy)
    for action, bit in zip(actions, heard, strict=True):
        detector.act()
        detector.observe(action, bit)


def ask_afresh(method: str, steps_left: int) -> Callable[[], object]:
    state = dp.State(next(UNSEEN), 200, 900, 700, MODEL.start.z)
    return partial(getattr(controller(9), method), state, steps_left)


def draw(plot: Callable[[Any], object]) -> None:
    figure = Figure()
    plot(figure.subplots())
    figure.savefig(FOLDER / "plot.png")


def on(function: Callable[..., object], *first: object, **keywords: object) -> Callable[..., Any]:
    """Prepare `function` with the size as its last positional argument."""
    return lambda size: partial(function, *first, size, **keywords)


def of(function: Callable[..., object], make: Callable[[int], Any], *rest: object) -> Any:
    """Prepare `function` with what `make` builds as its first argument."""
    return lambda size: partial(function, make(size), *rest)


def control() -> Iterator[Row]:
    for function in dp.solve, dp.optimal_value, dp.value_bounds, dp.solve_start, dp.check_solvable:
        yield function.__name__, "steps", HORIZONS, on(function, MODEL)
    for function in dp.solve, dp.optimal_value:
        yield f"{function.__name__}, certified", "steps", (130, 170, 300), on(function, MODEL)
    yield "solve, exact", "steps", (5, 13, 20), on(dp.solve, RATIONAL, exact=True)
    yield "solve, bandit", "steps", (9, 130, 230), on(dp.solve, BANDIT)
    for function in dp.count_states, dp.count_states_by_step:
        yield function.__name__, "steps", (9, 700, 7000), on(function, MODEL)
    yield "states", "step", (9, 40, 72), on(dp.states, MODEL)
    yield "Controller.save", "steps", HORIZONS, of(dp.Controller.save, controller, FOLDER / "copy")
    yield "load", "steps", HORIZONS, of(dp.load, saved)
    yield "Controller.table", "step", (5, 30, 55), lambda n: partial(controller(70).table, n)
    yield "Controller.graph", "steps", (5, 11, 18), of(dp.Controller.graph, controller)
    for name in "action", "action_values":
        yield f"Controller.{name}, unseen state", "steps", HORIZONS, partial(ask_afresh, name)
    yield (
        "Controller.export",
        "steps",
        (9, 35, 55),
        of(dp.Controller.export, controller, FOLDER / "a.h"),
    )
    yield "Controller.plot", "steps", (9, 35, 55), of(draw, lambda n: controller(n).plot)


def policies() -> Iterator[Row]:
    sizes, counts = (9, 35, 55), (30, 7000, 70_000)
    yield "evaluate, optimal", "steps", sizes, lambda n: on(dp.evaluate, MODEL, controller(n))(n)
    yield "evaluate, window", "steps", (9, 30, 48), on(dp.evaluate, MODEL, window())
    yield "evaluate, lookahead", "steps", sizes, on(dp.evaluate, MODEL, AHEAD)
    yield "evaluate, periodic", "steps", (9, 150, 330), on(dp.evaluate, MODEL, dp.Periodic(9))
    yield "evaluate, random", "steps", sizes, on(dp.evaluate, MODEL, dp.Random(0.2))
    asked = on(dp.evaluate, MODEL, lambda state, step: (state.s_b + step) % 9 == 0)
    yield "evaluate, function", "steps", (9, 25, 40), asked
    at_rates = on(dp.evaluate_at, MODEL, dp.Random(0.2), rates=(0.7, 0.2))
    yield "evaluate_at", "steps", sizes, at_rates
    yield "check_policy", "steps", (9, 25, 40), on(validate.check_policy, MODEL, dp.Periodic(9))
    replay, fewer = partial(dp.replay, MODEL), (30, 700, 7000)
    yield "replay, window", "steps", counts, lambda n: partial(replay, window(), *steps(n))
    yield "Detector, window", "steps", counts, lambda n: partial(detect, window(), *steps(n))
    yield "replay, lookahead", "steps", fewer, lambda n: partial(replay, AHEAD, *steps(n))
    yield "Detector, lookahead", "steps", fewer, lambda n: partial(detect, AHEAD, *steps(n))
    visits = (30, 700, 7000)
    yield "read_utterances", "utterances", visits, of(validate.read_utterances, visit, "CHI")
    yield (
        "shift_test",
        "utterances",
        visits,
        lambda n: partial(validate.shift_test, MODEL, validate.read_utterances(visit(n), "CHI")),
    )
    yield "read_recordings", "steps", counts, of(validate.read_recordings, recording, MODEL)


def games() -> Iterator[Row]:
    for function in analysis.success_rate, analysis.classify:
        job = partial(lambda f, n: partial(f, uneven(n), *weights(n)), function)
        yield function.__name__, "states", (3, 20, 63), job
    yield (
        "success_rates",
        "pairs",
        (10, 10**5, 10**6),
        lambda n: partial(analysis.success_rates, GAME, *weights(n, 3)),
    )
    yield (
        "nearest_equilibrium",
        "states",
        (3, 20, 63),
        lambda n: partial(analysis.nearest_equilibrium, uneven(n), *settled(n)),
    )
    yield "SignalingGame", "states", (3, 3000, 30_000), on(lambda n: uneven(n).threshold)
    yield "SignalingGame.to_efg", "states", (3, 20, 43), of(SignalingGame.to_efg, uneven)
    yield "equilibria", "states", (3, 4, 5), of(analysis.equilibria, uneven)
    yield "equilibria, stable", "states", (3, 8, 10), of(analysis.equilibria, uneven, True)
    symbolic = of(analysis.equilibria, lambda n: SignalingGame(prior=[*"abcd"[:n]]))
    yield "equilibria, symbolic", "states", (2, 3, 4), symbolic
    typeset = of(analysis.Families.to_latex, lambda n: analysis.equilibria(uneven(n)))
    yield "Families.to_latex", "states", (2, 3, 4), typeset
    listed = of(list, lambda n: analysis.pure_equilibria(uneven(n)))
    yield "pure_equilibria", "states", (3, 5, 6), listed
    yield (
        "pure_equilibrium_arrays",
        "states",
        (3, 5, 6),
        of(analysis.pure_equilibrium_arrays, uneven),
    )
    yield "count_pure_equilibria", "states", (3, 45, 90), of(analysis.count_pure_equilibria, uneven)


def learning() -> Iterator[Row]:
    expected, forgetful = analysis.expected_learning, RothErev(0)
    yield "expected_learning", "rounds", (3, 12, 17), on(expected, GAME, RothErev())
    yield "expected_learning, discount 0.9", "rounds", (3, 6, 7), on(expected, GAME, RULE)
    yield (
        "expected_learning, exact",
        "rounds",
        (2, 6, 9),
        on(expected, GAME, RothErev(), exact=True),
    )
    yield "expected_learning, symbolic", "rounds", (1, 2, 3), on(expected, GAME, RothErev("d"))
    yield (
        "expected_learning, discount 0",
        "states",
        (3, 5, 7),
        of(expected, uneven, forgetful, 10**5),
    )
    for function in analysis.rounds_to_convention, analysis.convention_time:
        yield function.__name__, "states", (3, 5, 7), of(function, uneven, forgetful)
    median = of(lambda time: time.median, lambda n: analysis.convention_time(uneven(n), forgetful))
    yield "ConventionTime.median", "states", (3, 5, 7), median
    yield "mean_field, equations", "states", (2, 5, 11), of(lambda f: f.equations, field)
    yield "MeanField.jacobian", "states", (2, 3, 5), of(analysis.MeanField.jacobian, field)
    yield "MeanField.rest_points", "states", (3, 4, 5), of(analysis.MeanField.rest_points, field)
    path = of(analysis.MeanField.integrate, field, 10**5)
    yield "MeanField.integrate", "states", (3, 20, 63), path
    yield "MeanField.basins", "starts", (3, 70, 700), on(field(3).basins, rng=7)
    portrait = of(draw, lambda n: analysis.mean_field(uneven(2), RothErev(1 - 1 / n)).plot)
    yield "MeanField.plot", "rounds of memory", (2, 20, 200), portrait


def simulators() -> Iterator[Row]:
    simulate = partial(validate.simulate_learning, rng=7)
    yield "simulate_learning", "rounds", (10, 7000, 70_000), on(simulate, GAME, RothErev())
    yield (
        "simulate_learning, 10 rounds",
        "runs",
        (10, 70_000, 700_000),
        lambda n: partial(simulate, GAME, RULE, 10, runs=n),
    )
    yield "simulate_learning, 1,000 rounds", "states", (3, 20, 63), of(simulate, uneven, RULE, 1000)
    played = on(validate.simulate_policy, MODEL, window(), rng=7)
    yield "simulate_policy, window", "steps", (9, 70, 700), played
    played = on(validate.simulate_policy, MODEL, AHEAD, episodes=100, rng=7)
    yield "simulate_policy, lookahead, 100 episodes", "steps", (9, 70, 700), played
    yield (
        "train_td",
        "vocalizations",
        (100, 70_000, 700_000),
        lambda n: partial(validate.train_td, MODEL, 14, vocalizations=n, rng=7),
    )
    yield (
        "check_learner",
        "runs",
        (30, 1000, 10_000),
        lambda n: partial(validate.check_learner, LEARNERS["Plain"], GAME, RULE, runs=n, rng=7),
    )
    yield "check_log", "rounds", (300, 30_000, 300_000), of(validate.check_log, log, RULE)
    sample = of(validate.check_sample, np.random.default_rng(7).random, 0.5)
    yield "check_sample", "values", (30, 70_000, 700_000), sample
    yield "cross_check", "times", (1,), lambda n: partial(validate.cross_check, rng=7)
    for name, sizes in ("sweep", (3, 700, 7000)), ("sweep, cached", (3, 70, 700)):
        yield name, "cells", sizes, partial(sweep_job, cached="cached" in name)


def sweep_job(cells: int, cached: bool) -> Callable[[], object]:
    folder = tempfile.mkdtemp(dir=FOLDER) if cached else None
    grid = {"states": range(cells)}
    return partial(validate.sweep, lambda states, rng: rng.random(), grid, cache=folder, n_jobs=1)


def command(line: str, make: Callable[[int], object] = str) -> Callable[[int], Any]:
    def run(arguments: list[str]) -> None:
        program = Path(sys.executable).with_name("exactlearn")
        done = subprocess.run([program, *arguments], capture_output=True, text=True)
        if done.returncode > 1 or "Traceback" in done.stderr:  # 1 is a verdict
            raise RuntimeError(done.stderr)

    return lambda size: partial(run, line.format(make(size)).split())


def commands() -> Iterator[Row]:
    model, game = MODEL_OPTIONS, "--prior 2,3,5"
    rows: list[tuple[Any, ...]] = [
        ("solve", "steps", HORIZONS, f"{model} --horizon {{}}"),
        ("states", "step", (5, 24, 44), f"{model} --csv --step {{}}"),
        ("evaluate", "steps", (9, 30, 48), f"{model} --horizon {{}}"),
        ("detect", "steps", (30, 7000, 70_000), f"{{}} {model}", recording),
        ("export", "steps", (9, 35, 55), f"{FOLDER / 'a.h'} {model} --policy optimal:{{}}"),
        ("bandit", "steps", (9, 130, 230), "--prior-a 2,3 --horizon {}"),
        ("train", "vocalizations", (100, 70_000, 700_000), f"{model} --vocalizations {{}}"),
        ("success", "states", (3, 20, 63), "--sender {0} --receiver {0}", matrix),
        ("equilibria", "states", (3, 4, 5), "--prior {}", lambda n: "2,3,4,2,3"[: 2 * n - 1]),
        ("learning", "rounds", (3, 12, 17), f"{game} --rounds {{}}"),
        ("mean-field", "starts", (3, 70, 700), f"{game} --seed 7 --starts {{}}"),
        ("simulate", "rounds", (10, 7000, 70_000), f"{game} --seed 7 --rounds {{}}"),
        ("check", "rounds", (300, 30_000, 300_000), "{} --discount 0.9", log),
        ("validate", "times", (1,), ""),
    ]
    for name, unit, sizes, options, *make in rows:
        yield f"exactlearn {name}", unit, sizes, command(f"{name} {options}", *make)


def reproduction() -> Iterator[Row]:
    options = {0: "--only infomax-fig-1", 100: "--quick", 1000: ""}
    job = command(f"reproduce {FOLDER / 'reproduction'} {{}}", options.get)
    yield "exactlearn reproduce", "runs in a cell of Table 1", tuple(options), job


PARTS = {
    part.__name__: part
    for part in (control, policies, games, learning, simulators, commands, reproduction)
}


def untimed() -> list[str]:
    """The public functions and the commands that have no row."""
    public = [
        getattr(module, name) for module in (dp, analysis, validate) for name in module.__all__
    ]
    names = {function.__name__ for function in public if inspect.isfunction(function)}
    for entry in app.registered_commands:
        names.add(f"exactlearn {entry.callback.__name__.replace('_', '-')}")
    return sorted(names - {row[0].split(",")[0] for part in PARTS.values() for row in part()})


def shown(seconds: float) -> str:
    number, unit = (seconds, "s") if seconds >= 0.0995 else (seconds * 1000, "ms")
    return f"{float(f'{number:.2g}'):g} {unit}"


def main() -> None:
    for part in sys.argv[1:] or PARTS:
        print(f"\n## {part.capitalize()}\n")
        print("| job | sizes | small | usual | large |\n|---|---|---|---|---|")
        for name, unit, sizes, prepare in PARTS[part]():
            if part != "commands":
                prepare(sizes[0])()  # imports and kernels
            # Timed once: a second call would find the first one's answers remembered.
            times = [shown(best_seconds(prepare(size), repeats=1)) for size in sizes]
            function, comma, case = name.partition(",")
            counted = f"{unit}: {' / '.join(f'{size:,}' for size in sizes)}"
            cells = times if sizes[1:] else ["", *times, ""]
            job = f"`{function}`{comma}{case}"
            print(
                "|", " | ".join([job, counted if sizes[1:] else "fixed", *cells]), "|", flush=True
            )
    if missing := untimed():
        print(f"\nNot timed: {', '.join(missing)}")


if __name__ == "__main__":
    main()
