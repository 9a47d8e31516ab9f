"""Learning to Learn: Fig. 2, how TD(0) learners improve with age.

A learner's *age* is the number of vocalizations that it has made in training.
"""

import math
from bisect import bisect_left
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from matplotlib.figure import Figure

import dp
from exactlearn.output.text import Record
from exactlearn.reproduction.findings import (
    PAPER,
    Exhibit,
    OurNumber,
    claim,
    draw_points,
    finding,
    rounds_to,
)
from exactlearn.reproduction.infomax.controllers import (
    EVENTS,
    HORIZON,
    LONG_HORIZON,
    MODEL,
    windowed_optimum,
)
from exactlearn.reproduction.infomax.td_convergence import CONVERGED, OUR_CHOICES
from exactlearn.reproduction.study import Study
from exactlearn_core.plotting import log_axes
from validate import Estimate, SimulatedPolicy, simulate_policy, train_td

_ACCURACY, _MOST_STEPS = 0.8, 200
_PAPER_STEPS = {12_000: 1200, 60_000: 200}


class Cohort(NamedTuple):
    """The means over all learners of one age."""

    share: OurNumber  # of optimal, over their own horizon
    windowed_share: OurNumber
    windowed_gap: OurNumber
    value: Estimate  # by step, through the window
    steps: OurNumber  # to 80% accuracy


def score_at_each_age(learner: int, ages: tuple[int, ...], episodes: int, rng: Any) -> list[Record]:
    """Train and score two learners: one on its own horizon, and one for use through the window."""
    plain, varied = rng.integers(2**53, size=2).tolist()
    never, scores = dp.evaluate(MODEL, dp.Random(0), LONG_HORIZON), []
    for age in ages:
        own = train_td(MODEL, HORIZON, vocalizations=age, checkpoints=1, rng=plain)
        policy = train_td(
            MODEL, HORIZON, vocalizations=age, starts="varied", checkpoints=0, rng=varied
        ).policy
        window = dp.Window(policy, EVENTS)
        played = simulate_policy(MODEL, window, _MOST_STEPS, episodes=episodes, rng=rng)
        scored = replace(never, value=played.curve.value.mean[LONG_HORIZON])
        scores.append(
            {
                "share": own.curve.share_of_optimal[-1],
                "windowed_share": scored.share_of_optimal,
                "windowed_gap": scored.gap_to_optimal,
                "value": played.curve.value.mean[: LONG_HORIZON + 1],
                "played": replace(played, _values=played.values[:0]),  # without the episodes
            }
        )
    return scores


@lru_cache(maxsize=1)
def _cohorts(study: Study) -> dict[int, Cohort]:
    scale = study.scale
    grid = {"learner": range(scale.learners), "ages": [scale.ages], "episodes": scale.episodes}
    by_age = zip(*(cell["result"] for cell in study.train(score_at_each_age, grid)), strict=True)
    return dict(zip(scale.ages, map(_pool, by_age), strict=True))


def _pool(scores: tuple[Record, ...]) -> Cohort:
    def mean(name: str) -> Estimate:
        return Estimate.from_sample([score[name] for score in scores])

    runs = [score["played"] for score in scores]
    accuracy = Estimate.from_sample([run.curve.accuracy.mean for run in runs])
    pooled = replace(runs[0], curve=replace(runs[0].curve, accuracy=accuracy))
    share, windowed, gap = (OurNumber.mean(mean(name)) for name in Cohort._fields[:3])
    return Cohort(share, windowed, gap, mean("value"), _steps(pooled))


def _steps(played: SimulatedPolicy) -> OurNumber:
    needed = played.steps_to_accuracy(_ACCURACY)
    steps, low, high = (math.inf if n is None else n for n in (needed.steps, *needed.interval))
    return OurNumber(steps, "simulated", low, high)


