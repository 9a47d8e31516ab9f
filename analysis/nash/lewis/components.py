"""The connected parts that the families of one game can have.

This is the second step of the enumeration. A *component* is a core with one or more states assigned
to each row, and one or more signals to each column. Equally likely states form a *tie class* and
are interchangeable, so an assignment names only their class.
"""

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cache
from itertools import combinations, product
from operator import sub
from typing import NamedTuple, TypeAlias

import numpy as np

from analysis.algebra.cones import Vector, dot, primitive_vector, solvability, solve
from analysis.games.game import SignalingGame
from analysis.nash.lewis.cores import Core
from analysis.nash.lewis.links import tie_classes
from exactlearn_core.progress import progress

# For each row of a core, the tie classes of the states that have that row.
Assignment: TypeAlias = tuple[Vector, ...]


class OverLimitError(Exception):
    """There are more patterns of links than may be listed."""


class Component(NamedTuple):
    core: Core
    assignment: Assignment
    synonyms: Vector  # for each column, the number of signals that have it
    symmetries: int  # the number of relabellings that leave it as it is
    rate: Fraction  # its share of the success rate; 0 with a symbolic prior


def components(
    game: SignalingGame, shapes: Iterable[Core], stars_only: bool, limit: int
) -> list[Component]:
    """Each component once up to relabelling. With a symbolic prior, some may never exist."""
    classes = tie_classes(game.prior)
    sizes = tuple(map(len, classes))
    values = [Fraction(0) if game.is_symbolic else game.prior[states[0]] for states in classes]
    denominator = math.lcm(*(value.denominator for value in values))
    weights = tuple(int(value * denominator) for value in values)
    # Everything is counted before anything is built, so that a refusal is quick.
    assigned, total = [], 0.0
    for core in shapes:
        if game.is_symbolic:
            count, assignments = (
                _count_any_assignments(core, sizes),
                _any_assignments(len(core.rows), sizes),
            )
        else:
            count, assignments = _solvable_assignments(core, sizes, weights)
        if count:
            assigned.append((core, assignments))
            spreads = 1 if stars_only else math.comb(game.signals, len(core.columns))
            total += count * spreads / len(core.symmetries)
            if total > limit:
                raise OverLimitError
    found: list[Component] = []
    with progress("Finding components", len(assigned)) as advance:
        for done, (core, assignments) in enumerate(assigned):
            advance(done)
            solution = solve(core.rows, [Fraction(1)] * len(core.columns), _any_bound)
            *chances, scale = primitive_vector([*solution, Fraction(1)])
            for assignment in assignments:
                if symmetries := _stabiliser(assignment, core.symmetries, side=0):
                    rate = Fraction(
                        dot(chances, [weights[r[0]] for r in assignment]), scale * denominator
                    )
                    room = 1 if stars_only and len(assignment[0]) > 1 else game.signals
                    found.extend(_with_synonyms(core, assignment, symmetries, room, rate))
    return found


def _any_bound(_: int, lower: list[Fraction], upper: list[Fraction]) -> Fraction:
    return min(upper)  # every solution of A'd = 1 gives the same success rate


def _with_synonyms(
    core: Core,
    assignment: Assignment,
    symmetries: list[tuple[Vector, Vector]],
    room: int,
    rate: Fraction,
) -> Iterator[Component]:
    """A component for each way to spread up to `room` signals over the core's columns."""
    among_states = math.prod(math.factorial(row.count(k)) for row in assignment for k in set(row))
    for synonyms in _positive_counts(len(core.columns), room):
        if fixing := _stabiliser(synonyms, symmetries, side=1):
            among_signals = math.prod(map(math.factorial, synonyms))
            yield Component(
                core, assignment, synonyms, len(fixing) * among_states * among_signals, rate
            )


