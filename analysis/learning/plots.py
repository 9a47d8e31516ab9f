"""Pictures of exact learning."""

from typing import TYPE_CHECKING, SupportsFloat

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from analysis.game import SignalingGame
from analysis.rule import RothErev, require_numbers
from exactlearn_core.plotting import BLUE, RED, axes_or_new

if TYPE_CHECKING:
    from analysis.learning.convention import ConventionTime
    from analysis.learning.expectation import ExpectedLearning


def describe(game: SignalingGame, rule: RothErev) -> str:
    """A few words for a title."""
    words = [f"{game.states} states"]
    if len(set(game.prior)) > 1:
        prior = ", ".join(f"{float(p):.2g}" for p in game.prior)
        words[0] += f" ({prior})" if game.states <= 5 else " (unequal)"
    if game.signals != game.states:
        words.append(f"{game.signals} signals")
    return ", ".join([*words, f"discount {float(rule.discount):.6g}", *rule.named_cutoff()])


def label_rounds(ax: Axes, last: float) -> None:
    """Short runs get whole rounds; long ones a logarithmic axis that still shows round 0."""
    if last > 300:
        ax.set_xscale("symlog", linthresh=1, linscale=0.3)
    else:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    ax.set(xlabel="round", xlim=(0, max(last, 1)), ylim=(-0.02, 1.02))
    ax.spines[["top", "right"]].set_visible(False)


def mark_threshold(ax: Axes, threshold: SupportsFloat) -> None:
    ax.axhline(float(threshold), color="grey", ls=":", lw=1, label="threshold")


def plot_learning(result: "ExpectedLearning", ax: Axes | None) -> Axes:
    require_numbers(result.game, result.rule, "a plot")
    ax, curve = axes_or_new(ax), result.curve
    rounds, mean, variance, failure = np.array(
        [curve.rounds, curve.success_rate, curve.variance, curve.failure_probability], np.float64
    )
    band = (mean + np.outer([-1, 1], np.sqrt(variance))).clip(0, 1)
    marker = "." if len(rounds) <= 31 else ""
    ax.plot(rounds, mean, color=BLUE, marker=marker, label="expected success rate")
    ax.fill_between(rounds, *band, color=BLUE, alpha=0.15, lw=0, label="± 1 s.d. over runs")
    ax.plot(rounds, failure, color=RED, marker=marker, label="failure probability")
    mark_threshold(ax, result.threshold)
    label_rounds(ax, rounds[-1])
    ax.set_title(f"Exact learning: {describe(result.game, result.rule)}")
    ax.legend(frameon=False, fontsize="small")
    return ax


def plot_convention(result: "ConventionTime", ax: Axes | None) -> Axes:
    ax, curve = axes_or_new(ax), result.curve
    rounds = curve.rounds.astype(np.float64)
    ax.plot(rounds, curve.probability, color=BLUE)
    if np.isfinite(result.mean):
        ax.axvline(result.mean, color="grey", ls=":", lw=1, label=f"mean: {result.mean:.6g}")
        ax.legend(frameon=False, fontsize="small")
    label_rounds(ax, rounds[-1])
    ax.set_ylabel("chance of a convention by then")
    ax.set_title(f"Rounds to convention: {describe(result.game, result.rule)}")
    return ax