def _learners(study: Study) -> str:
    scale = study.scale
    return (
        f"The windowed learners are {scale.learners} of horizon {HORIZON}, trained from varied "
        f"starts. At each age, each plays {scale.episodes:,} simulated episodes through a window "
        f"of {EVENTS} events. Intervals are over learners."
    )


def fig_2a(study: Study) -> Exhibit:
    cohorts = _cohorts(study)
    rows = [
        {"vocalizations": age}
        | cohort.share.columns("share")
        | cohort.windowed_share.columns("windowed_share")
        for age, cohort in cohorts.items()
    ]
    grown = cohorts[60_000].share
    findings = [
        finding(
            f"share of optimal over {HORIZON} steps, after 60,000 vocalizations",
            f"converged (our test: {CONVERGED:.0%})",
            grown,
            ".2%",
            grown.value >= CONVERGED or grown.covers(CONVERGED),
            OUR_CHOICES,
        )
    ]

    def draw(figure: Figure) -> None:
        ax, ages = figure.subplots(), list(cohorts)
        ax.axhline(1, color="grey", ls=":", lw=1)
        draw_points(ax, ages, [c.share for c in cohorts.values()], f"exact case, {HORIZON} steps")
        windowed = [c.windowed_share for c in cohorts.values()]
        draw_points(ax, ages, windowed, f"windowed, {LONG_HORIZON} steps")
        ax.set(xscale="log", xlabel="vocalizations", ylabel="share of optimal")
        ax.legend(frameon=False, loc="lower right")

    method = (
        "The share of optimal is the gain over never vocalizing, divided by the optimal gain. In "
        f"the exact case, {study.scale.learners} learners are each scored exactly over their "
        f"{HORIZON} steps. {_learners(study)}"
    )
    return Exhibit("Fig. 2A: performance by age", method, rows, findings, draw)


def fig_2b(study: Study) -> Exhibit:
    grown = _cohorts(study)[60_000]
    best = dp.evaluate(MODEL, dp.solve(MODEL, LONG_HORIZON), LONG_HORIZON).curve
    windowed = dp.evaluate(MODEL, windowed_optimum(), LONG_HORIZON)
    never = dp.evaluate(MODEL, dp.Random(0), LONG_HORIZON).curve
    exact = {"optimal": best, "windowed_optimal": windowed.curve, "never": never}
    rows = [
        {"step": step}
        | {name: curve.value[step] for name, curve in exact.items()}
        | OurNumber.mean(grown.value[step]).columns("windowed_learners")
        for step in best.steps.tolist()
    ]
    gap, share = OurNumber(windowed.gap_to_optimal or 0), OurNumber(windowed.share_of_optimal or 0)
    why_gap = "Not known. The paper may have cut off the second digit, or simulated the value."
    why_share = (
        "Not known. We take chance to be never vocalizing. Measured from a reward of 0 instead, "
        f"this controller is within {gap.value:.2%} of optimal, which would fit the paper's figure."
    )
    why_learners = (
        f"Even the optimal {HORIZON}-step controller has only {share.value:.1%} through the "
        "window. The rest is what our learners have not yet learned; their settings are our own."
    )
    optimum, learners = "windowed optimal controller", "windowed learners at 60,000 vocalizations"
    learned, learned_gap = grown.windowed_share, grown.windowed_gap
    fits_gap, over = rounds_to(gap.value, "0.003"), "over 99.5%"
    findings = [
        finding(f"gap to optimal, {optimum}", "about 0.3%", gap, ".2%", fits_gap, why_gap),
        finding(f"share of optimal, {optimum}", over, share, ".1%", share.value > 0.995, why_share),
        finding(
            f"gap to optimal, {learners}",
            "about 0.3%",
            learned_gap,
            ".2%",
            learned_gap.covers(0.003),
            why_learners,
        ),
        finding(
            f"share of optimal, {learners}",
            over,
            learned,
            ".1%",
            learned.value > 0.995 or learned.covers(0.995),
            why_learners,
        ),
    ]

    def draw(figure: Figure) -> None:
        whole, end = figure.subplots(1, 2)
        for ax, shown in ((whole, slice(None)), (end, slice(-3, None))):
            for name, curve in exact.items():
                if ax is whole or curve is not never:
                    style = {"color": "grey", "ls": ":"} if curve is never else {}
                    label = name.replace("_", " ")
                    ax.plot(best.steps[shown], curve.value[shown], label=label, **style)
            grown.value[shown].draw(ax, best.steps[shown], "windowed learners")
            ax.set(xlabel="steps", ylabel="expected reward so far")
        end.set(title="The last steps", xticks=best.steps[-3:])
        whole.legend(frameon=False)

    method = (
        f"The optimal controller of {LONG_HORIZON} steps, and that of {HORIZON} steps through the "
        "window, are evaluated exactly. The gap is the loss of reward divided by the size of the "
        f"optimal reward. {_learners(study)}"
    )
    title = f"Fig. 2B: a {HORIZON}-step controller over {LONG_HORIZON} steps"
    return Exhibit(title, method, rows, findings, draw, (9, 3.8))


