"""Roth-Erev learning: Table 1, and the two claims about how often learners fail."""

from functools import lru_cache

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis import RothErev, SignalingGame, expected_learning
from exactlearn.output.text import Record
from exactlearn.reproduction.findings import (
    PAPER,
    UNKNOWN,
    Exhibit,
    OurNumber,
    claim,
    draw_points,
    finding,
    fits_rate,
    rounds_to,
)
from exactlearn.reproduction.signaling.experiments import (
    DISCOUNTS,
    FORGETTING,
    GAMES,
    Experiments,
    is_solved,
    play_all,
    table_1_experiments,
)
from exactlearn.reproduction.study import Study

CUTOFF = "1e-300"
WITH_CUTOFF = {discount: RothErev(discount, cutoff=CUTOFF) for discount in FORGETTING}

_PAPER_RUNS = 1000
# For each of GAMES: the threshold, and the failure rates at discounts 1 and 0. All others are 0.
_TABLE_1 = dict(
    zip(
        GAMES,
        [
            ("0.75", 0.000, 0.000),
            ("0.8333", 0.100, 0.000),
            ("0.85", 0.125, 0.000),
            ("0.875", 0.206, 0.000),
            ("0.9", 0.316, 0.000),
            ("0.95", 0.637, 0.000),
            ("0.875", 0.208, 0.000),
            ("0.9375", 0.635, 0.961),
            ("0.986111", 0.883, 0.974),
            ("0.96875", 0.911, 1.000),
            ("0.984375", 0.996, 1.000),
        ],
        strict=True,
    )
)
_SLOW_ESCAPE = (
    "A row that keeps failing shrinks but keeps its proportions. It explores again only when its "
    "weights fall to 0, after about 690 / ln(1 / discount) uses, and a run may need many such "
    "tries. The paper does not say which discounts or what arithmetic it used."
)
_NO_ESCAPE = (
    "In the paper's equations a row that keeps failing never reaches 0 and keeps its proportions, "
    "so a run can stay pooled. The paper's result needs weights that underflow."
)
_WEIGHTS = 1, 0.1, 0.01, 0.001, 0.0001
_WEIGHT_GAMES = "3 uniform", "3 (0.1, 0.1, 0.8)", "4 uniform", "8 uniform"


def _published(game: str, discount: float) -> float:
    _, basic, win_stay = _TABLE_1[game]
    return {1.0: basic, 0.0: win_stay}.get(discount, 0.0)


def exact_failure(game: SignalingGame, rounds: int) -> float:
    return float(expected_learning(game, RothErev(0), rounds, at=[]).failure_probability)


@lru_cache(maxsize=1)
def cutoff_experiments(study: Study) -> Experiments:
    """The games of Table 1 again, for learners whose smallest weights become 0."""
    return play_all(study, GAMES, WITH_CUTOFF, study.scale.rounds, study.scale.side_runs)


def table_1(study: Study) -> Exhibit:
    scale, experiments, cut = study.scale, table_1_experiments(study), cutoff_experiments(study)
    solved = {name: game for name, game in GAMES.items() if is_solved(study, game)}
    cells = study.compute(exact_failure, {"game": solved.values(), "rounds": scale.rounds})
    exact = {name: cell["result"] for name, cell in zip(solved, cells, strict=True)}
    rows, findings = [], []
    for (name, discount), experiment in experiments.items():
        paper, ours = _published(name, discount), OurNumber.mean(experiment["failure"])
        threshold, chance = float(GAMES[name].threshold), None if discount else exact.get(name)
        rows.append(
            {"game": name, "threshold": threshold, "discount": discount, "paper": paper}
            | ours.columns("failure")
            | {"exact_failure": chance}
            | OurNumber.mean(cut.get((name, discount), experiment)["failure"]).columns(
                "failure_with_cutoff"
            )
        )
        if discount == 0:
            printed = _TABLE_1[name][0]
            agrees = rounds_to(threshold, printed)
            findings.append(
                finding(f"{name}: threshold", printed, OurNumber(threshold), "g", agrees)
            )
        quantity, printed = f"{name}: failures at discount {discount}", f"{paper:.3f}"
        if chance is not None:
            agrees = fits_rate(paper, _PAPER_RUNS, chance)
            findings.append(finding(quantity, printed, OurNumber(chance), ".6f", agrees))
        agrees = fits_rate(paper, _PAPER_RUNS, experiment["failure"])
        why = _NO_ESCAPE if discount in FORGETTING else UNKNOWN
        findings.append(finding(quantity, printed, ours, ".3f", agrees, why))
        if discount in FORGETTING:
            failure, quantity = cut[name, discount]["failure"], f"{quantity}, cutoff {CUTOFF}"
            ours, agrees = OurNumber.mean(failure), fits_rate(paper, _PAPER_RUNS, failure)
            findings.append(finding(quantity, printed, ours, ".3f", agrees, _SLOW_ESCAPE))

    def draw(figure: Figure) -> None:
        axes = figure.subplots(1, len(DISCOUNTS), sharey=True)
        for ax, discount in zip(axes, DISCOUNTS, strict=True):
            _draw_failures(ax, experiments, discount, "simulated")
            if discount in FORGETTING:
                _draw_failures(ax, cut, discount, f"simulated with cutoff {CUTOFF}", 0.25)
            ax.plot([_published(name, discount) for name in GAMES], range(len(GAMES)), **PAPER)
        places = [list(GAMES).index(name) for name in exact]
        marks = axes[0].plot(list(exact.values()), places, "ks", mfc="none", ms=9, label="exact")
        marks += axes[1].get_legend_handles_labels()[0]
        figure.legend(handles=marks, loc="outside upper right", ncols=4)

    method = (
        f"{scale.runs:,} runs of {scale.rounds:,} rounds in each cell, by the equations as "
        "written. A run fails if it ends below the threshold. The paper has one column for all "
        f"discounts between 0 and 1. For those, {scale.side_runs} more runs set weights below "
        f"{CUTOFF} to 0; at discounts 0 and 1 that changes nothing. At discount 0 the chance of "
        f"failure is also exact, in the {len(exact)} games whose chain is small enough."
    )
    return Exhibit("Table 1: failure rates", method, rows, findings, draw, (11, 4.2))


