"""Pictures of what a controller does."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator

from dp.evaluation.forward import walk
from dp.models.model import COUNT_B, Model
from dp.policies.protocol import Policy
from exactlearn_core.plotting import BLUE, GREY, ORANGE, RED, axes_or_new

_DROWNED = "#7F3800"


def plot_activity(model: Model, controller: Policy, horizon: int, ax: Axes | None) -> Axes:
    ax, words = axes_or_new(ax), model.words
    flows = np.array([step.flows for step in walk(model, controller, horizon)])
    on_a, on_b = flows[..., :2].sum(axis=(1, 2)), flows[..., 2:4].sum(axis=(1, 2))
    bands = [
        (flows[:, 1, 4], RED, words.action_one),
        (flows[:, 0, 4], _DROWNED, "hears only itself"),
        (on_a, BLUE, words.on_a),
        (on_b, GREY, words.on_b),
    ]
    steps, bottom = np.arange(horizon), np.zeros(horizon)
    for share, colour, label in bands:
        if share.any():
            ax.bar(
                steps,
                share,
                0.9 if len(steps) <= 60 else 1,
                bottom=bottom,
                color=colour,
                label=label,
            )
            bottom = bottom + share
    ax.set(xlabel="step", ylabel="probability", xlim=(-0.5, len(steps) - 0.5), ylim=(0, 1))
    ax.set_title(f"What the optimal {horizon}-step controller does", pad=24)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    place: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.5, 0.99)}
    ax.legend(ncols=4, frameon=False, fontsize="small", columnspacing=1, **place)
    return ax


def plot_decisions(model: Model, controller: Policy, horizon: int, ax: Axes | None) -> Axes:
    ax, words = axes_or_new(ax, (5.5, 4.5)), model.words
    choosing, acting = np.zeros((2, horizon * horizon))
    is_free = (model.move_table[..., 2] == COUNT_B).any(axis=1)  # no turn is under way
    for step in walk(model, controller, horizon):
        states, mass, asks_one = step.visits()
        mass = mass * is_free[model.timers_of(states)]
        place = (states[:, 0] + states[:, 1]) * horizon + states[:, 2] + states[:, 3]
        choosing += np.bincount(place, mass, horizon * horizon)
        acting += np.bincount(place, mass * asks_one, horizon * horizon)
    share = np.ma.divide(acting, choosing).reshape(horizon, horizon)
    n_a, n_b = np.nonzero(~np.ma.getmaskarray(share))
    colours = LinearSegmentedColormap.from_list("acting", [GREY, ORANGE, RED])
    image = ax.imshow(share, colours, origin="lower", aspect="auto", vmin=0, vmax=1)
    ax.figure.colorbar(image, ax=ax, label=f"probability that it {words.action_one}")
    ax.set(xlabel=f"{words.bits_b} so far", ylabel=f"{words.bits_a} so far")
    ax.set(xlim=(-0.5, n_b.max() + 0.5), ylim=(-0.5, n_a.max() + 0.5), title=words.choice)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return ax
