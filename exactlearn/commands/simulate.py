"""`exactlearn simulate`: simulated Roth-Erev learners, over a grid of games and rules."""

import math
import secrets
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from exactlearn.cluster import Cache, Scheduler, workers_for_sweep
from exactlearn.game_options import chosen_game
from exactlearn.options import Csv, Jobs, Json, Plot, parse_count
from exactlearn.output import Format, picture, print_json, print_rows
from exactlearn.rule_options import (
    CUTOFF,
    DISCOUNT,
    INITIAL_WEIGHT,
    Receiver,
    Rounds,
    Sender,
    chosen_rule,
    landmarks,
)

if TYPE_CHECKING:
    from analysis import RothErev, SignalingGame
    from validate import Estimate

Cell = dict[str, Any]

_ESTIMATES = ("success_rate", "variance", "failure_probability")
_TIMES = ("rounds_to_threshold", "rounds_to_convention")
_PARTS = ("", "_stderr", "_low", "_high")


def _several(metavar: str, meaning: str) -> Any:
    return typer.Option(metavar=f"{metavar},...", help=meaning, show_default=False)


def simulate(
    states: Annotated[
        list[str] | None, _several("COUNT", "Games with that many equally likely states.")
    ] = None,
    prior: Annotated[
        list[str] | None,
        _several("P,P", "A game with these probabilities or whole weights. Repeat it for more."),
    ] = None,
    signals: Annotated[
        list[str] | None, _several("COUNT", "Numbers of signals.  [default: as many as states]")
    ] = None,
    discount: Annotated[
        list[str] | None,
        _several("NUMBER", f"What is left of the used row after a round.  [default: {DISCOUNT}]"),
    ] = None,
    initial_weight: Annotated[
        list[str] | None,
        _several("NUMBER", f"What every entry starts with.  [default: {INITIAL_WEIGHT}]"),
    ] = None,
    cutoff: Annotated[
        list[str] | None,
        _several("NUMBER", f"Weights below it become 0; 0 for none.  [default: {CUTOFF}]"),
    ] = None,
    sender: Sender = None,
    receiver: Receiver = None,
    rounds: Rounds = 10_000,
    runs: Annotated[
        int, typer.Option(parser=parse_count, metavar="COUNT", help="Runs of each combination.")
    ] = 1000,
    seed: Annotated[
        int | None, typer.Option(min=0, help="Gives the same results with any workers.")
    ] = None,
    curve: Annotated[
        bool, typer.Option("--curve", help="Print rows by round, not just for the last.")
    ] = False,
    cache: Cache = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
    as_csv: Csv = False,
    plot: Plot = None,
    jobs: Jobs = None,
) -> None:
    """Simulate Roth-Erev learners, in every combination of the games and rules.

    Options that take several values can be repeated, or given a list: --discount 0,0.9,1.
    """
    from validate import sweep
    from validate.learning.simulation import check_job

    form = Format.chosen(as_json, as_csv)
    kinds: list[tuple[Any, Any]] = [(parse_count(n), None) for n in _values(states)]
    kinds += [(None, p) for p in prior or ()]
    sizes: list[Any] = [parse_count(n) for n in _values(signals)]
    games = [
        chosen_game(count, size, weights)
        for count, weights in kinds or [(None, None)]
        for size in sizes or [None]
    ]
    settings = product(
        _values(discount) or [DISCOUNT],
        _values(initial_weight) or [INITIAL_WEIGHT],
        _values(cutoff) or [CUTOFF],
    )
    rules = [chosen_rule(*setting, sender, receiver) for setting in settings]
    for game, rule in product(games, rules):
        check_job(game, rule, rounds, runs)
    if seed is None and cache is None:
        seed = secrets.randbelow(10**9)
    grid = {"game": games, "rule": rules, "rounds": rounds, "runs": runs}
    with workers_for_sweep(scheduler, jobs) as workers:
        cells = sweep(summarise, grid, cache=cache, rng=seed, **workers)
    if plot:
        _draw(cells, plot)
    if form is Format.JSON:
        print_json({"seed": seed, "cells": cells})
    elif form is Format.CSV:
        _print_dicts(form, [row for cell in cells for row in _csv_rows(cell, curve)])
    else:
        _print_dicts(form, list(_table_rows(cells, curve)))
        again = "" if seed is None else f" --seed {seed} repeats them."
        print(f"Simulated: {runs:,} runs of {rounds:,} rounds each.{again}")


