"""Combining components into the links of a whole game.

This is the third step of the enumeration. A *pattern* is a multiset of components that needs no
more states or signals than the game has. It is a family unless it leaves out a state that is
likelier than success.

Components are grouped by their *usage*: the states and signals that they need. A *plan* says how
many components of each usage to take. Plans are few, so the patterns can be counted, and a large
game refused, before any is built.
"""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cache, lru_cache
from itertools import chain, combinations_with_replacement, compress, groupby, product
from typing import NamedTuple, TypeAlias

import numpy as np

from analysis.algebra.cones import Vector
from analysis.games.game import SignalingGame
from analysis.nash.lewis.components import Component, OverLimitError
from analysis.nash.lewis.links import Links, tie_classes

MOST_LABELS = 255

# A usage is packed into one integer, with a field of 9 bits for each tie class and a last one for
# the signals. That tests all fields in one subtraction: set each field's top (spare) bit in what is
# left, and subtract a usage. It fits exactly if no field borrowed from its spare bit.
Usage: TypeAlias = int
_FIELD = 9
_SPARE = 1 << _FIELD - 1


class Pattern(NamedTuple):
    links: Links
    copies: int
    rate: Fraction  # 0 with a symbolic prior


class Patterns:
    """The multisets of components that fit a game. Creating it counts them against `limit`."""

    def __init__(self, game: SignalingGame, components: list[Component], limit: int) -> None:
        self._classes = tie_classes(game.prior)
        self._sizes = (*map(len, self._classes), game.signals)
        self._units = [1 << _FIELD * i for i in range(len(self._sizes))]
        self._spares = _SPARE * sum(self._units)
        self._by_usage: dict[Usage, list[Component]] = defaultdict(list)
        self._class_fields: dict[Usage, int] = {}
        for part in components:
            units = [self._units[k] for row in part.assignment for k in row]
            usage = sum(units) + self._units[-1] * sum(part.synonyms)
            self._by_usage[usage].append(part)
            self._class_fields[usage] = MOST_LABELS * sum(set(units))
        # Rates are added as integers, since Fractions would take most of the time.
        self._denominator = math.lcm(*{part.rate.denominator for part in components})
        if self._count_unmixed(limit) > limit:
            raise OverLimitError
        room = sum(size * unit for size, unit in zip(self._sizes, self._units, strict=True))
        self._plans = []
        self.count = 0
        for plan, left in self._extensions((), sorted(self._by_usage), room):
            self._plans.append((plan, left, self.count))
            self.count += math.prod(
                math.comb(len(self._by_usage[usage]) + times - 1, times) for usage, times in plan
            )
            if self.count > limit:
                raise OverLimitError

    def _unpacked(self, usage: Usage) -> Vector:
        return tuple(usage >> _FIELD * i & MOST_LABELS for i in range(len(self._sizes)))

    def _count_unmixed(self, limit: int) -> float:
        """A quick lower bound: the patterns in which no component mixes tie classes."""
        signals = self._sizes[-1]
        by_signals = np.ones(1)
        for size, unit in zip(self._sizes[:-1], self._units, strict=False):
            ways = np.zeros((size + 1, signals + 1))
            ways[0, 0] = 1
            for n, m in product(range(1, size + 1), range(1, signals + 1)):
                if choices := len(self._by_usage.get(n * unit + m * self._units[-1], ())):
                    before = ways.copy()
                    for times in range(1, min(size // n, signals // m) + 1):
                        multisets = math.comb(choices + times - 1, times)
                        ways[times * n :, times * m :] += (
                            min(multisets, limit) * before[: -times * n, : -times * m]
                        )
                    if ways.sum() > limit + 1:
                        return math.inf
            by_signals = np.convolve(by_signals, ways.sum(axis=0))[: signals + 1]
        return float(by_signals.sum()) - 1

    def _extensions(
        self, plan: tuple[tuple[Usage, int], ...], usages: list[Usage], room: Usage
    ) -> Iterator[tuple[tuple[tuple[Usage, int], ...], Usage]]:
        """Add each of the sorted `usages`, as often as it fits, and then only smaller ones."""
        spares = self._spares
        for index, usage in enumerate(usages):
            left, times = room, 0
            while (left | spares) - usage & spares == spares:
                left, times = left - usage, times + 1
                longer = (*plan, (usage, times))
                yield longer, left
                smaller = usages[: min(index, bisect_right(usages, left))]
                if fitting := [u for u in smaller if (left | spares) - u & spares == spares]:
                    yield from self._extensions(longer, fitting, left)

    def listed(self, skip_wasteful: bool, advance: Callable[[float], None]) -> Iterator[Pattern]:
        """Each pattern, with its number of labelled copies and its success rate.

        `skip_wasteful` leaves out those with both an unlinked state and an unlinked signal, which
        are never stable. `advance` is told how many have been passed.
        """
        relabellings = math.prod(map(math.factorial, self._sizes))
        groups = cache(self._groups)
        fraction = cache(lambda numerator: Fraction(numerator, self._denominator))
        for plan, left, done in self._plans:
            spare_signals, spare_states = divmod(left, self._units[-1])
            if skip_wasteful and spare_signals and spare_states:
                continue
            advance(done)
            placements = relabellings // math.prod(map(math.factorial, self._unpacked(left)))
            choices, taken = [], 0
            for usage, times in reversed(plan):
                choices.append(groups(usage, times, taken & self._class_fields[usage]))
                taken += usage * times
            for choice in product(*choices):
                columns, symmetries, rates = zip(*choice, strict=True)
                links = (*sorted(chain(*columns), key=_by_first_state), *(0,) * spare_signals)
                yield Pattern(links, placements // math.prod(symmetries), fraction(sum(rates)))

    def _groups(self, usage: Usage, times: int, taken: Usage) -> list[tuple[list[int], int, int]]:
        """The links, symmetry count and rate of each multiset of `times` components of a usage.

        They use the first states of each tie class that are not `taken`.
        """
        groups = []
        rest = [states[n:] for states, n in zip(self._classes, self._unpacked(taken), strict=False)]
        for parts in combinations_with_replacement(self._by_usage[usage], times):
            unused = list(map(iter, rest))
            links: list[int] = []
            for part in parts:
                rows = [sum([1 << next(unused[k]) for k in row]) for row in part.assignment]
                for column, synonyms in zip(part.core.columns, part.synonyms, strict=True):
                    links += [sum(compress(rows, column))] * synonyms
            repeats = (len(list(equal)) for _, equal in groupby(parts, id))
            symmetries = math.prod([*map(math.factorial, repeats), *(p.symmetries for p in parts)])
            groups.append((links, symmetries, sum(self._whole(part.rate) for part in parts)))
        return groups

    def _whole(self, rate: Fraction) -> int:
        return rate.numerator * (self._denominator // rate.denominator)


@lru_cache(maxsize=2**16)
def _by_first_state(column: int) -> tuple[int, int]:
    # `column & -column` is the lowest set bit, which is the first linked state.
    return column & -column, column
