"""What the reproduction's figures share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from exactlearn.reproduction.findings import Ours
from exactlearn_core.plotting import BLUE, GREEN, ORANGE, RED

COLOURS = RED, ORANGE, GREEN, BLUE, "#CC79A7"
PAPER: dict[str, Any] = {"color": "black", "marker": "x", "ls": "", "label": "paper", "zorder": 5}


def draw_points(ax: Axes, places: Any, points: Sequence[Ours], label: str, **style: Any) -> None:
    """Points with their intervals. What was not reached is left out."""
    numbers = np.array([(point.value, point.low, point.high) for point in points], float)
    value, low, high = np.ma.masked_invalid(numbers).T
    (line,) = ax.plot(places, value, label=label, marker="o", markersize=4, **style)
    ax.vlines(places, low, high, color=line.get_color(), lw=1)


def log_axes(ax: Axes, ticks: Sequence[int]) -> None:
    """Logarithmic axes, with plain numbers along the bottom."""
    ax.set(xscale="log", yscale="log")
    ax.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    ax.xaxis.set_minor_locator(NullLocator())
