"""`exactlearn simulate`: simulated Roth-Erev learners, over a grid of games and rules."""

import secrets
from itertools import product
from typing import Annotated, Any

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
from exactlearn.output import Format, print_json, print_records
from exactlearn.simulation_cells import csv_rows, draw_cells, summarise, table_rows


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
        cells = sweep(summarise, grid, cache=cache, rng=seed, **workers)
    if plot:
        draw_cells(cells, plot)
    if form is Format.JSON:
        print_json({"seed": seed, "cells": cells})
    elif form is Format.CSV:
        print_records(form, [row for cell in cells for row in csv_rows(cell, curve)])
    else:
        print_records(form, list(table_rows(cells, curve)))
        again = "" if seed is None else f" --seed {seed} repeats them."
        print(f"Simulated: {runs:,} runs of {rounds:,} rounds each.{again}")


def _values(given: list[str] | None) -> list[str]:
    return [value.strip() for text in given or () for value in text.split(",")]


def _counts(option: str, given: list[str] | None) -> list[int]:
    try:
        return [parse_count(value) for value in _values(given)]
    except typer.BadParameter as error:
        raise typer.BadParameter(error.message, param_hint=f"'{option}'") from None
