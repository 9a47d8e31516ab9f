"""The members of a family, as matrices of formulas with constraints on their parameters.

The family theorem in docs/theory/equilibria.md gives the entries, from the solutions c and d that
`blocks` describes. Here both are called *levels*. Families share their blocks, so the formulas are
built for each block and cached. Importing this module imports SymPy.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import sympy

from analysis.algebra.cones import Vector, solve
from analysis.algebra.entries import Exact
from analysis.algebra.regions import relation_of
from analysis.nash.lewis.blocks import blocks
from analysis.nash.lewis.links import Links, unlinked_states

Rows: TypeAlias = list[list[Any]]

_ZERO, _ONE = sympy.S.Zero, sympy.S.One
_cached = lru_cache(maxsize=2**14)


class Members(NamedTuple):
    sender: Rows
    receiver: Rows
    parameters: list[Any]
    constraints: list[Any]


class _Bound(NamedTuple):
    smaller: Any
    larger: Any
    strict: bool


class _Part(NamedTuple):
    """Some rows of a player's matrix, with the parameters and bounds that they bring."""

    rows: tuple[tuple[Any, ...], ...]
    parameters: tuple[Any, ...]
    constraints: tuple[Any, ...]
    levels: tuple[Any, ...] = ()  # of a component: c for the sender, d for the receiver


class _Player:
    """Builds one player's matrix, a few rows at a time.

    One class serves both, since A'd = 1 is A c = p transposed, with every probability 1.
    """

    def __init__(self, letter: str, weights: Sequence[Exact], options: int) -> None:
        self.letter, self.weights = letter, weights
        self.rows: Rows = [[_ZERO] * options for _ in weights]
        self.levels: dict[int, Any] = {}
        self.parameters: list[Any] = []
        self.constraints: list[Any] = []

    def add_linked(self, situations: Vector, options: Vector, columns: tuple[Vector, ...]) -> None:
        weights = tuple(self.weights[i] for i in situations)
        part = _linked_rows(columns, weights, self.letter, len(self.parameters))
        self._add(part, situations, options)
        self.levels.update(zip(options, part.levels, strict=True))

    def add_unlinked(self, situation: int, forced: bool) -> None:
        options = sorted(self.levels)
        levels = tuple(self.levels[j] for j in options)
        weight = self.weights[situation]
        part = _unlinked_row(levels, weight, forced, self.letter, len(self.parameters))
        self._add(part, [situation], options)

    def _add(self, part: _Part, situations: Sequence[int], options: Sequence[int]) -> None:
        for i, row in zip(situations, part.rows, strict=True):
            for j, entry in zip(options, row, strict=True):
                self.rows[i][j] = entry
        self.parameters += part.parameters
        self.constraints += part.constraints


def members(links: Links, prior: Sequence[Exact], binding_states: Sequence[int]) -> Members:
    """The family's matrices. `binding_states` are unlinked and exactly as likely as success."""
    taken = {symbol.name for p in prior for symbol in getattr(p, "free_symbols", ())}
    sender = _Player(_unused("x", taken), prior, len(links))
    receiver = _Player(_unused("y", taken), (1,) * len(links), len(prior))
    for block in sorted(blocks(links)):
        sender.add_linked(block.states, block.signals, block.columns)
        receiver.add_linked(block.signals, block.states, block.rows)
    for state in unlinked_states(links, len(prior)):
        sender.add_unlinked(state, forced=state in binding_states)
    for signal, column in enumerate(links):
        if not column:  # the chances d sum to 1 only if all linked signals mean the same
            receiver.add_unlinked(signal, forced=len(set(links)) == 2)
    constraints = sender.constraints + receiver.constraints
    return Members(sender.rows, receiver.rows, sender.parameters + receiver.parameters, constraints)


def _unused(letter: str, names: set[str]) -> str:
    """The letter for parameters, repeated until it clashes with no symbol of the prior."""
    while any(name.rstrip("0123456789") == letter for name in names):
        letter += letter[0]
    return letter


