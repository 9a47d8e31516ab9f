"""The result of `equilibria`: families of equilibria, each with all that have the same links."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, reduce
from operator import or_
from typing import TYPE_CHECKING, Any

from analysis.algebra.entries import Exact, as_text
from analysis.games.game import SignalingGame
from analysis.games.weights import probabilities, read_pair
from analysis.nash.kinds import Kind, Stability
from analysis.nash.lewis.blocks import blocks, rate_of
from analysis.nash.lewis.links import (
    Links,
    bits,
    kind_and_stability,
    mask_of,
    meanings_text,
    unlinked_states,
)
from exactlearn_core.results import to_json_value

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from analysis.nash.lewis.conditions import Case
    from analysis.nash.lewis.members import Members
    from analysis.nash.typesetting import FamilyFormulas

_MOST_TYPESET = 30


@dataclass(frozen=True, eq=False, repr=False)
class Family:
    """All Nash equilibria, pure and mixed, that have the same links.

    A state and a signal are *linked* if the state sends the signal and the signal leads to the
    state's action, both with positive probability. A family stands for all its relabellings and
    is written out in one of them; two families are equal if they hold the same equilibria.
    Formulas are built when they are first asked for.
    """

    game: SignalingGame
    #: The kind of every member.
    kind: Kind
    #: The stability of the members in its relative interior. Its boundary may be unstable.
    stability: Stability
    _links: Links
    _rate: Fraction | None = None
    _copies: int | None = None
    _case: "Case | None" = None
    #: Whether it stands for this labelling alone, as those from `labelled_copies` do.
    is_labelled: bool = False

    @property
    def success_rate(self) -> Exact:
        """The success rate of every member: a Fraction, or a formula in the prior's symbols."""
        return self._case.success_rate if self._case else self._rate

    @cached_property
    def copies(self) -> int:
        """The number of labelled copies, from renaming signals and equally likely states."""
        if self._copies:
            return self._copies
        from analysis.nash.lewis.relabelling import count_copies

        return count_copies(self._links, self.game.prior)

    @cached_property
    def links(self) -> Any:
        """A bipartite NetworkX graph with the nodes ``("state", t)`` and ``("signal", s)``."""
        from analysis.nash.lewis.relabelling import link_graph

        return link_graph(self._links, self.game.prior)

    @property
    def meanings(self) -> str:
        """The states linked to each signal, such as ``"0 | 1,2 | -"``."""
        return meanings_text(self._links)

    @property
    def condition(self) -> Any:
        """The SymPy condition on the prior's symbols under which the family exists."""
        import sympy

        return self._case.condition if self._case else sympy.true

    @property
    def is_generic(self) -> bool:
        """False if the condition needs an equation to hold among the prior's symbols."""
        return self._case is None or self._case.is_generic

    @cached_property
    def _members(self) -> "Members":
        from analysis.nash.lewis.members import members

        prior, case = self.game.prior, self._case
        binding_states = [
            t
            for t in unlinked_states(self._links, len(prior))
            if (case.is_success_rate(prior[t]) if case else prior[t] == self._rate)
        ]
        return members(self._links, prior, binding_states)

    @property
    def sender(self) -> Any:
        """The sender's probabilities, as a SymPy matrix in the `parameters`."""
        return _matrix(self._members.sender)

    @property
    def receiver(self) -> Any:
        """The receiver's probabilities, as a SymPy matrix in the `parameters`."""
        return _matrix(self._members.receiver)

    @property
    def parameters(self) -> tuple[Any, ...]:
        """The free symbols: ``x1, x2, ...`` of the sender and ``y1, y2, ...`` of the receiver."""
        return tuple(self._members.parameters)

    @property
    def constraints(self) -> Any:
        """A SymPy tuple of the inequalities on the `parameters` that give exactly the members."""
        import sympy

        return sympy.Tuple(*self._members.constraints)

    @cached_property
    def example(self) -> tuple[Any, Any]:
        """The sender and the receiver of one member in the relative interior."""
        from analysis.nash.lewis.members import example

        sender, receiver = example(self._links, self.game.prior)
        return _matrix(sender), _matrix(receiver)

    def labelled_copies(self) -> Iterator["Family"]:
        """Each of the `copies`, lazily, as a family that stands for its own labelling alone."""
        from analysis.nash.lewis.relabelling import relabelled

        for links in relabelled(self._links, self.game.prior):
            yield replace(self, _links=links, _copies=self.copies, is_labelled=True)

    def contains(self, sender: Any, receiver: Any) -> bool:
        """Whether the pair is exactly a member, under any labelling unless `is_labelled`.

        With symbols, it must be one for all their values that meet the `condition`.
        """
        from analysis.nash.classification import is_equilibrium

        sigma, rho = map(probabilities, read_pair(self.game, sender, receiver))
        links = tuple(
            mask_of(t for t, chance in enumerate(row) if chance and sigma[t][s])
            for s, row in enumerate(rho)
        )
        return self._covers(links) and is_equilibrium(self.game, sigma, rho, self.condition)

    def _covers(self, links: Links) -> bool:
        """Whether `links` are this family's, in a labelling that it stands for."""
        if self.is_labelled or links == self._links:
            return links == self._links
        from analysis.nash.lewis.relabelling import are_copies

        return are_copies(links, self._links, self.game.prior)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Family):
            return NotImplemented
        same_summary = self._summary == other._summary and self.game == other.game
        return same_summary and self._covers(other._links)

    def __hash__(self) -> int:
        return hash(self._summary)

    @cached_property
    def _summary(self) -> tuple[Any, ...]:
        """Most of what tells families apart, and nothing that a relabelling changes."""
        if self.is_labelled:
            return self.kind, self.stability, self._links
        prior = self.game.prior
        marks = [hash((p, sum(c >> t & 1 for c in self._links))) for t, p in enumerate(prior)]
        columns = (hash(tuple(sorted(marks[t] for t in bits(c)))) for c in self._links)
        return self.kind, self.stability, self._rate, tuple(sorted(columns))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the family as columns of states, signals and actions joined by arrows."""
        from analysis.nash.drawing import caption, draw_pair

        return draw_pair(self.sender.tolist(), self.receiver.tolist(), caption(self), ax)

    def to_latex(self) -> str:
        """The matrices, constraints and condition, for math mode with ``amsmath``."""
        from analysis.nash.typesetting import family_latex

        return family_latex(self._formulas())

    def to_text(self) -> str:
        """The matrices, constraints and condition, for a terminal."""
        from analysis.nash.typesetting import family_text

        return family_text(self._formulas())

    def _formulas(self) -> "FamilyFormulas":
        from analysis.nash.typesetting import FamilyFormulas

        sender, receiver, _, constraints = self._members
        return FamilyFormulas(
            self.kind,
            self.stability,
            self.success_rate,
            self.condition,
            sender,
            receiver,
            constraints,
        )

    def _repr_latex_(self) -> str:
        return f"$\\displaystyle {self.to_latex()}$"

    def to_dict(self) -> dict[str, Any]:
        """The fields as JSON values, with exact numbers and formulas as strings."""
        from analysis.nash.lewis.members import example

        members = self._members
        sender, receiver = example(self._links, self.game.prior)
        return {
            "success_rate": str(self.success_rate),
            "kind": self.kind.value,
            "stability": self.stability.value,
            "copies": to_json_value(self.copies),
            "links": sorted([t, s] for s, column in enumerate(self._links) for t in bits(column)),
            "condition": as_text(self.condition),
            "is_generic": self.is_generic,
            "sender": _texts(members.sender),
            "receiver": _texts(members.receiver),
            "parameters": list(map(as_text, members.parameters)),
            "constraints": list(map(as_text, members.constraints)),
            "example": [_texts(sender), _texts(receiver)],
        }

    def __repr__(self) -> str:
        condition = f", condition={self.condition}" if self._case else ""
        return (
            f"Family(success_rate={self.success_rate}, kind={self.kind}, "
            f"stability={self.stability}, meanings='{self.meanings}'{condition})"
        )


class Families(list[Family]):
    """A list of families that a notebook typesets."""

    def to_latex(self) -> str:
        """A displayed equation for each family."""
        return "\n".join(f"\\[\n{family.to_latex()}\n\\]" for family in self)

    def _repr_markdown_(self) -> str:
        generic = [(i, family) for i, family in enumerate(self) if family.is_generic]
        shown = [f"**[{i}]** {family._repr_latex_()}" for i, family in generic[:_MOST_TYPESET]]
        note = f"{len(shown):,} of {len(self):,} families are shown."
        if len(generic) < len(self):
            note += f" {len(self) - len(generic):,} need an equation among the probabilities."
        return "\n\n".join([*shown, note])


def family_with(game: SignalingGame, links: Links) -> Family | None:
    """The family with these links in a game with a prior of numbers, if it exists."""
    if not any(links) or not all(block.exists(game.prior) for block in blocks(links)):
        return None
    return next(families_at(game, rate_of(links, game.prior), [(links, None)]), None)


def families_at(
    game: SignalingGame, rate: Fraction, candidates: Iterable[tuple[Links, int | None]]
) -> Iterator[Family]:
    """The candidates that are families, because no unlinked state is likelier than success.

    Each candidate is links and their number of copies, if known. Its blocks must exist and give the
    success rate `rate`.
    """
    rivals = [t for t, p in enumerate(game.prior) if p >= rate]
    likelier, as_likely = mask_of(t for t in rivals if game.prior[t] > rate), mask_of(rivals)
    for links, copies in candidates:
        unlinked = ~reduce(or_, links)
        if not likelier & unlinked:
            kind, stability = kind_and_stability(links, game.states, bool(as_likely & unlinked))
            yield Family(game, kind, stability, links, rate, copies)


def _matrix(rows: list[list[Any]]) -> Any:
    import sympy

    return sympy.ImmutableMatrix(rows)


def _texts(rows: list[list[Any]]) -> list[list[str]]:
    return [list(map(as_text, row)) for row in rows]
