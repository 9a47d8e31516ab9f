"""Pictures of the mean field."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from analysis.dynamics.basins import rounds_to_rest
from analysis.dynamics.paths import MeanFieldPath, trace
from analysis.learning.plots import describe, label_rounds
from analysis.learning.rounds import curve_rounds
from exactlearn_core.errors import InputError
from exactlearn_core.plotting import BLUE, GREEN, GREY, ORANGE, RED, axes_or_new

if TYPE_CHECKING:
    from analysis.dynamics.field import MeanField

_MOST_PATHS = 300
_MOST_CELLS = 25
_PORTRAIT_PATHS = 48


def plot_paths(path: MeanFieldPath, ax: Axes | None) -> Axes:
    ax, curve = axes_or_new(ax), path.curve
    rounds = curve.rounds.astype(np.float64)
    rates = curve.success_rate.reshape(-1, len(rounds))
    players = [
        (curve.sender_probabilities, ORANGE, "-", "sender's probabilities"),
        (curve.receiver_probabilities, GREEN, "--", "receiver's probabilities"),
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
    start = ", perturbed start" if path.perturbed else ""
    ax.set_title(f"Mean field: {describe(path.game, path.rule)}{start}")
    ax.legend(frameon=False, fontsize="small", loc="upper left")
    return ax


def plot_portrait(field: "MeanField", ax: Axes | None) -> Axes:
    """Paths from a fair sample of starts. They have four coordinates, so may cross in the plane."""
    game, rule = field.game, field.rule
    if (game.states, game.signals) != (2, 2):
        raise InputError(
            "a phase portrait needs 2 states and 2 signals; plot a path from integrate instead"
        )
    rounds = rounds_to_rest(game, rule)
    at = np.unique(np.geomspace(1, min(rounds, 10**12), 400).astype(np.int64))
    ax = axes_or_new(ax, (5.5, 5.8))
    paths: dict[bool, list[np.ndarray]] = {True: [], False: []}
    sender, receiver = (
        weights.sum(axis=1, keepdims=True) * np.stack([first, 1 - first], axis=-1)
        for weights, first in zip(rule.float_weights(game), _even_starts(), strict=True)
    )
    shown = curve_rounds(rounds, [0, *at])
    curve = trace(game, rule, (sender, receiver), shown, 1e-6, keeps_all=True).curve
    shares = np.array([curve.sender_probabilities, curve.receiver_probabilities])
    coordinates = (shares[..., 0, 0] - shares[..., 1, 0]).T
    for points, rate in zip(coordinates, curve.success_rate[:, -1], strict=True):
        paths[bool(rate >= game.threshold)].append(points)
    for signals, colour, label in (
        (True, BLUE, "end in signaling"),
        (False, RED, "end in pooling"),
    ):
        if paths[signals]:
            label = f"{len(paths[signals])} of {_PORTRAIT_PATHS} {label}"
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
    ax.set_title(f"Mean field: {describe(game, rule)}", pad=24)
    ax.legend(
        frameon=False,
        fontsize="small",
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        ncols=2,
        borderpad=0,
    )
    return ax


def _even_starts() -> np.ndarray:
    """By player, start and row, the probability of the row's first option.

    They are uniform, like the starts of `MeanField.basins`, and spread more evenly than random
    draws are: each start is a fixed step from the last, modulo 1 (a Kronecker sequence).
    """
    steps = 1.1673039782614187 ** -np.arange(1, 5)  # the root of x^5 = x + 1 spreads them best
    points = (0.5 + np.outer(np.arange(1, _PORTRAIT_PATHS + 1), steps)) % 1
    return np.asarray(points.reshape(-1, 2, 2).swapaxes(0, 1))


def _add_arrow(ax: Axes, points: np.ndarray, colour: str) -> None:
    """One arrowhead, two fifths of the way along."""
    along = np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())
    tail, head = np.array([np.interp([0.39, 0.41], along / along[-1], axis) for axis in points.T]).T
    style = {"arrowstyle": "-|>", "color": colour, "shrinkA": 0, "shrinkB": 0, "lw": 0.8}
    ax.annotate("", tuple(head), tuple(tail), arrowprops=style)