@_cached
def _linked_rows(
    columns: tuple[Vector, ...], weights: tuple[Exact, ...], letter: str, used: int
) -> _Part:
    """The rows of one block. `used` parameters have been named before it."""
    rows = list(zip(*columns, strict=True))
    # States with equal rows are equally likely wherever the family exists, so the first one's
    # probability stands for them all.
    target = [sympy.sympify(weights[rows.index(row)]) for row in rows]
    parameters: list[Any] = []

    def free(index: int, *_: Any) -> Any:
        parameters.append(sympy.Symbol(f"{letter}{used + len(parameters) + 1}"))
        return target[columns[index].index(1)] * parameters[-1]

    levels = solve(columns, target, free)
    entries = []
    for row, weight in zip(rows, target, strict=True):
        shares = [c / weight if link else _ZERO for c, link in zip(levels, row, strict=True)]
        last = max(j for j, link in enumerate(row) if link)
        shares[last] = 1 - sympy.Add(*shares[:last])
        entries.append(tuple(_collected(share, parameters) for share in shares))
    firsts = [(target[t], entries[t][j]) for j, t in enumerate(c.index(1) for c in columns)]
    bounds = tuple(
        _Bound(_ZERO, share if share.is_polynomial() else sympy.cancel(p * share), True)
        for p, share in firsts
        if share.has(*parameters)
    )
    return _Part(
        tuple(entries), tuple(parameters), _tightest(bounds), tuple(p * x for p, x in firsts)
    )


def _collected(formula: Any, parameters: Sequence[Any]) -> Any:
    """A formula that is affine in the parameters, with one factored term for each."""
    if formula.free_symbols <= set(parameters):
        return formula
    constant = formula.xreplace(dict.fromkeys(parameters, _ZERO))
    return sympy.Add(
        sympy.factor(constant), *(sympy.factor(formula.diff(x)) * x for x in parameters)
    )


@_cached
def _unlinked_row(
    levels: tuple[Any, ...], weight: Exact, forced: bool, letter: str, used: int
) -> _Part:
    """A row without links: any distribution with `weight` times each share at most its level.

    It is `forced` if the levels sum to `weight`, which leaves just one such distribution.
    """
    if len(levels) == 1:
        return _Part(((_ONE,),), (), ())
    if forced:
        return _Part((tuple(level / weight for level in levels),), (), ())
    free = sympy.symbols(f"{letter}{used + 1}:{used + len(levels)}")
    row = (*free, 1 - sympy.Add(*free))
    bounds = [_Bound(_ZERO, share, False) for share in row]
    for level, share in zip(levels, row, strict=True):
        margin = level - weight
        if not (margin.is_Number and margin >= 0):
            bounds.append(_Bound(weight * share, level, False))
    # Only with a single parameter can two of these bounds differ in a constant alone.
    return _Part((row,), free, tuple(map(_relation, bounds)) if free[1:] else _tightest(bounds))


def _tightest(bounds: Sequence[_Bound]) -> tuple[Any, ...]:
    """The bounds as relations; of those that differ only in a constant, the strongest."""
    strongest: dict[Any, tuple[Any, _Bound]] = {}
    for bound in bounds:
        direction, slack = _direction_and_slack(bound)
        if direction not in strongest or slack < strongest[direction][0]:
            strongest[direction] = slack, bound
    return tuple(_relation(bound) for _, bound in strongest.values())


@_cached
def _direction_and_slack(bound: _Bound) -> tuple[Any, tuple[Any, bool]]:
    constant, rest = sympy.expand(bound.larger - bound.smaller).as_coeff_Add()
    scale, direction = rest.as_content_primitive()
    return direction, (constant / scale, not bound.strict)


@_cached
def _relation(bound: _Bound) -> Any:
    if bound.smaller.is_Mul and not bound.smaller.args[0].is_Number:
        return sympy.Le(bound.smaller, bound.larger, evaluate=False)  # clearer than expanded
    return relation_of(bound.larger - bound.smaller, ">" if bound.strict else ">=")


def example(links: Links, prior: Sequence[Exact]) -> tuple[Rows, Rows]:
    """A member in the family's relative interior."""
    masses: dict[int, Exact] = {}
    chances: dict[int, Exact] = {}
    for block in blocks(links):
        masses.update(zip(block.signals, block.masses(prior), strict=True))
        chances.update(zip(block.states, block.chances(), strict=True))
    sender = []
    for t in range(len(prior)):
        signals = [s for s, column in enumerate(links) if column >> t & 1] or masses
        sender.append(_in_proportion({s: masses[s] for s in signals}, len(links)))
    receiver = []
    for column in links:
        states = [t for t in chances if column >> t & 1] or chances
        receiver.append(_in_proportion({t: chances[t] for t in states}, len(prior)))
    return sender, receiver


def _in_proportion(weights: dict[int, Exact], size: int) -> list[Any]:
    row = [_ZERO] * size
    shares = _shares(tuple(weights.values())) if len(weights) > 1 else [_ONE]
    for index, share in zip(weights, shares, strict=True):
        row[index] = share
    return row


@_cached
def _shares(weights: tuple[Exact, ...]) -> list[Any]:
    total = sympy.sympify(sum(weights))
    return [
        weight / total if total.is_Number else sympy.factor(weight / total) for weight in weights
    ]
