"""Learning to Learn: Table II, the vocalizations that TD(0) needs."""

import math
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from exactlearn.output.text import Record
from exactlearn.reproduction.findings import (
    PAPER,
    Exhibit,
    Finding,
    OurNumber,
    claim,
    draw_points,
    finding,
)
from exactlearn.reproduction.infomax.controllers import MODEL
from exactlearn.reproduction.study import Study
from exactlearn_core.plotting import log_axes
from validate import Estimate, train_td

CONVERGED = 0.99  # share of optimal
OUR_CHOICES = (
    "The paper gives no step size, exploration rule, initial values or test of convergence. Ours "
    "are our own choices, and how much of the difference each makes is not known."
)

_TABLE_II = {8: "7.5e3", 12: "5.7e4", 16: "2.3e5", 20: "7.0e5"}
_SHARES = 0.95, 0.98, CONVERGED
_FIRST_AGE = 25


def vocalizations_needed(horizon: int, learner: int, most: int, rng: Any) -> list[float]:
    """How many vocalizations a learner needs to reach each of `_SHARES` of the optimal gain.

    It is scored at *ages*, or numbers of vocalizations, that are a factor of 1.41 apart.
    """
    seed, needed = int(rng.integers(2**53)), [math.inf] * len(_SHARES)
    age, rung = _FIRST_AGE, 0
    while age <= most and needed[-1] == math.inf:
        # With the same seed, a longer training continues the shorter one.
        curve = train_td(MODEL, horizon, vocalizations=age, checkpoints=1, rng=seed).curve
        reached = [age if curve.share_of_optimal[-1] >= share else math.inf for share in _SHARES]
        needed = list(map(min, needed, reached))
        rung += 1
        age = round(_FIRST_AGE * 2 ** (rung / 2))
    return needed


def _median_age(ages: np.ndarray) -> OurNumber:
    """The median age, with its interval widened back to the age at which it was last scored."""
    median = OurNumber.median(ages)
    return median._replace(low=(median.low or 0) / math.sqrt(2))


def table_ii(study: Study) -> Exhibit:
    scale = study.scale
    horizons, most = scale.td_horizons, scale.td_most_vocalizations
    grid = {"horizon": horizons, "learner": range(scale.td_learners), "most": most}
    cells = study.train(vocalizations_needed, grid)
    needed = np.reshape([cell["result"] for cell in cells], (len(horizons), -1, len(_SHARES)))
    medians = {
        share: [_median_age(sample) for sample in needed[..., i]] for i, share in enumerate(_SHARES)
    }
    rows: list[Record] = [
        {"horizon": horizon, "share_of_optimal": share}
        | median.columns("vocalizations")
        | {"paper": float(_TABLE_II[horizon])}
        for share, line in medians.items()
        for horizon, median in zip(horizons, line, strict=True)
    ]
    converged = dict(zip(horizons, medians[CONVERGED], strict=True))
    findings = [
        finding(
            f"vocalizations, horizon {horizon}",
            _TABLE_II[horizon],
            median,
            ",.0f",
            median.covers(float(_TABLE_II[horizon])),
            OUR_CHOICES,
        )
        for horizon, median in converged.items()
    ]
    longest = max((h for h, median in converged.items() if median.value <= 60_000), default=0)
    quantity = "longest of these horizons that converges within 60,000 vocalizations"
    findings += [
        _power(horizons, needed[..., -1]),
        claim(quantity, "12", str(longest or "none"), "simulated", longest == 12, OUR_CHOICES),
    ]

    def draw(figure: Figure) -> None:
        ax = figure.subplots()
        ax.plot(list(_TABLE_II), list(map(float, _TABLE_II.values())), **PAPER)
        for share, line in medians.items():
            draw_points(ax, horizons, line, f"to {share:.0%} of optimal")
        log_axes(ax, list(_TABLE_II))
        ax.set(xlabel="horizon", ylabel="median vocalizations")
        ax.legend(frameon=False)

    method = (
        f"{scale.td_learners} learners at each horizon, with the defaults of validate.train_td. "
        f"Each is scored exactly at ages a factor of 1.41 apart, up to {most:,} vocalizations. It "
        f"has converged when it first has {CONVERGED:.0%} of the optimal gain over never "
        "vocalizing. The table has the medians, whose intervals reach back to the age before. The "
        "power is the mean slope of straight lines in log-log, each through one learner of every "
        "horizon. Learners vary widely, so agreement here is weak evidence."
    )
    return Exhibit("Table II: vocalizations that TD(0) needs", method, rows, findings, draw)


def _power(horizons: tuple[int, ...], needed: np.ndarray) -> Finding:
    """The power of the horizon by which `needed`, an array by horizon and learner, grows."""
    quantity, finished = "power of the horizon", needed[:, np.isfinite(needed).all(axis=0)]
    if not finished.size:
        return Finding(quantity, "5", "not reached", "simulated", None, "Too few converged.")
    slopes = np.polyfit(np.log(horizons), np.log(finished), 1)[0]
    power = OurNumber.mean(Estimate.from_sample(slopes))
    if len(slopes) < needed.shape[1]:
        quantity += f" (a lower bound: {len(slopes)} of {needed.shape[1]} lines are complete)"
    return finding(quantity, "5", power, ".1f", power.covers(5), OUR_CHOICES)
