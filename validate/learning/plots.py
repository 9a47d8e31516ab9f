"""Pictures of simulated learning."""

from typing import TYPE_CHECKING

from matplotlib.axes import Axes

from analysis.learning.plots import describe, label_rounds, mark_threshold
from exactlearn_core.plotting import BLUE, RED, axes_or_new

if TYPE_CHECKING:
    from validate.learning.simulation import SimulatedLearning


def plot_simulation(result: "SimulatedLearning", ax: Axes | None) -> Axes:
    ax, curve = axes_or_new(ax), result.curve
    curve.success_rate.draw(ax, curve.rounds, "mean success rate", color=BLUE)
    curve.failure_probability.draw(ax, curve.rounds, "failure probability", color=RED)
    mark_threshold(ax, result.threshold)
    label_rounds(ax, result.rounds)
    ax.set_title(f"{result.runs:,} simulated runs: {describe(result.game, result.rule)}")
    ax.legend(frameon=False, fontsize="small")
    return ax
