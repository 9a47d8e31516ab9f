"""Pictures of simulated learning."""

from typing import TYPE_CHECKING, Any

from matplotlib.axes import Axes

from analysis.learning.plots import describe, label_rounds, mark_threshold
from exactlearn_core.plotting import BLUE, RED, axes_or_new
from validate.estimates import Estimate

if TYPE_CHECKING:
    from validate.learning.simulation import SimulatedLearning


def draw_estimates(ax: Axes, rounds: Any, curve: Estimate, label: str, **style: Any) -> None:
    """A line in the band of its intervals."""
    (line,) = ax.plot(rounds, curve.mean, label=label, **style)
    ax.fill_between(rounds, *curve.interval, color=line.get_color(), alpha=0.2, lw=0)


def plot_simulation(result: "SimulatedLearning", ax: Axes | None) -> Axes:
    ax, curve = axes_or_new(ax), result.curve
    draw_estimates(ax, curve.rounds, curve.success_rate, "mean success rate", color=BLUE)
    draw_estimates(ax, curve.rounds, curve.failure_probability, "failure probability", color=RED)
    mark_threshold(ax, result.threshold)
    label_rounds(ax, result.rounds)
    ax.set_title(f"{result.runs:,} simulated runs: {describe(result.game, result.rule)}")
    ax.legend(frameon=False, fontsize="small")
    return ax
