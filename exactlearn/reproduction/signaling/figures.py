"""Roth-Erev learning: Fig. 2's strategies and Fig. 3's learning curves."""

import math
from itertools import pairwise

from matplotlib.figure import Figure

from analysis import classify, count_pure_equilibria
from analysis.curves.axes import label_rounds
from exactlearn.reproduction.findings import Exhibit, OurNumber, claim, finding
from exactlearn.reproduction.signaling.experiments import DISCOUNTS, GAMES, by_discount, play_all
from exactlearn.reproduction.study import Study
from exactlearn_core.plotting import COLOURS

_IDENTITY = [[1, 0, 0], [0, 1, 0], [0, 0, 1]]
# The sender, the receiver, and what the paper says of them.
_FIG_2 = {
    "a": (_IDENTITY, _IDENTITY, "1", "signaling"),
    "b": (
        [[1, 1, 0], [0, 0, 1], [0, 0, 1]],
        [[1, 0, 0], [1, 0, 0], [0, 1, 1]],
        "2/3",
        "partial-pooling",
    ),
}
_FIG_3 = "3 uniform", "3 (0.1, 0.1, 0.8)", "8 uniform", "8 (1, ..., 8)/36"


def fig_2(study: Study) -> Exhibit:
    game, results, rows, findings = GAMES["3 uniform"], {}, [], []
    for panel, (sender, receiver, *published) in _FIG_2.items():
        result = results[panel] = classify(game, sender, receiver)
        ours = {"success_rate": str(result.success_rate), "kind": str(result.kind)}
        pair = {"panel": panel, "sender": sender, "receiver": receiver}
        rows.append(pair | ours | {"stability": str(result.stability)})
        findings += [
            claim(f"2{panel}: {name.replace('_', ' ')}", paper, value, "exact", value == paper)
            for (name, value), paper in zip(ours.items(), published, strict=True)
        ]
    count = OurNumber(count_pure_equilibria(game)[game.best_success_rate])
    findings.append(finding("conventions of 3 signals", "3! = 6", count, "d", count.value == 6))

    def draw(figure: Figure) -> None:
        for ax, (panel, result) in zip(figure.subplots(1, 2), results.items(), strict=True):
            result.plot(ax).set_title(f"({panel})", loc="left")

    method = "Both pairs are tested for equilibrium in rationals. States are numbered from 0."
    return Exhibit("Fig. 2: a convention and a pooling", method, rows, findings, draw, (8, 3))


def fig_3(study: Study) -> Exhibit:
    rounds, runs = study.scale.curve_rounds, study.scale.curve_runs
    experiments = play_all(
        study, {name: GAMES[name] for name in _FIG_3}, by_discount(), rounds, runs
    )
    rows = [
        {"game": name, "discount": discount, "round": at}
        | OurNumber.mean(experiment["curve"].success_rate[i]).columns("success_rate")
        for (name, discount), experiment in experiments.items()
        for i, at in enumerate(experiment["curve"].rounds.tolist())
    ]
    findings = []
    for name in _FIG_3:
        medians = {d: experiments[name, d]["to_threshold"] for d in DISCOUNTS[1:]}
        is_reversed = any(slow.is_below(fast) for fast, slow in pairwise(medians.values()))
        findings.append(
            claim(
                f"{name}: median rounds to threshold, by discount",
                "a lower discount is faster",
                "; ".join(f"{d}: {median.text(',.0f')}" for d, median in medians.items()),
                "simulated",
                not is_reversed and medians[DISCOUNTS[1]].value < math.inf,
            )
        )

    def draw(figure: Figure) -> None:
        for ax, name in zip(figure.subplots(2, 2).flat, _FIG_3, strict=True):
            for discount, colour in zip(DISCOUNTS, COLOURS, strict=True):
                curve, label = experiments[name, discount]["curve"], f"discount {discount}"
                curve.success_rate.draw(ax, curve.rounds, label, color=colour)
            label_rounds(ax, rounds)
            ax.set(title=name, ylabel="mean success rate")
        figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=5)

    method = (
        f"Means of {runs} runs of {rounds:,} rounds. The paper's discounts are not known. Its "
        "claim, which leaves out discount 0, fails where the interval of a higher discount's "
        "median lies below that of the next lower one."
    )
    return Exhibit("Fig. 3: learning curves", method, rows, findings, draw, (9, 6.5))
