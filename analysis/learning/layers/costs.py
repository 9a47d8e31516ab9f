"""Pricing the layers of an exact law in work and memory, to find the most rounds that fit."""

import itertools
import math
from collections.abc import Iterator
from enum import StrEnum, auto
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from analysis.games.game import SignalingGame
from analysis.learning.limits import MOST_OPERATIONS
from analysis.learning.positions.coding import MOST_CODES
from analysis.learning.positions.counting import chain_size, interchangeable, layer_sizes
from analysis.rules.roth_erev import RothErev
from exactlearn_core.limits import ALWAYS_FITS, largest_fitting, memory_budget

_MOST_CELLS_AT_ONCE = 2**24
_MOST_LAYERS = 1001


class Arithmetic(StrEnum):
    FLOATS = auto()
    FRACTIONS = auto()
    FORMULAS = auto()


# Prices, in the operations that `analysis.learning.limits` defines.
_PER_LAYER = 143_000
_PER_SUCCESSOR_KEPT = 215  # it is relabelled and looked up
_PER_SUCCESSOR_MEASURED = 29  # it is dropped at once
_PER_CELL_OF_A_SUCCESSOR = 14.3
_PER_CELL_OF_A_POSITION = {
    Arithmetic.FLOATS: 0,
    Arithmetic.FRACTIONS: 11_500,
    Arithmetic.FORMULAS: 143_000,
}
_PER_TERM_OF_A_FORMULA = 43_000
_PER_SHORT_FRACTION = 2900
_PER_LONG_FRACTION = 5700  # more, at 1,500 bits; it grows as the length to the power 1.4


class LayerPlan(NamedTuple):
    """What one layer is expected to hold and to cost."""

    positions: float  # an upper bound
    transitions: int  # from each position, at most
    operations: float = 0.0


def arithmetic_for(game: SignalingGame, rule: RothErev, rounds: int, exact: bool) -> Arithmetic:
    """The kind of number that the job must be done in."""
    if game.is_symbolic or rule.is_symbolic:
        return Arithmetic.FORMULAS
    weights = [w for w in rule.first_weights if w] or [1]
    least = min(*weights, 1) * (rule.discount or 1) ** min(rounds, 64)
    # Floats could not hold such weights, so the answer is found exactly and then rounded.
    extreme = max(least, rule.cutoff) < Fraction(1, 10**300) or max(weights) > 10**300
    return Arithmetic.FRACTIONS if exact or extreme else Arithmetic.FLOATS


def plan_layers(game: SignalingGame, rule: RothErev, rounds: int, exact: bool) -> list[LayerPlan]:
    """A layer for round 0 and each round after it, up to `rounds` or as many as are feasible."""
    bounds: list[LayerPlan] = []
    unseen = _bounds(game, rule)
    budget = cache(memory_budget)

    def plan(n: int) -> list[LayerPlan] | None:
        bounds.extend(itertools.islice(unseen, max(n + 1 - len(bounds), 0)))
        if n >= len(bounds):
            return None
        layers, size = _costs(game, rule, bounds[: n + 1], arithmetic_for(game, rule, n, exact))

        affordable = sum(layer.operations for layer in layers) <= MOST_OPERATIONS
        return layers if affordable and (size <= ALWAYS_FITS or size <= budget()) else None

    fits = largest_fitting(lambda n: plan(n) is None, 0, rounds)
    return plan(fits) or []


