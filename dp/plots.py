"""Pictures of what a controller does."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator

from dp.contingency import Contingency
from dp.controller import Controller
from dp.forward import Step, walk
from dp.model import COUNT_B
from dp.replays import Replay
from exactlearn_core.plotting import BLUE, GREY, ORANGE, RED, axes_or_new

_DROWNED = "#7F3800"


def plot_activity(controller: Controller, ax: Axes | None) -> Axes:
    ax, words = axes_or_new(ax), controller.model.words
    flows = np.array([step.flows for step in _own_run(controller)])
    on_a, on_b = flows[..., :2].sum(axis=(1, 2)), flows[..., 2:4].sum(axis=(1, 2))
    bands = [
        (flows[:, 1, 4], RED, words.action_one),
        (flows[:, 0, 4], _DROWNED, "hears only itself"),
        (on_a, BLUE, words.on_a),
        (on_b, GREY, words.on_b),
    ]
    steps, bottom = np.arange(controller.horizon), np.zeros(controller.horizon)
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
    ax.set_title(f"What the optimal {controller.horizon}-step controller does", pad=24)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    place: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.5, 0.99)}
    ax.legend(ncols=4, frameon=False, fontsize="small", columnspacing=1, **place)
    return ax


def plot_decisions(controller: Controller, ax: Axes | None) -> Axes:
    ax, words = axes_or_new(ax, (5.5, 4.5)), controller.model.words
    size, model = controller.horizon, controller.model
    choosing, acting = np.zeros((2, size * size))
    is_free = (model.move_table[..., 2] == COUNT_B).any(axis=1)  # no turn is under way
    for step in _own_run(controller):
        states, mass, asks_one = step.visits()
        mass = mass * is_free[model.timers_of(states)]
        place = (states[:, 0] + states[:, 1]) * size + states[:, 2] + states[:, 3]
        choosing += np.bincount(place, mass, size * size)
        acting += np.bincount(place, mass * asks_one, size * size)
    share = np.ma.divide(acting, choosing).reshape(size, size)
    n_a, n_b = np.nonzero(~np.ma.getmaskarray(share))
    colours = LinearSegmentedColormap.from_list("acting", [GREY, ORANGE, RED])
    image = ax.imshow(share, colours, origin="lower", aspect="auto", vmin=0, vmax=1)
    ax.figure.colorbar(image, ax=ax, label=f"probability that it {words.action_one}")
    ax.set(xlabel=f"{words.bits_b} so far", ylabel=f"{words.bits_a} so far")
    ax.set(xlim=(-0.5, n_b.max() + 0.5), ylim=(-0.5, n_a.max() + 0.5), title=words.choice)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return ax


def plot_replay(replay: Replay, model: Contingency, ax: Axes | None) -> Axes:
    ax, steps = axes_or_new(ax, (8, 4)), np.arange(len(replay.actions))
    ax.axhline(0.5, color=GREY, linewidth=1)
    ax.plot(steps, replay.posterior, color="black", marker="." if len(steps) <= 100 else "")
    in_agent_period = replay.states[:, 4] < len(model.moves)
    marks = {
        "vocalized": (replay.actions == 1, RED),
        "advised to": (replay.advised == 1, ORANGE),
        "response heard": ((replay.heard == 1) & in_agent_period, BLUE),
        "background heard": ((replay.heard == 1) & ~in_agent_period, "grey"),
    }
    heights = -0.1 * np.arange(1, len(marks) + 1)
    style: dict[str, Any] = {"markersize": 9, "alpha": np.clip(500 / len(steps), 0.01, 1)}
    for height, (is_marked, colour) in zip(heights, marks.values(), strict=True):
        at = steps[is_marked]
        ax.plot(at, np.full(len(at), height), "|", color=colour, rasterized=len(at) > 1000, **style)
    ax.set_yticks([*heights, 0, 0.5, 1], [*marks, "0", "0.5", "1"])
    ax.set(xlabel="step", ylim=(-0.48, 1.03), title="Probability that an agent is present")
    ax.locator_params("x", integer=True)
    return ax


def _own_run(controller: Controller) -> Iterator[Step]:
    return walk(controller.model, controller, controller.horizon)
