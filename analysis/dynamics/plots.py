"""Drawing paths of the mean field, over rounds and as a phase portrait."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle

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
            _add_arrows(ax, paths[signals], colour)
            ends = np.array(paths[signals])[:, -1]
            ax.plot(*ends.T, "o", color=colour, ms=5, clip_on=False)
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


def _add_arrows(ax: Axes, paths: list[np.ndarray], colour: str) -> None:
    """An arrowhead on each path, two fifths of the way along."""
    for points in paths:
        along = np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())
        x, y = (np.interp([0.39, 0.41], along / along[-1], axis) for axis in points.T)
        angle = np.degrees(np.arctan2(y[1] - y[0], x[1] - x[0]))
        head = MarkerStyle(">").scaled(1, 0.7).rotated(deg=angle)
        ax.add_line(Line2D(x[1:], y[1:], marker=head, color=colour, ms=6))
