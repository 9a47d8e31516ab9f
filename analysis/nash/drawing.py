"""Drawing a pair of strategies as columns of states, signals and actions, joined by arrows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from analysis.algebra.printing import condition_text, latex, text
from exactlearn_core.plotting import BLUE, ORANGE, axes_or_new

Rows = Sequence[Sequence[Any]]

_MOST_LABELLED_ARROWS = 10  # in one column
_LONGEST_LABEL = 14
_FAINTEST_ARROW = 1e-3
_GAP = 0.13  # between an arrow's ends and the centres of its nodes


def panel_size(states: int, signals: int) -> tuple[float, float]:
    """The inches that one picture needs."""
    height = min(1.2 + 0.55 * max(states, signals), 14)
    return max(4, 0.8 * height), height


def caption(result: Any) -> str:
    """A title for anything with a success rate, a kind, a stability and a condition."""
    title = f"success rate {text(result.success_rate)}"
    if result.kind:
        title += f"\n{result.kind}, {result.stability}"
    if result.condition.free_symbols:
        return f"{title}\nequilibrium if {condition_text(result.condition)}"
    return title if result.condition else f"{title}\nno equilibrium"


def draw_pair(sigma: Rows, rho: Rows, title: str, ax: Axes | None) -> Axes:
    """Draw the sender's probabilities `sigma` and the receiver's `rho`.

    Choices that can succeed are solid and blue. Those that never do are dashed and orange.
    """
    states, signals = len(sigma), len(rho)
    ax = axes_or_new(ax, panel_size(states, signals))
    heights = [(count - 1) / 2 - np.arange(count) for count in (states, signals, states)]
    most = max(states, signals)
    font = min(11, 400 / most)
    for x, (letter, heading) in enumerate(zip("tsa", ("state", "signal", "action"), strict=True)):
        ax.text(x, -most / 2, heading, ha="center", va="top", fontsize=9, color="0.35")
        for i, y in enumerate(heights[x]):
            ax.text(x, y, f"${letter}_{{{i}}}$", ha="center", va="center", fontsize=font)
    _draw_arrows(ax, 0, heights[0], heights[1], sigma, rho)
    _draw_arrows(ax, 1, heights[1], heights[2], rho, sigma)
    ax.set(xlim=(-0.2, 2.2), ylim=(-most / 2 - 0.3, most / 2))
    ax.set_title(title, fontsize=10)
    ax.set_axis_off()
    return ax


def _draw_arrows(ax: Axes, x: int, starts: Any, ends: Any, rows: Rows, replies: Rows) -> None:
    arrows = [(i, j, p) for i, row in enumerate(rows) for j, p in enumerate(row) if _is_visible(p)]
    labelled = sum(p != 1 for _, _, p in arrows) <= _MOST_LABELLED_ARROWS
    for i, j, probability in arrows:
        start, end = np.array([x + _GAP, starts[i]]), np.array([x + 1 - _GAP, ends[j]])
        is_link = _is_visible(replies[j][i])
        colour = BLUE if is_link else ORANGE
        style = {
            "arrowstyle": "-|>",
            "color": colour,
            "linestyle": "-" if is_link else "--",
            "linewidth": 1.1 if _is_formula(probability) else 0.3 + 1.7 * float(probability),
            "alpha": 1 if is_link or labelled else 0.35,
            "shrinkA": 0,
            "shrinkB": 0,
        }
        ax.annotate("", tuple(end), tuple(start), arrowprops=style, zorder=2 + is_link)
        if labelled and probability != 1 and (label := _label(probability)):
            # Rising and falling arrows cross halfway, so their labels keep to either side.
            place = start + (end - start) * (0.5 if starts[i] == ends[j] else 0.3 + 0.42 * (j < i))
            box = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
            ax.text(
                place[0],
                place[1],
                label,
                ha="center",
                va="center",
                fontsize=7.5,
                bbox=box,
                zorder=4,
            )


def _is_formula(value: Any) -> bool:
    return bool(getattr(value, "free_symbols", None))


def _is_visible(probability: Any) -> bool:
    return _is_formula(probability) or bool(probability >= _FAINTEST_ARROW)


def _label(probability: Any) -> str:
    written = text(probability)
    if _is_formula(probability):
        return f"${latex(probability)}$" if len(written) <= _LONGEST_LABEL else ""
    return written if len(written) <= 5 else f"{float(probability):.3f}"
