"""The cells of `exactlearn simulate`: what is kept of each, and how they are shown."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from exactlearn.drawing import panels
from exactlearn.output import landmarks, with_interval

if TYPE_CHECKING:
    from analysis import RothErev, SignalingGame

Cell = dict[str, Any]

_ESTIMATES = ("success_rate", "variance", "failure_probability")
_TIMES = ("rounds_to_threshold", "rounds_to_convention")
_PARTS = ("", "_stderr", "_low", "_high")


def summarise(game: "SignalingGame", rule: "RothErev", rounds: int, runs: int, rng: Any) -> Cell:
    """One cell's estimates, without the runs, which would fill the cache."""
    import numpy as np

    from validate import simulate_learning

    result = simulate_learning(game, rule, rounds, runs=runs, rng=rng)
    cell = {name: getattr(result, name) for name in ("seed", *_ESTIMATES, "threshold", "curve")}
    for name in _TIMES:
        median = np.quantile(getattr(result, name), 0.5, method="lower")
        cell[f"median_{name}"] = int(median) if median < math.inf else math.inf
    return cell


def _describe(cell: Cell) -> Cell:
    game, rule = cell["game"], cell["rule"]
    whole = math.lcm(*(p.denominator for p in game.prior))
    # Not 1:2:3, which a spreadsheet would take for a time.
    weights = " ".join(str(p * whole) for p in game.prior)
    return {
        "states": game.states,
        "signals": game.signals,
        "prior": weights if whole > game.states else "uniform",
        **{name: float(getattr(rule, name)) for name in ("discount", "initial_weight", "cutoff")},
    }


def csv_rows(cell: Cell, by_round: bool) -> Iterator[Cell]:
    curve, fixed = cell["curve"], _describe(cell) | {"runs": cell["runs"]}
    for i in range(len(curve.rounds)) if by_round else [-1]:
        row = fixed | {"rounds": int(curve.rounds[i])}
        for name in _ESTIMATES:
            estimate = getattr(curve, name)[i]
            parts = estimate.mean, estimate.stderr, *estimate.interval
            row |= {name + suffix: part for suffix, part in zip(_PARTS, parts, strict=True)}
        yield row if by_round else row | {f"median_{t}": cell[f"median_{t}"] for t in _TIMES}


def _labels(cells: list[Cell]) -> list[Cell]:
    """Each cell's states and discount, any cutoff, and whatever else tells the cells apart."""
    described = [_describe(cell) for cell in cells]
    varied = {name for name in described[0] if len({row[name] for row in described}) > 1}
    varied |= {"states", "discount", "signals"}
    if all(row["signals"] == row["states"] for row in described):
        varied.remove("signals")
    if described[0]["prior"] != "uniform":
        varied.add("prior")
    if cells[0]["rule"].cutoff:
        varied.add("cutoff")
    return [{name: v for name, v in row.items() if name in varied} for row in described]


def table_rows(cells: list[Cell], by_round: bool) -> Iterator[Cell]:
    for cell, label in zip(cells, _labels(cells), strict=True):
        curve, median = cell["curve"], cell["median_rounds_to_threshold"]
        rounds = curve.rounds.tolist()
        for i in landmarks(rounds) if by_round else [-1]:
            shown = {
                "success_rate (95%)": with_interval(curve.success_rate[i]),
                "failure_probability (95%)": with_interval(curve.failure_probability[i]),
            }
            if by_round:
                yield label | {"rounds": rounds[i]} | shown
            else:
                median = median if median < math.inf else f"> {rounds[i]:,}"
                yield label | shown | {"median_to_threshold": median}


def draw_cells(cells: list[Cell], path: Path) -> None:
    """A panel for each game, with a line for each rule."""
    from analysis.curves.axes import label_rounds, mark_threshold

    games: dict[str, list[tuple[str, Any]]] = {}
    for cell, label in zip(cells, _labels(cells), strict=True):
        words = {
            name: f"{name.replace('_', ' ')} {str(value).removesuffix('.0')}"
            for name, value in label.items()
        }
        title = ", ".join(
            words.pop(name) for name in ("states", "signals", "prior") if name in words
        )
        games.setdefault(title, []).append((", ".join(words.values()), cell))
    with panels(path, len(games), (4.5, 3), margin=(2.5, 1)) as (figure, axes):
        for ax, (title, members) in zip(axes, games.items(), strict=True):
            for rule, cell in members:
                cell["curve"].success_rate.draw(ax, cell["curve"].rounds, rule)
            mark_threshold(ax, cell["threshold"])
            label_rounds(ax, cell["rounds"])
            ax.set(title=title, ylabel="mean success rate")
        figure.legend(*ax.get_legend_handles_labels(), loc="outside right center", frameon=False)
