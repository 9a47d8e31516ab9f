"""Deciding exactly whether linear equations and inequalities have a solution.

The solutions of such a system without constant terms form a *polyhedral cone*. A *form* is a linear
function, given by its coefficients, and a *cut* keeps the part of a cone where a form is at least
0. All arithmetic is in integers.

A linear program would answer one question at a time, in floats. The generators of a cone answer it
for every prior at once, and so also give the conditions on a symbolic prior.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import lru_cache
from operator import mul
from typing import Any, NamedTuple, TypeAlias

from exactlearn_core.errors import TooLargeError

Vector: TypeAlias = tuple[int, ...]

_MOST_PAIRS_OF_RAYS = 250_000


def dot(left: Sequence[Any], right: Sequence[Any]) -> Any:
    return sum(map(mul, left, right))


def primitive_vector(numbers: Sequence[Fraction]) -> Vector:
    """The smallest integers that are in the same proportion as `numbers`."""
    scale = math.lcm(*(x.denominator for x in numbers))
    return _reduced([x.numerator * (scale // x.denominator) for x in numbers])


def _reduced(vector: list[int]) -> Vector:
    divisor = math.gcd(*vector)
    return tuple(vector if divisor <= 1 else [x // divisor for x in vector])


def _cancel(u: Vector, at_u: int, v: Vector, at_v: int) -> Vector:
    """Combine `u` and `v` so that a form is 0 on the result.

    The form has the value `at_u`, which is positive, on `u`, and `at_v` on `v`.
    """
    return _reduced([at_u * y - at_v * x for x, y in zip(u, v, strict=True)]) if at_v else v


class Cone(NamedTuple):
    """All sums of any multiples of the `lines` and nonnegative multiples of the `rays`.

    `cut` updates these generators by the double description method: it keeps the rays on the
    allowed side, and adds one where each edge crosses the boundary.
    """

    lines: tuple[Vector, ...]
    rays: tuple[Vector, ...] = ()
    slacks: tuple[int, ...] = ()  # for each ray, a bit per cut that it lies strictly inside
    cuts: int = 0

    @classmethod
    def whole_space(cls, size: int) -> "Cone":
        return cls(tuple(tuple(int(i == j) for j in range(size)) for i in range(size)))

    def cut(self, form: Vector, *, equal: bool = False) -> "Cone":
        """The part where `form` is at least zero, or `equal` to zero."""
        values = [dot(form, ray) for ray in self.rays]
        on_lines = [dot(form, line) for line in self.lines]
        bit = 1 << self.cuts
        # A line crosses the boundary. Half of it remains as a ray, and the other generators slide
        # along it onto the boundary.
        if any(on_lines):
            # Taking the first keeps the lines in echelon form, by their last nonzero entries.
            first = next(i for i, value in enumerate(on_lines) if value)
            lines = list(self.lines)
            line, height = lines.pop(first), on_lines.pop(first)
            if height < 0:
                line, height = tuple(-x for x in line), -height
            lines = [_cancel(line, height, *pair) for pair in zip(lines, on_lines, strict=True)]
            rays = [_cancel(line, height, *pair) for pair in zip(self.rays, values, strict=True)]
            if equal:
                return Cone(tuple(lines), tuple(rays), self.slacks, self.cuts)
            return Cone(tuple(lines), (*rays, line), (*self.slacks, bit), self.cuts + 1)
        inside = [i for i, value in enumerate(values) if value > 0]
        outside = [i for i, value in enumerate(values) if value < 0]
        if len(inside) * len(outside) > _MOST_PAIRS_OF_RAYS:
            raise TooLargeError("too many free quantities depend on each other; fix some of them")
        kept = {self.slacks[i]: self.rays[i] for i, value in enumerate(values) if not value}
        for i in inside:
            if not equal:
                kept[self.slacks[i] | bit] = self.rays[i]
            for j in outside:
                if self._adjacent(i, j):
                    crossing = _cancel(self.rays[i], values[i], self.rays[j], values[j])
                    kept[self.slacks[i] | self.slacks[j]] = crossing
        return Cone(self.lines, tuple(kept.values()), tuple(kept), self.cuts + 1)

    def _adjacent(self, i: int, j: int) -> bool:
        """Whether rays i and j span an edge: no third ray lies on every boundary that both do."""
        first, second = self.slacks[i], self.slacks[j]
        face = first | second
        return not any(s | face == face and s != first and s != second for s in self.slacks)

    def cut_all(self, forms: Iterable[Vector], *, equal: bool = False) -> "Cone":
        cone = self
        for form in forms:
            cone = cone.cut(form, equal=equal)
        return cone

    def can_be_positive(self, form: Vector) -> bool:
        return any(dot(form, ray) > 0 for ray in self.rays) or any(
            dot(form, line) for line in self.lines
        )

    def vanishes(self, form: Vector) -> bool:
        """Whether `form` is 0 on the whole cone."""
        return not any(dot(form, generator) for generator in self.rays + self.lines)


@lru_cache(maxsize=2**14)
def solvability(columns: tuple[Vector, ...]) -> Cone:
    """The tests of whether a target is a positive combination of `columns` of 0 and 1.

    This is the dual of the cone that the columns span. A target passes exactly if its dot product
    is 0 with each line and positive with each ray.
    """
    earlier = solvability(columns[:-1]) if columns[1:] else Cone.whole_space(len(columns[0]))
    return earlier.cut(columns[-1])


def is_solvable(columns: tuple[Vector, ...], target: Sequence[Any]) -> bool:
    """Whether the numbers in `target` are a positive combination of `columns`."""
    tests = solvability(columns)
    return not any(dot(line, target) for line in tests.lines) and all(
        dot(ray, target) > 0 for ray in tests.rays
    )


def solve(
    columns: tuple[Vector, ...],
    target: Sequence[Any],
    choose: Callable[[int, list[Any], list[Any]], Any],
) -> list[Any]:
    """Positive coefficients with which `columns` sum to `target`, which must be possible.

    A coefficient that the earlier ones leave free is `choose(index, lower bounds, upper bounds)`.
    The target holds Fractions or SymPy expressions.
    """
    coefficients = []
    for index, column in enumerate(columns):
        later = columns[:index:-1]
        tests = solvability(later) if later else Cone.whole_space(len(column))
        if line := next((line for line in tests.lines if dot(line, column)), None):
            coefficient = dot(line, target) / dot(line, column)
        else:
            lower: list[Any] = [0]
            upper: list[Any] = []
            for ray in tests.rays:
                if step := dot(ray, column):
                    (upper if step > 0 else lower).append(dot(ray, target) / step)
            coefficient = choose(index, lower, upper)
        coefficients.append(coefficient)
        target = [x - coefficient if used else x for x, used in zip(target, column, strict=True)]
    return coefficients
