"""Drawing paths of the mean field, over rounds and as a phase portrait."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from analysis.curves.axes import label_rounds
from exactlearn_core.plotting import BLUE, GREEN, GREY, ORANGE, RED, axes_or_new

_MOST_PATHS = 300
_MOST_CELLS = 25


def plot_paths(
    rounds: np.ndarray,
    success_rates: np.ndarray,
    sender: np.ndarray | None,
    receiver: np.ndarray | None,
    title: str,
    ax: Axes | None,
) -> Axes:
    """Draw success rates by round, and the players' probabilities if they are given and few."""
    ax, rounds = axes_or_new(ax), rounds.astype(np.float64)
    rates = success_rates.reshape(-1, len(rounds))
    players = [
        (sender, ORANGE, "-", "sender's probabilities"),
        (receiver, GREEN, "--", "receiver's probabilities"),
    ]
    for shares, colour, style, label in players:
        if shares is not None and shares[0].size <= _MOST_CELLS:
            lines = ax.plot(rounds, shares.reshape(len(rounds), -1), style, color=colour, lw=0.7)
            lines[0].set_label(label)
    shown = rates[:_MOST_PATHS]
    lines = ax.plot(rounds, shown.T, color=BLUE, lw=2 / len(shown) ** 0.2, alpha=len(shown) ** -0.3)
    some = f" ({len(shown)} of {len(rates):,} starts)" if len(shown) < len(rates) else ""
    if lines:
        lines[0].set_label(f"success rate{some}")
    label_rounds(ax, rounds[-1])
    ax.set_title(f"Mean field: {title}")
    ax.legend(frameon=False, fontsize="small", loc="upper left")
    return ax


def plot_portrait(
    coordinates: np.ndarray, ends_in_signaling: np.ndarray, title: str, ax: Axes | None
) -> Axes:
    """Draw paths in the plane. `coordinates` has the axes (path, round, coordinate)."""
    ax = axes_or_new(ax, (5.5, 5.8))
    paths = {end: list(coordinates[ends_in_signaling == end]) for end in (True, False)}
    for signals, colour, label in (
        (True, BLUE, "end in signaling"),
        (False, RED, "end in pooling"),
    ):
        if paths[signals]:
            label = f"{len(paths[signals])} of {len(coordinates)} {label}"
            ax.add_collection(
                LineCollection(paths[signals], colors=colour, linewidths=0.8, label=label)
            )
        for points in paths[signals]:
            _add_arrow(ax, points, colour)
            ax.plot(*points[-1], "o", color=colour, ms=5, clip_on=False)
    ax.axhline(0, color=GREY, lw=0.8, zorder=0)
    ax.axvline(0, color=GREY, lw=0.8, zorder=0)
    ax.set(xlim=(-1.03, 1.03), ylim=(-1.03, 1.03), aspect="equal")
    ax.set_xlabel(r"the signal depends on the state: $\sigma_{00} - \sigma_{10}$")
    ax.set_ylabel(r"the action depends on the signal: $\rho_{00} - \rho_{10}$")
    ax.set_title(f"Mean field: {title}", pad=24)
    ax.legend(
        frameon=False,
        fontsize="small",
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        ncols=2,
        borderpad=0,
    )
    return ax


def _add_arrow(ax: Axes, points: np.ndarray, colour: str) -> None:
    """One arrowhead, two fifths of the way along."""
    along = np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())
    tail, head = np.array([np.interp([0.39, 0.41], along / along[-1], axis) for axis in points.T]).T
    style = {"arrowstyle": "-|>", "color": colour, "shrinkA": 0, "shrinkB": 0, "lw": 0.8}
    ax.annotate("", tuple(head), tuple(tail), arrowprops=style)