def _bounds(game: SignalingGame, rule: RothErev) -> Iterator[LayerPlan]:
    """Bounds on each layer, for as long as its codes and buffers fit and it is not hopeless."""
    if game.states * game.signals > _MOST_CELLS_AT_ONCE // 16:
        return
    states, signals = interchangeable(game, rule)
    sizes = layer_sizes(states, signals, ordered=rule.discount != 1)
    most = chain_size(game, rule, 1e7) if rule.discount == 0 else math.inf
    weights = len(set(rule.first_weights)) + 1
    positions = 0.0
    for k in range(_MOST_LAYERS):
        positions = min(next(sizes), most) if positions < most else most
        # How many different weights k rounds can make from each starting weight.
        codes = weights * (
            3 if rule.discount == 0 else k + 1 if rule.discount == 1 else 2 ** (k + 1)
        )
        transitions = min(len(states) + k, game.states) * min(len(signals) + k, game.signals)
        transitions *= 1 if rule.discount == 1 else 2
        if codes > MOST_CODES or positions > 1e12:
            return
        yield LayerPlan(positions, transitions)
        if transitions * game.states * game.signals > _MOST_CELLS_AT_ONCE:
            return


def _costs(
    game: SignalingGame, rule: RothErev, bounds: list[LayerPlan], arithmetic: Arithmetic
) -> tuple[list[LayerPlan], float]:
    """The layers with their counts of operations, and the peak memory in bytes."""
    rounds, cells = len(bounds) - 1, game.states * game.signals
    floats = arithmetic is Arithmetic.FLOATS
    step, number_bytes = (1.0, 8.0) if floats else _exact_step(game, rule, rounds, arithmetic)
    layers, sizes = [], [0.0]
    for k, (positions, transitions, _) in enumerate(bounds):
        duration = rounds - k + 1 if rule.discount == 1 else 1
        if floats and k == rounds:  # it is measured as it is made, and never kept
            layers.append(LayerPlan(positions, transitions))
            continue
        if k >= rounds - 1 and rule.discount not in (0, 1):
            # The last round skips its failures, which are half of the transitions.
            transitions = (transitions + 1) // 2
        each = _PER_SUCCESSOR_MEASURED if floats and k == rounds - 1 else _PER_SUCCESSOR_KEPT
        lumping = each + _PER_CELL_OF_A_SUCCESSOR * cells
        operations = transitions * (lumping + duration * step) if k < rounds else 0
        operations += 3 * duration * step + cells * _PER_CELL_OF_A_POSITION[arithmetic]
        layers.append(
            LayerPlan(positions, bounds[k].transitions, positions * operations + _PER_LAYER)
        )
        sizes.append(positions * (4 * cells + number_bytes * duration + 40))
    peak = max(map(sum, itertools.pairwise([*sizes, 0])))
    if not floats:  # the law of the success rate is kept for every round
        peak += number_bytes * sum(layer.positions for layer in layers)
    return layers, peak


def _exact_step(
    game: SignalingGame, rule: RothErev, rounds: int, arithmetic: Arithmetic
) -> tuple[float, float]:
    """The operations to multiply and add one exact number, and the bytes that it takes."""
    entries = {*game.prior, *rule.first_weights, rule.discount}
    if arithmetic is Arithmetic.FORMULAS:
        symbols = {x for entry in entries for x in getattr(entry, "free_symbols", ())}
        in_weights = {
            x for w in (rule.discount, *rule.first_weights) for x in getattr(w, "free_symbols", ())
        }
        # Each row total brings its own factor into the denominators.
        degree = 2.0 ** min(rounds, 64) if rule.discount not in (0, 1) else rounds + 1
        terms = degree ** min(len(in_weights), 8) * (rounds + 1.0) ** min(len(symbols), 8)
        return _PER_TERM_OF_A_FORMULA * terms, 100 * terms

    def length(numbers: set[Fraction]) -> int:
        return math.lcm(*(x.denominator * (x.numerator or 1) for x in numbers)).bit_length()

    prior = math.lcm(*(p.denominator for p in game.prior)).bit_length()
    if rule.discount == 0:
        each = prior + (game.states * game.signals).bit_length()
    else:
        totals = 4 + length(set(rule.first_weights)) + rounds * (length({rule.discount}) - 1)
        each = prior + totals * (2 + rounds // 8)
    bits = rounds * each
    return _PER_SHORT_FRACTION + _PER_LONG_FRACTION * (bits / 1500) ** 1.4, 150 + bits / 4
