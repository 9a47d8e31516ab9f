"""The rest points of the mean field: the strategies at which the probabilities stop changing.

A row is at rest if all the options that it uses earn the same. For states and signals with links
(see `analysis.nash.lewis.links`), that is what an equilibrium asks. One without links earns 0, and
may do anything that makes no link, even where it could earn more. So rest points come in sets: one
for each pattern of links, and one for no links at all. Importing this module imports SymPy.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import sympy

from analysis.algebra.cones import solvability
from analysis.dynamics.eigenvalues import eigenvalues
from analysis.dynamics.equations import Pair
from analysis.games.game import SignalingGame
from analysis.nash.lewis.blocks import blocks, rate_of
from analysis.nash.lewis.conditions import SymbolicPrior
from analysis.nash.lewis.enumeration import equilibria, patterns_of
from analysis.nash.lewis.families import Family
from analysis.nash.lewis.links import Links, meanings_text, unlinked_states
from analysis.nash.lewis.members import example, members
from exactlearn_core.results import to_json_value

_MOST_LINKS_IN_A_FORMULA = 6


class _Points(NamedTuple):
    sender: Any
    receiver: Any
    parameters: tuple[Any, ...]
    constraints: tuple[Any, ...]


@dataclass(frozen=True, eq=False, repr=False)
class RestSet:
    """All rest points with the same links, up to relabelling. Formulas are built on demand."""

    #: The success rate throughout the set.
    success_rate: Any
    #: The SymPy condition on the prior's symbols under which the set exists.
    condition: Any
    #: The families of equilibria in the set, in its labelling: none or one, or with a symbolic
    #: prior, one for each case.
    families: tuple[Family, ...]
    #: The number of labelled copies.
    copies: int
    _links: Links
    _game: SignalingGame
    _jacobian_at: Callable[[Any, Any], Any]  # from a sender and a receiver

    @property
    def meanings(self) -> str:
        """The states linked to each signal, such as ``"0 | 1,2 | -"``."""
        return meanings_text(self._links)

    @cached_property
    def _points(self) -> _Points:
        return _general_point(self._game, self._links)

    @property
    def sender(self) -> Any:
        """The sender's probabilities, as a SymPy matrix in the `parameters`."""
        return self._points.sender

    @property
    def receiver(self) -> Any:
        """The receiver's probabilities, as a SymPy matrix in the `parameters`."""
        return self._points.receiver

    @property
    def parameters(self) -> tuple[Any, ...]:
        """The free symbols of the two matrices."""
        return self._points.parameters

    @property
    def constraints(self) -> Any:
        """A SymPy tuple of the relations on the `parameters` that give exactly the set."""
        return sympy.Tuple(*self._points.constraints)

    @cached_property
    def example(self) -> Pair:
        """The sender and the receiver of one point; an equilibrium, if the set has any."""
        game = self._game
        if any(self._links):
            sender, receiver = example(self._links, game.prior)
        else:
            sender = [[int(s == (t == 0)) for s in range(game.signals)] for t in range(game.states)]
            receiver = [
                [int(a == (s == 1)) for a in range(game.states)] for s in range(game.signals)
            ]
        return sympy.ImmutableMatrix(sender), sympy.ImmutableMatrix(receiver)

    @cached_property
    def eigenvalues(self) -> list[Any] | None:
        """The exact eigenvalues of the Jacobian at the `example`; numbers come largest first.

        None where they would be formulas in several symbols for over 6 connected links.
        """
        game, jacobian = self._game, self._jacobian_at(*self.example)
        if not game.is_symbolic:
            return sorted(eigenvalues(jacobian), key=float, reverse=True)
        if ties := self.condition.atoms(sympy.Eq):  # off them, the example is not at rest
            ties = [*ties, sum(game.prior) - 1]
            jacobian = jacobian.subs(sympy.solve(ties, dict=True)[0])
        links = max((sum(map(sum, block.rows)) for block in blocks(self._links)), default=0)
        if links > _MOST_LINKS_IN_A_FORMULA and len(jacobian.free_symbols) > 1:
            return None
        return sorted(eigenvalues(jacobian), key=sympy.default_sort_key)

    @cached_property
    def invasion_rates(self) -> Pair:
        """How fast each option would grow while rare, as two matrices in the `parameters`.

        Where an option's probability is 0, its rate is an eigenvalue; elsewhere it is 0. A point
        is an equilibrium exactly if no rate is positive.
        """
        prior = sympy.diag(*self._game.prior)
        payoffs = prior * self.receiver.T, (prior * self.sender).T
        sender, receiver = (
            sympy.ImmutableMatrix(
                *earned.shape, lambda i, j, e=earned, p=played: e[i, j] - e[i, :].dot(p[i, :])
            ).expand()
            for earned, played in zip(payoffs, (self.sender, self.receiver), strict=True)
        )
        return sender, receiver

    def to_dict(self) -> dict[str, Any]:
        """The fields as JSON values, with exact numbers and formulas as strings."""
        names = (
            "success_rate meanings condition copies sender receiver parameters example "
            "eigenvalues invasion_rates families"
        )
        fields = {name: getattr(self, name) for name in names.split()}
        return dict(to_json_value(fields | {"constraints": list(self.constraints)}))

    def to_latex(self) -> str:
        """The matrices, constraints and condition, for math mode with ``amsmath``."""
        parts = [rf"\sigma = {sympy.latex(self.sender)}", rf"\rho = {sympy.latex(self.receiver)}"]
        conditions = [*self.constraints, *{self.condition} - {sympy.true}]
        return r",\quad ".join([*parts, *map(sympy.latex, conditions)])

    def _repr_latex_(self) -> str:
        return f"$\\displaystyle {self.to_latex()}$"

    def __repr__(self) -> str:
        condition = "" if self.condition is sympy.true else f", condition={self.condition}"
        return f"RestSet(success_rate={self.success_rate}, meanings='{self.meanings}'{condition})"


