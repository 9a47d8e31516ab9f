"""Drawing an exact learning curve, and the distribution of the time to convention."""

import numpy as np
from matplotlib.axes import Axes

from analysis.curves.axes import label_rounds, mark_threshold
from exactlearn_core.plotting import BLUE, RED, axes_or_new


def plot_learning(curves: np.ndarray, threshold: float, title: str, ax: Axes | None) -> Axes:
    """`curves` has four rows: rounds, mean success rate, its variance and failure probability."""
    ax = axes_or_new(ax)
    rounds, mean, variance, failure = curves
    band = (mean + np.outer([-1, 1], np.sqrt(variance))).clip(0, 1)
    marker = "." if len(rounds) <= 31 else ""
    ax.plot(rounds, mean, color=BLUE, marker=marker, label="expected success rate")
    ax.fill_between(rounds, *band, color=BLUE, alpha=0.15, lw=0, label="± 1 s.d. over runs")
    ax.plot(rounds, failure, color=RED, marker=marker, label="failure probability")
    mark_threshold(ax, threshold)
    label_rounds(ax, rounds[-1])
    ax.set_title(f"Exact learning: {title}")
    ax.legend(frameon=False, fontsize="small")
    return ax


def plot_convention(
    rounds: np.ndarray, probability: np.ndarray, mean: float, title: str, ax: Axes | None
) -> Axes:
    """Draw the distribution function of the rounds to convention, and mark their mean."""
    ax, rounds = axes_or_new(ax), rounds.astype(np.float64)
    ax.plot(rounds, probability, color=BLUE)
    if np.isfinite(mean):
        ax.axvline(mean, color="grey", ls=":", lw=1, label=f"mean: {mean:.6g}")
        ax.legend(frameon=False, fontsize="small")
    label_rounds(ax, rounds[-1])
    ax.set_ylabel("chance of a convention by then")
    ax.set_title(f"Rounds to convention: {title}")
    return ax
