"""Adding up the learning curves over the positions of each round.

There is an accumulator for each kind of number: floats, fractions and formulas. `forward` computes
in whichever kind its accumulator provides.
"""

import sys
from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from analysis.algebra.entries import Exact
from analysis.learning.positions.coding import Coding, Positions
from analysis.learning.positions.one_round import Numbers, chances_and_rates
from exactlearn_core.numbers import from_flint, to_flint


class Accumulator:
    """Provides one kind of number, and sums the curves in it."""

    dtype: type = object

    def __init__(self, coding: Coding, threshold: Exact, rounds: int) -> None:
        self.coding, self.threshold, self.rounds = coding, threshold, rounds
        self.prior, self.weights = self.numbers(coding.prior), self.numbers(coding.weights)

    def number(self, entry: Exact) -> Any:
        """An entry of the game or the rule, as this kind of number."""
        raise NotImplementedError

    def numbers(self, entries: Iterable[Exact]) -> Numbers:
        return np.array([self.number(entry) for entry in entries], self.dtype)

    def chances(self, positions: Positions) -> tuple[Numbers, Numbers]:
        """The positions' chances by cell and payoff, and their success rates."""
        return chances_and_rates(positions, self.prior, self.weights)

    def measure(self, positions: Positions, rates: Numbers, mass: Numbers) -> Any:
        """Summarise positions for `add`. It changes nothing, so any thread may call it."""
        raise NotImplementedError

    def add(self, first_round: int, measured: Any) -> None:
        """Add a result of `measure`, whose mass began at `first_round`, to the sums."""
        raise NotImplementedError

    def curves(self) -> Numbers:
        """Three rows by round: the success rate's mean, its variance, and the chance of failure."""
        raise NotImplementedError


class FractionAccumulator(Accumulator):
    """Keeps the probability of each success rate in each round, in FLINT's fractions."""

    @cached_property
    def _laws(self) -> list[dict[Any, Any]]:
        return [{} for _ in range(self.rounds + 1)]

    def number(self, entry: Exact) -> Any:
        return to_flint(entry)

    def export(self, number: Any) -> Exact:
        return from_flint(number)

    def measure(self, positions: Positions, rates: Numbers, mass: Numbers) -> Any:
        by_rate: dict[Any, Numbers] = {}
        for rate, by_round in zip(rates, mass, strict=True):
            by_rate[rate] = by_rate.get(rate, 0) + by_round
        return by_rate

    def add(self, first_round: int, measured: Any) -> None:
        for rate, by_round in measured.items():
            for n, mass in enumerate(by_round, first_round):
                self._laws[n][rate] = self._laws[n].get(rate, 0) + mass

    def curves(self) -> Numbers:
        columns = []
        for law in self._laws:
            mean = _sum_in_pairs([mass * rate for rate, mass in law.items()])
            square = _sum_in_pairs([mass * (rate * rate) for rate, mass in law.items()])
            variance = square - mean * mean
            columns.append((self.export(mean), self.export(variance), self._failure(law)))
        return np.array(columns, object).T

    def _failure(self, law: dict[Any, Any]) -> Exact:
        threshold = self.number(self.threshold)
        below = [mass for rate, mass in law.items() if rate < threshold]
        return self.export(_sum_in_pairs(below)) if below else Fraction(0)


def _sum_in_pairs(terms: list[Any]) -> Any:
    """Sum by halves. In a running sum, every addition would handle the longest denominator."""
    half = len(terms) // 2
    return _sum_in_pairs(terms[:half]) + _sum_in_pairs(terms[half:]) if half else terms[0]


class FormulaAccumulator(FractionAccumulator):
    """The same in rational functions of the symbols."""

    def __init__(self, coding: Coding, threshold: Exact, rounds: int, discount: Exact) -> None:
        from analysis.algebra.rational_functions import FormulaConverter

        self._formulas = FormulaConverter([*coding.prior, *coding.weights, discount])
        super().__init__(coding, threshold, rounds)

    def number(self, entry: Exact) -> Any:
        return self._formulas.ratio(entry)

    def export(self, number: Any) -> Exact:
        return self._formulas.formula(number)

    def _failure(self, law: dict[Any, Any]) -> Exact:
        import sympy

        cases = []
        for rate, mass in law.items():
            gap = self.export(rate), sympy.sympify(self.threshold)
            # SymPy would spend seconds on trying to decide each condition.
            fails = sympy.Lt(*gap, evaluate=all(side.is_number for side in gap))
            decided = fails in (sympy.true, sympy.false)
            cases.append(sympy.Piecewise((self.export(mass), fails), (0, True), evaluate=decided))
        return sympy.Add(*cases)


class FloatAccumulator(Accumulator):
    """Keeps three sums a round. Rates within rounding of the threshold are compared exactly."""

    dtype = np.float64

    def __init__(self, coding: Coding, threshold: Exact, rounds: int) -> None:
        super().__init__(coding, threshold, rounds)
        self._sums = np.zeros((3, rounds + 1))
        # Sums are taken about the starting rate, so that a small variance keeps its digits.
        self._centre = self.chances(coding.start)[1][0]
        self._rounding = 4 * sys.float_info.epsilon * (coding.start.size + 4)

    @cached_property
    def _exact(self) -> FractionAccumulator:
        return FractionAccumulator(self.coding, self.threshold, 0)

    def number(self, entry: Exact) -> Any:
        return float(entry)

    def measure(self, positions: Positions, rates: Numbers, mass: Numbers) -> Any:
        gaps = rates - float(self.threshold)
        fails = gaps < 0
        if (close := np.abs(gaps) < self._rounding).any():
            fails[close] = self._exact.chances(positions[close])[1] < self._exact.number(
                self.threshold
            )
        offsets = rates - self._centre
        return np.einsum("ki,in->kn", np.array([offsets, offsets * offsets, fails]), mass)

    def add(self, first_round: int, measured: Any) -> None:
        self._sums[:, first_round : first_round + measured.shape[1]] += measured

    def curves(self) -> Numbers:
        offset, square, failure = self._sums
        return np.array([self._centre + offset, square - offset * offset, failure]).clip(0, 1)