def _values(given: list[str] | None) -> list[str]:
    return [value.strip() for text in given or () for value in text.split(",")]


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


def _csv_rows(cell: Cell, by_round: bool) -> Iterator[Cell]:
    curve, fixed = cell["curve"], _describe(cell) | {"runs": cell["runs"]}
    for i in range(len(curve.rounds)) if by_round else [-1]:
        row = fixed | {"rounds": int(curve.rounds[i])}
        for name in _ESTIMATES:
            estimate = getattr(curve, name)[i]
            parts = estimate.mean, estimate.stderr, *estimate.interval
            row |= {name + suffix: part for suffix, part in zip(_PARTS, parts, strict=True)}
        yield row if by_round else row | {f"median_{t}": cell[f"median_{t}"] for t in _TIMES}


def _labels(cells: list[Cell]) -> list[Cell]:
    """Each cell's states and discount, and whatever else tells the cells apart."""
    described = [_describe(cell) for cell in cells]
    varied = {name for name in described[0] if len({row[name] for row in described}) > 1}
    varied |= {"states", "discount", "signals"}
    if all(row["signals"] == row["states"] for row in described):
        varied.remove("signals")
    if described[0]["prior"] != "uniform":
        varied.add("prior")
    return [{name: v for name, v in row.items() if name in varied} for row in described]


def _table_rows(cells: list[Cell], by_round: bool) -> Iterator[Cell]:
    for cell, label in zip(cells, _labels(cells), strict=True):
        curve, median = cell["curve"], cell["median_rounds_to_threshold"]
        rounds = curve.rounds.tolist()
        for i in landmarks(rounds) if by_round else [-1]:
            shown = {
                "success_rate (95%)": _with_interval(curve.success_rate[i]),
                "failure_probability (95%)": _with_interval(curve.failure_probability[i]),
            }
            if by_round:
                yield label | {"rounds": rounds[i]} | shown
            else:
                median = median if median < math.inf else f"> {rounds[i]:,}"
                yield label | shown | {"median_to_threshold": median}


def _with_interval(estimate: "Estimate") -> str:
    return "{:.4f} ({:.4f}-{:.4f})".format(estimate.mean, *estimate.interval)


def _print_dicts(form: Format, rows: list[Cell]) -> None:
    print_rows(form, list(rows[0]), (list(row.values()) for row in rows))


def _draw(cells: list[Cell], path: Path) -> None:
    """A panel for each game, with a line for each rule."""
    from analysis.learning.plots import label_rounds
    from validate.learning.plots import draw_estimates

    panels: dict[str, list[tuple[str, Any]]] = {}
    for cell, label in zip(cells, _labels(cells), strict=True):
        words = {
            name: f"{name.replace('_', ' ')} {str(value).removesuffix('.0')}"
            for name, value in label.items()
        }
        title = ", ".join(
            words.pop(name) for name in ("states", "signals", "prior") if name in words
        )
        panels.setdefault(title, []).append((", ".join(words.values()), cell))
    columns = math.ceil(math.sqrt(len(panels)))
    lines = math.ceil(len(panels) / columns)
    with picture(path, (2.5 + 4.5 * columns, 1 + 3 * lines)) as figure:
        for place, (title, members) in enumerate(panels.items(), 1):
            ax = figure.add_subplot(lines, columns, place)
            for rule, cell in members:
                draw_estimates(ax, cell["curve"].rounds, cell["curve"].success_rate, rule)
            ax.axhline(float(cell["threshold"]), color="grey", ls=":", lw=1, label="threshold")
            label_rounds(ax, cell["rounds"])
            ax.set(title=title, ylabel="mean success rate")
        figure.legend(*ax.get_legend_handles_labels(), loc="outside right center", frameon=False)
