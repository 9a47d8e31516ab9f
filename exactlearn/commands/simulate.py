"""`exactlearn simulate`: simulated Roth-Erev learners, over a grid of games and rules.

A *cell* is one combination of a game and a rule. `validate.sweep` runs the cells.
"""

import math
import secrets
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from exactlearn.options.cluster import Cache, Scheduler, workers_for_sweep
from exactlearn.options.common import Csv, Jobs, Json, Plot, parse_count
from exactlearn.options.game import chosen_game
from exactlearn.options.rule import (
    CUTOFF,
    DISCOUNT,
    INITIAL_WEIGHT,
    Receiver,
    Rounds,
    Sender,
    chosen_rule,
)
from exactlearn.output.pictures import panels
from exactlearn.output.text import (
    Format,
    Record,
    format_estimate,
    landmarks,
    print_json,
    print_records,
)

if TYPE_CHECKING:
    from analysis import RothErev, SignalingGame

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
    kinds: list[tuple[Any, Any]] = [(n, None) for n in _counts("--states", states)]
    kinds += [(None, p) for p in prior or ()]
    sizes: list[Any] = _counts("--signals", signals)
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
        cells = sweep(_simulate_cell, grid, cache=cache, rng=seed, **workers)
    if plot:
        _draw_cells(cells, plot)
    if form is Format.JSON:
        print_json({"seed": seed, "cells": cells})
    elif form is Format.CSV:
        print_records(form, [row for cell in cells for row in _csv_rows(cell, curve)])
    else:
        print_records(form, list(_table_rows(cells, curve)))
        again = "" if seed is None else f" --seed {seed} repeats them."
        print(f"Simulated: {runs:,} runs of {rounds:,} rounds each.{again}")


def _values(given: list[str] | None) -> list[str]:
    return [value.strip() for text in given or () for value in text.split(",")]


def _counts(option: str, given: list[str] | None) -> list[int]:
    try:
        return [parse_count(value) for value in _values(given)]
    except typer.BadParameter as error:
        raise typer.BadParameter(error.message, param_hint=f"'{option}'") from None


def _simulate_cell(
    game: "SignalingGame", rule: "RothErev", rounds: int, runs: int, rng: Any
) -> Record:
    """One cell's estimates, without the runs, which would fill the cache."""
    import numpy as np

    from validate import simulate_learning

    result = simulate_learning(game, rule, rounds, runs=runs, rng=rng)
    cell = {name: getattr(result, name) for name in ("seed", *_ESTIMATES, "threshold", "curve")}
    for name in _TIMES:
        median = np.quantile(getattr(result, name), 0.5, method="lower")
        cell[f"median_{name}"] = int(median) if median < math.inf else math.inf
    return cell


def _describe(cell: Record) -> Record:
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


def _csv_rows(cell: Record, by_round: bool) -> Iterator[Record]:
    curve, fixed = cell["curve"], _describe(cell) | {"runs": cell["runs"]}
    for i in range(len(curve.rounds)) if by_round else [-1]:
        row = fixed | {"rounds": int(curve.rounds[i])}
        for name in _ESTIMATES:
            estimate = getattr(curve, name)[i]
            parts = estimate.mean, estimate.stderr, *estimate.interval
            row |= {name + suffix: part for suffix, part in zip(_PARTS, parts, strict=True)}
        yield row if by_round else row | {f"median_{t}": cell[f"median_{t}"] for t in _TIMES}


def _labels(cells: list[Record]) -> list[Record]:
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


def _table_rows(cells: list[Record], by_round: bool) -> Iterator[Record]:
    for cell, label in zip(cells, _labels(cells), strict=True):
        curve, median = cell["curve"], cell["median_rounds_to_threshold"]
        rounds = curve.rounds.tolist()
        for i in landmarks(rounds) if by_round else [-1]:
            shown = {
                "success_rate (95%)": format_estimate(curve.success_rate[i]),
                "failure_probability (95%)": format_estimate(curve.failure_probability[i]),
            }
            if by_round:
                yield label | {"rounds": rounds[i]} | shown
            else:
                median = median if median < math.inf else f"> {rounds[i]:,}"
                yield label | shown | {"median_to_threshold": median}


def _draw_cells(cells: list[Record], path: Path) -> None:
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
