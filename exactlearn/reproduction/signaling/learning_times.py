"""Roth-Erev learning: the conclusion that forgetting avoids exponential times."""

import math

from matplotlib.figure import Figure

from analysis import RothErev, SignalingGame, convention_time
from exactlearn.reproduction.findings import Exhibit, Finding, OurNumber, claim, draw_points
from exactlearn.reproduction.signaling.experiments import (
    DISCOUNTS,
    FORGETTING,
    GAMES,
    Experiments,
    by_discount,
    is_solved,
    play_all,
    table_1_experiments,
)
from exactlearn.reproduction.signaling.failure_rates import CUTOFF, WITH_CUTOFF, cutoff_experiments
from exactlearn.reproduction.study import Study
from exactlearn_core.plotting import COLOURS, log_axes

_SIZES = 2, 3, 4, 6, 8, 12, 16, 24, 32
_MOST_SOLVED = 16


def mean_rounds(signals: int) -> float:
    return convention_time(SignalingGame(signals), RothErev(0)).mean


def exponential_times(study: Study) -> Exhibit:
    scale = study.scale
    games = {f"{size} uniform": SignalingGame(size) for size in _SIZES}
    others = {name: game for name, game in games.items() if name not in GAMES}
    experiments = table_1_experiments(study) | play_all(
        study, others, by_discount(), scale.rounds, scale.side_runs
    )
    cut = cutoff_experiments(study) | play_all(
        study, others, WITH_CUTOFF, scale.rounds, scale.side_runs
    )
    medians = {discount: _medians(experiments, discount) for discount in DISCOUNTS}
    cut_medians = {discount: _medians(cut, discount) for discount in FORGETTING}
    solved = [n for n in _SIZES if n <= _MOST_SOLVED and is_solved(study, SignalingGame(n))]
    cells = study.compute(mean_rounds, {"signals": solved})
    exact = {cell["signals"]: cell["result"] for cell in cells}
    rows = [
        {"signals": n, "discount": discount}
        | median.columns("median_rounds_to_threshold")
        | cut_medians.get(discount, line)[n].columns("median_with_cutoff")
        | {"exact_mean_rounds_to_convention": None if discount else exact.get(n)}
        for discount, line in medians.items()
        for n, median in line.items()
    ]
    findings = [
        claim(
            "discount 0: mean rounds to convention, by signals",
            "exponential",
            "; ".join(f"{n}: {mean:.3g} = {mean / n**n:.2f} N^N" for n, mean in exact.items()),
            "exact",
            all(mean >= 2**n for n, mean in exact.items()),
        ),
        *(_stays_reasonable(f"discount {d}", medians[d]) for d in FORGETTING),
        *(_stays_reasonable(f"discount {d}, cutoff {CUTOFF}", cut_medians[d]) for d in FORGETTING),
    ]

    def draw(figure: Figure) -> None:
        ax = figure.subplots()
        for (discount, line), colour in zip(medians.items(), COLOURS, strict=True):
            draw_points(ax, _SIZES, list(line.values()), f"discount {discount}", color=colour)
            if discount in FORGETTING:
                values = [median.value for median in cut_medians[discount].values()]
                ax.plot(_SIZES, values, ":", color=colour, label=f"{discount}, cutoff {CUTOFF}")
        label = "discount 0: exact mean\nto convention"
        ax.plot(list(exact), list(exact.values()), "--", color=COLOURS[0], lw=1, label=label)
        ax.axhline(scale.rounds, color="grey", ls=":", lw=1, label="end of the runs")
        log_axes(ax, _SIZES)
        ax.set(xlabel="signals", ylabel="median rounds to threshold", ylim=(1, 100 * scale.rounds))
        figure.legend(loc="outside right center", frameon=False)

    method = (
        f"Equally likely states, for up to {scale.rounds:,} rounds: the runs of Table 1, and "
        f"{scale.side_runs} runs at the sizes between. We accept the claim for a discount if the "
        "median run reaches the threshold at every size. No simulation can show it for all sizes."
    )
    return Exhibit("Forgetting avoids exponential times", method, rows, findings, draw, (9, 4.5))


def _medians(experiments: Experiments, discount: float) -> dict[int, OurNumber]:
    return {n: experiments[f"{n} uniform", discount]["to_threshold"] for n in _SIZES}


def _stays_reasonable(rule: str, medians: dict[int, OurNumber]) -> Finding:
    quantity = f"{rule}: median rounds to threshold, by signals"
    ours = "; ".join(f"{n}: {medians[n].text(',.0f')}" for n in (8, 16, 32))
    if all(median.value < math.inf for median in medians.values()):
        return claim(quantity, "reasonable at any size", ours, "simulated", True)
    why = (
        "At some sizes most runs are still pooled after as many rounds as the paper allows. How "
        "the time grows beyond that is not known."
    )
    return claim(quantity, "reasonable at any size", ours, "simulated", False, why)
