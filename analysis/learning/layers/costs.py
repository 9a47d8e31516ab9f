"""What the layers of an exact law will cost, and the most rounds that fit."""

import itertools
import math
from collections.abc import Iterator
from enum import StrEnum, auto
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from analysis.game import SignalingGame
from analysis.learning.coding import MOST_CODES
from analysis.learning.counting import chain_size, interchangeable, layer_sizes
from analysis.rule import RothErev
from exactlearn_core.limits import ALWAYS_FITS, largest_fitting, memory_budget

MOST_SECONDS = 300
WAY_ON = (
    "simulate it (validate.simulate_learning, exactlearn simulate) or follow its drift "
    "(analysis.mean_field, exactlearn mean-field)"
)

_MOST_CELLS_AT_ONCE = 2**24
_MOST_LAYERS = 1001


class Arithmetic(StrEnum):
    FLOATS = auto()
    FRACTIONS = auto()
    FORMULAS = auto()


class Layer(NamedTuple):
    positions: float  # an upper bound
    moves: int  # from each position, at most
    seconds: float = 0.0


def arithmetic_for(game: SignalingGame, rule: RothErev, rounds: int, exact: bool) -> Arithmetic:
    if game.is_symbolic or rule.is_symbolic:
        return Arithmetic.FORMULAS
    weights = [w for w in rule.first_weights if w] or [1]
    least = min(*weights, 1) * (rule.discount or 1) ** min(rounds, 64)
    # Floats could not hold such weights, so the answer is found exactly and then rounded.
    extreme = max(least, rule.cutoff) < Fraction(1, 10**300) or max(weights) > 10**300
    return Arithmetic.FRACTIONS if exact or extreme else Arithmetic.FLOATS


def plan_layers(game: SignalingGame, rule: RothErev, rounds: int, exact: bool) -> list[Layer]:
    """A layer for round 0 and each round after it, up to `rounds` or as many as are feasible."""
    bounds: list[Layer] = []
    unseen = _bounds(game, rule)
    budget = cache(memory_budget)

    def plan(n: int) -> list[Layer] | None:
        bounds.extend(itertools.islice(unseen, max(n + 1 - len(bounds), 0)))
        if n >= len(bounds):
            return None
        layers, size = _costs(game, rule, bounds[: n + 1], arithmetic_for(game, rule, n, exact))

        quick = sum(layer.seconds for layer in layers) <= MOST_SECONDS
        return layers if quick and (size <= ALWAYS_FITS or size <= budget()) else None

    fits = largest_fitting(lambda n: plan(n) is None, 0, rounds)
    return plan(fits) or []


def _bounds(game: SignalingGame, rule: RothErev) -> Iterator[Layer]:
    """Ends where the codes, the buffers or any hope of finishing run out."""
    if game.states * game.signals > _MOST_CELLS_AT_ONCE // 16:
        return
    states, signals = interchangeable(game, rule)
    sizes = layer_sizes(states, signals, ordered=rule.discount != 1)
    most = chain_size(game, rule, 1e7) if rule.discount == 0 else math.inf
    weights = len(set(rule.first_weights)) + 1
    positions = 0.0
    for k in range(_MOST_LAYERS):
        positions = min(next(sizes), most) if positions < most else most
        codes = weights * (
            3 if rule.discount == 0 else k + 1 if rule.discount == 1 else 2 ** (k + 1)
        )
        moves = min(len(states) + k, game.states) * min(len(signals) + k, game.signals)
        moves *= 1 if rule.discount == 1 else 2
        if codes > MOST_CODES or positions > 1e12:
            return
        yield Layer(positions, moves)
        if moves * game.states * game.signals > _MOST_CELLS_AT_ONCE:
            return


def _costs(
    game: SignalingGame, rule: RothErev, bounds: list[Layer], arithmetic: Arithmetic
) -> tuple[list[Layer], float]:
    """The layers with their seconds on one core of about 3 GHz, and the peak memory in bytes."""
    rounds, cells = len(bounds) - 1, game.states * game.signals
    floats = arithmetic is Arithmetic.FLOATS
    step, number = (0.7e-9, 8.0) if floats else _exact_step(game, rule, rounds, arithmetic)
    layers, sizes = [], [0.0]
    for k, (positions, moves, _) in enumerate(bounds):
        lasts = rounds - k + 1 if rule.discount == 1 else 1
        if floats and k == rounds:  # it is measured as it is made, and never kept
            layers.append(Layer(positions, moves))
            continue
        if k >= rounds - 1 and rule.discount not in (0, 1):
            moves = (moves + 1) // 2
        lumping = (2e-8 if floats and k == rounds - 1 else 1.5e-7) + 1e-8 * cells
        seconds = moves * (lumping + lasts * step) if k < rounds else 0
        seconds += 3 * lasts * step + (0 if floats else cells * _SECONDS_A_CELL[arithmetic])
        layers.append(Layer(positions, bounds[k].moves, positions * seconds + 1e-4))
        sizes.append(positions * (4 * cells + number * lasts + 40))
    peak = max(map(sum, itertools.pairwise([*sizes, 0])))
    if not floats:  # the law of the success rate is kept for every round
        peak += number * sum(layer.positions for layer in layers)
    return layers, peak


_SECONDS_A_CELL = {Arithmetic.FRACTIONS: 8e-6, Arithmetic.FORMULAS: 1e-4}


def _exact_step(
    game: SignalingGame, rule: RothErev, rounds: int, arithmetic: Arithmetic
) -> tuple[float, float]:
    """Seconds to multiply and add one exact number, and its bytes."""
    entries = {*game.prior, *rule.first_weights, rule.discount}
    if arithmetic is Arithmetic.FORMULAS:
        symbols = {x for entry in entries for x in getattr(entry, "free_symbols", ())}
        in_weights = {
            x for w in (rule.discount, *rule.first_weights) for x in getattr(w, "free_symbols", ())
        }
        # Each row total brings its own factor into the denominators.
        degree = 2.0 ** min(rounds, 64) if rule.discount not in (0, 1) else rounds + 1
        terms = degree ** min(len(in_weights), 8) * (rounds + 1.0) ** min(len(symbols), 8)
        return 3e-5 * terms, 100 * terms

    def length(numbers: set[Fraction]) -> int:
        return math.lcm(*(x.denominator * (x.numerator or 1) for x in numbers)).bit_length()

    prior = math.lcm(*(p.denominator for p in game.prior)).bit_length()
    if rule.discount == 0:
        each = prior + (game.states * game.signals).bit_length()
    else:
        totals = 4 + length(set(rule.first_weights)) + rounds * (length({rule.discount}) - 1)
        each = prior + totals * (2 + rounds // 8)
    bits = rounds * each
    return 2e-6 + (bits / 1500) ** 1.4 * 4e-6, 150 + bits / 4