def rest_sets(game: SignalingGame, jacobian_at: Callable[[Any, Any], Any]) -> list[RestSet]:
    """Every set of rest points. `jacobian_at` gives the Jacobian at a sender and a receiver."""
    families: dict[str, list[Family]] = {}
    for family in equilibria(game):
        families.setdefault(family.meanings, []).append(family)
    prior = SymbolicPrior(game) if game.is_symbolic else None
    sets = []
    for links, copies, rate in patterns_of(game, False).listed(False, lambda done: None):
        condition: Any = sympy.true
        if prior:
            condition, rate = _existence(prior, links)
        if condition is not sympy.false:
            inside = tuple(families.get(meanings_text(links), ()))
            sets.append(RestSet(rate, condition, inside, copies, links, game, jacobian_at))
    if game.signals > 1:
        sets.append(
            RestSet(0 * game.prior[0], sympy.true, (), 1, (0,) * game.signals, game, jacobian_at)
        )
    places = {meanings: place for place, meanings in enumerate(families)}
    sets.sort(key=lambda rest: places.get(rest.meanings, len(places)))
    return sorted(sets, key=lambda x: x.condition.has(sympy.Eq) if prior else -x.success_rate)


def _existence(prior: SymbolicPrior, links: Links) -> tuple[Any, Any]:
    """The condition under which the links can be at rest, and the success rate there."""
    region = prior.domain
    for block in blocks(links):
        tests = solvability(tuple(dict.fromkeys(block.columns)))
        zero, positive = (
            [prior.form(x, block.states) for x in xs] for xs in (tests.lines, tests.rays)
        )
        region = region.where(zero, positive)
    if region.is_empty:
        return sympy.false, None
    rate = region.formula(region.coefficients(rate_of(links, prior.prior)))
    return sympy.And(*region.relations()), rate


def _general_point(game: SignalingGame, links: Links) -> _Points:
    """The matrices, in parameters, that describe all rest points with these links."""
    idle_states = unlinked_states(links, game.states)
    used = [s for s, column in enumerate(links) if column]
    idle_signals = [s for s, column in enumerate(links) if not column]
    sender, receiver = (
        sympy.zeros(game.states, game.signals),
        sympy.zeros(game.signals, game.states),
    )
    parameters: list[Any] = []
    constraints: list[Any] = []
    if used:  # the linked rows are as in a family; the others are replaced below
        linked = members(tuple(links[s] for s in used), game.prior, binding_states=idle_states)
        parameters, constraints = list(linked.parameters), list(linked.constraints)
        for j, s in enumerate(used):
            sender[:, s] = [row[j] for row in linked.sender]
            receiver[s, :] = [linked.receiver[j]]
    for matrix, name, idle in ((sender, "sigma", idle_states), (receiver, "rho", idle_signals)):
        for i in idle:
            free = list(sympy.symarray(name, matrix.shape)[i, :-1])
            matrix[i, :] = [[*free, 1 - sum(free)]]
            parameters += free
            constraints += [*(x >= 0 for x in free), *([sum(free) <= 1] if free else [])]
    constraints += [
        sympy.Eq(sender[t, s] * receiver[s, t], 0) for t in idle_states for s in idle_signals
    ]
    return _Points(sender.as_immutable(), receiver.as_immutable(), (*parameters,), (*constraints,))