def _stabiliser(
    labels: tuple[Vector, ...] | Vector, symmetries: list[tuple[Vector, Vector]], side: int
) -> list[tuple[Vector, Vector]]:
    """The symmetries that leave the labels of the rows (`side` 0) or columns (1) as they are.

    The list is empty if a symmetry makes the labels smaller. So of all labellings that are equal up
    to symmetry, only the least is kept.
    """
    fixing = []
    for symmetry in symmetries:
        image = tuple([labels[i] for i in symmetry[side]])
        if image < labels:
            return []
        if image == labels:
            fixing.append(symmetry)
    return fixing


@cache
def _positive_counts(length: int, most: int) -> list[Vector]:
    """All tuples of positive integers whose sum is at most `most`."""
    running_sums = combinations(range(1, most + 1), length)
    return [tuple(map(sub, sums, (0, *sums))) for sums in running_sums]


def _solvable_assignments(
    core: Core, sizes: Vector, weights: Vector
) -> tuple[float, Iterator[Assignment]]:
    """The number of assignments that make A c = p solvable, and an iterator over them.

    States in the same row must be equally likely. So each row gets one tie class, and all partial
    choices are extended together, row by row, as arrays.
    """
    tests = solvability(core.columns)
    values = np.array(weights, dtype=np.int64 if max(weights) < 2**48 else object)
    ranked, capacity = np.argsort(values), np.array(sizes)
    equations = {max(i for i, x in enumerate(line) if x): line for line in tests.lines}
    chosen, counts = np.zeros((1, 0), dtype=np.intp), np.ones(1)
    for row in range(len(core.rows)):
        if line := equations.get(row):  # the earlier rows leave this one a single probability
            wanted = -(values[chosen] @ np.array(line[:row])) * np.sign(line[row])
            offered = values[ranked] * abs(line[row])
            place = np.searchsorted(offered, wanted).clip(max=len(sizes) - 1)
            parent = np.flatnonzero(offered[place] == wanted)
            added = ranked[place[parent]]
        else:
            parent, added = np.divmod(np.arange(len(chosen) * len(sizes)), len(sizes))
        taken = (chosen[parent] == added[:, None]).sum(axis=1)
        counts = counts[parent] * (capacity[added] - taken) / (taken + 1)
        chosen, counts = np.column_stack([chosen[parent], added])[counts > 0], counts[counts > 0]
        if not len(chosen):
            return 0, iter(())
    solvable = (values[chosen] @ np.array(tests.rays).T > 0).all(axis=1)
    assignments = (s for row in chosen[solvable] for s in _with_twins(row.tolist(), sizes))
    return float(counts[solvable].sum()), assignments


def _with_twins(classes: list[int], sizes: Vector) -> Iterator[Assignment]:
    """Every way to give each row one or more states of its tie class."""
    used = sorted(set(classes))
    for counts in product(*(_positive_counts(classes.count(k), sizes[k]) for k in used)):
        twins = dict(zip(used, map(iter, counts), strict=True))
        yield tuple([(k,) * next(twins[k]) for k in classes])


def _count_any_assignments(core: Core, sizes: Vector) -> float:
    """The length of `_any_assignments`, by inclusion and exclusion over the empty rows."""
    rows = len(core.rows)
    count: int = sum(
        (-1) ** (rows - used)
        * math.comb(rows, used)
        * math.prod(math.comb(n + used, n) for n in sizes)
        for used in range(rows + 1)
    )
    return float(min(count, 10**100))


def _any_assignments(rows: int, left: Vector) -> Iterator[Assignment]:
    """Every way to give each row at least one state, with `left` states in each tie class."""
    if not rows:
        yield ()
        return
    for taken in product(*(range(n + 1) for n in left)):
        if 0 < sum(taken) <= sum(left) - rows + 1:
            row = tuple(k for k, n in enumerate(taken) for _ in range(n))
            for rest in _any_assignments(rows - 1, tuple(map(sub, left, taken))):
                yield (row, *rest)
