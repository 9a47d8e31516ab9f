"""The colours and axes that all plots share. Importing this module imports Matplotlib."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED, GREY = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#D0D0D0"
COLOURS = RED, ORANGE, GREEN, BLUE, "#CC79A7"  # for a family of curves


def axes_or_new(ax: Axes | None, size: tuple[float, float] = (7, 3.5)) -> Axes:
    """The caller's axes, or those of a new figure."""
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    return plt.subplots(figsize=size, layout="constrained")[1]


def log_axes(ax: Axes, ticks: Sequence[int]) -> None:
    """Logarithmic axes, with plain numbers along the bottom."""
    ax.set(xscale="log", yscale="log")
    ax.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    ax.xaxis.set_minor_locator(NullLocator())