def fewest_steps() -> int:
    """The least horizon at which any policy at all has the accuracy."""
    model = dp.Contingency(objective="accuracy")
    horizons = range(1, 2 * LONG_HORIZON)
    place = bisect_left(horizons, _ACCURACY, key=lambda n: float(dp.optimal_value(model, n)))
    return horizons[place]


def windowed_steps(episodes: int, rng: Any) -> OurNumber:
    played = simulate_policy(
        MODEL, windowed_optimum(), 2 * LONG_HORIZON, episodes=episodes, rng=rng
    )
    return _steps(played)


def fig_2c(study: Study) -> Exhibit:
    steps = {age: cohort.steps for age, cohort in _cohorts(study).items()}
    fewest = OurNumber(study.compute(fewest_steps, [{}])[0]["result"])
    episodes = study.scale.learners * study.scale.episodes
    windowed = study.simulate(windowed_steps, {"episodes": episodes})[0]["result"]
    rows = [
        {"vocalizations": age} | ours.columns("steps") | {"paper": _PAPER_STEPS.get(age)}
        for age, ours in steps.items()
    ]
    why = (
        "Not known. The paper gives neither its learners' settings nor how it measured accuracy. "
        "Ours are close to the optimal controller at both ages."
    )
    findings = [
        finding(
            f"steps to 80% accuracy after {age:,} vocalizations",
            f"about {paper:,}",
            steps[age],
            ",.0f",
            steps[age].covers(paper),
            why,
        )
        for age, paper in _PAPER_STEPS.items()
    ]
    ratio = steps[12_000].value / steps[60_000].value
    shown = f"{ratio:.2f}" if 0 < ratio < math.inf else "not reached"
    quantity, no_figure = "steps to 80% accuracy", "The paper gives no figure."
    findings += [
        claim("speed-up between them", "about 6", shown, "simulated", rounds_to(ratio, "6"), why),
        finding(f"{quantity}, windowed optimal controller", "", windowed, ".0f", None, no_figure),
        finding(f"{quantity}, fewest for any policy", "", fewest, ".0f", None, no_figure),
    ]

    def draw(figure: Figure) -> None:
        ax = figure.subplots()
        ax.plot(list(_PAPER_STEPS), list(_PAPER_STEPS.values()), **PAPER)
        draw_points(ax, list(steps), list(steps.values()), "windowed learners")
        ax.axhline(fewest.value, color="grey", ls=":", label=f"fewest possible: {fewest.value}")
        log_axes(ax, list(steps))
        ax.set(xlabel="vocalizations", ylabel="steps to 80% accuracy")
        ax.legend(frameon=False)

    method = (
        f"The first step, up to {_MOST_STEPS}, at which the learners' mean accuracy is 80%. "
        f"{_learners(study)} The fewest steps come from solving for accuracy at each horizon."
    )
    return Exhibit("Fig. 2C: steps to 80% accuracy", method, rows, findings, draw)