def _draw_failures(
    ax: Axes, experiments: Experiments, discount: float, label: str, shift: float = 0
) -> None:
    estimates = [experiments[name, discount]["failure"] for name in GAMES]
    places = np.arange(len(GAMES)) + shift
    (line,) = ax.plot([estimate.mean for estimate in estimates], places, "o", ms=5, label=label)
    ax.hlines(places, *np.transpose([e.interval for e in estimates]), color=line.get_color())
    ax.set_yticks(range(len(GAMES)), list(GAMES))
    ax.set(title=f"discount {discount}", xlabel="failure rate", xlim=(-0.07, 1.07))
    ax.set_ylim(len(GAMES) - 0.5, -0.5)


def never_fails(study: Study) -> Exhibit:
    scale = study.scale
    arithmetics = {
        "no cutoff": (table_1_experiments(study), _NO_ESCAPE),
        f"cutoff {CUTOFF}": (cutoff_experiments(study), _SLOW_ESCAPE),
    }
    rows: list[Record] = []
    findings = []
    for arithmetic, (experiments, why) in arithmetics.items():
        for discount in FORGETTING:
            failures = {name: experiments[name, discount]["failure"] for name in GAMES}
            rows += [
                {"arithmetic": arithmetic, "discount": discount, "game": name, "runs": e.count}
                | OurNumber.mean(e).columns("failure")
                for name, e in failures.items()
            ]
            failed = {name: OurNumber.mean(e) for name, e in failures.items() if e.mean}
            ours = f"none in {sum(e.count for e in failures.values()):,} runs"
            if failed:
                worst = max(failed, key=lambda name: failed[name].value)
                ours = (
                    f"in {len(failed)} of {len(GAMES)} games; most in {worst}: "
                    f"{failed[worst].text('.3f')}"
                )
            quantity = f"failures at discount {discount}, {arithmetic}"
            findings.append(claim(quantity, "none", ours, "simulated", not failed, why))

    def draw(figure: Figure) -> None:
        axes = figure.subplots(1, len(FORGETTING), sharey=True)
        for ax, discount in zip(axes, FORGETTING, strict=True):
            for shift, (label, (experiments, _)) in zip(
                (-0.15, 0.15), arithmetics.items(), strict=True
            ):
                _draw_failures(ax, experiments, discount, label, shift)
        figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)

    method = (
        f"The runs of Table 1, of {scale.rounds:,} rounds: {scale.runs:,} in each cell by the "
        f"equations as written, and {scale.side_runs} in which weights below {CUTOFF} become 0. "
        "One failed run refutes the claim."
    )
    return Exhibit("Forgetting never fails", method, rows, findings, draw, (9, 4.4))


def initial_weights(study: Study) -> Exhibit:
    rounds, runs = study.scale.curve_rounds, study.scale.weight_runs
    games = {name: GAMES[name] for name in _WEIGHT_GAMES}
    rules = {weight: RothErev(initial_weight=weight) for weight in _WEIGHTS}
    experiments = play_all(study, games, rules, rounds, runs)
    failures = {
        key: OurNumber.mean(experiment["failure"]) for key, experiment in experiments.items()
    }
    rows = [
        {"game": name, "initial_weight": weight} | ours.columns("failure")
        for (name, weight), ours in failures.items()
    ]
    findings = []
    for name in games:
        usual, small = failures[name, _WEIGHTS[0]], failures[name, _WEIGHTS[-1]]
        findings.append(
            claim(
                f"{name}: failures at initial weight {_WEIGHTS[-1]}, against {_WEIGHTS[0]}",
                "far fewer",
                f"{small.text('.3f')} against {usual.text('.3f')}",
                "simulated",
                small.is_below(usual),
            )
        )

    def draw(figure: Figure) -> None:
        ax = figure.subplots()
        for name in games:
            draw_points(ax, _WEIGHTS, [failures[name, weight] for weight in _WEIGHTS], name)
        ax.set(xscale="log", xlabel="initial weight", ylabel="failure rate")
        ax.legend(frameon=False)

    method = (
        "The paper cites this from Barrett and Zollman, without numbers. Each point is "
        f"{runs:,} runs of {rounds:,} rounds at discount 1, where a success adds 1. We accept "
        "the claim if the two intervals are apart."
    )
    return Exhibit("Small initial weights help", method, rows, findings, draw)
