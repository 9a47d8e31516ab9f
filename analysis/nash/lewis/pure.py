"""Equilibria in which neither player randomises.

Call the states whose action the receiver ever takes *served*. Each sends a signal of its own that
leads to its action, and the other signals lead to any served action. Every other state sends the
signal of a served state that is at least as likely. These are all the pure equilibria.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, combinations, permutations, product, repeat, starmap
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from analysis.entries import Exact, as_text
from analysis.game import SignalingGame, require_game
from analysis.nash.cones import whole_multiple
from analysis.nash.kinds import Kind, Stability
from analysis.nash.pure_counts import served_sizes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from analysis.nash.regions import Region


_MOST_AT_ONCE = 10_000


@dataclass(frozen=True, slots=True)
class _Shared:
    """What the equilibria that serve the same states in the same way have in common."""

    game: SignalingGame
    rate: Exact
    region: "Region | None"


class PureEquilibrium:
    """A pure equilibrium. It unpacks as ``sender, receiver``."""

    # Not a frozen dataclass, which takes three times as long to create, and there are millions.
    __slots__ = ("_actions", "_shared", "_signals")

    def __init__(self, actions: tuple[int, ...], signals: tuple[int, ...], shared: _Shared) -> None:
        self._actions = actions
        self._signals = signals
        self._shared = shared

    @property
    def signals(self) -> tuple[int, ...]:
        """The signal sent in each state."""
        return self._signals

    @property
    def actions(self) -> tuple[int, ...]:
        """The action taken after each signal."""
        return self._actions

    @property
    def success_rate(self) -> Exact:
        """A Fraction, or a formula in the prior's symbols."""
        return self._shared.rate

    @property
    def sender(self) -> NDArray[np.int64]:
        """`signals` as a matrix of 0 and 1."""
        return np.eye(len(self.actions), dtype=np.int64)[list(self.signals)]

    @property
    def receiver(self) -> NDArray[np.int64]:
        """`actions` as a matrix of 0 and 1."""
        return np.eye(len(self.signals), dtype=np.int64)[list(self.actions)]

    @property
    def condition(self) -> Any:
        """The SymPy condition on the prior's symbols under which it is an equilibrium."""
        import sympy

        region = self._shared.region
        return region.condition if region else sympy.true

    @property
    def kind(self) -> Kind:
        """How much the signal is worth."""
        served = set(self.actions)
        if len(served) == len(self.signals):
            return Kind.SIGNALING
        return Kind.TOTAL_POOLING if len(served) == 1 else Kind.PARTIAL_POOLING

    @property
    def stability(self) -> Stability:
        """With a symbolic prior, its stability in the relative interior of its `condition`."""
        states, signals, served = len(self.signals), len(self.actions), len(set(self.actions))
        if served == states:
            return Stability.STRICT if signals == states else Stability.NEUTRAL
        if served < signals:  # a spare signal could serve a state that is left out
            return Stability.UNSTABLE
        if signals > 1:
            return Stability.NEUTRAL
        prior, region = self._shared.game.prior, self._shared.region
        margins = (prior[self.actions[0]] - p for t, p in enumerate(prior) if t != self.actions[0])
        tied = any(region.closure.vanishes(region.form(m)) if region else not m for m in margins)
        return Stability.NEUTRAL if tied else Stability.STRICT

    def __iter__(self) -> Iterator[NDArray[np.int64]]:
        return iter((self.sender, self.receiver))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, PureEquilibrium):
            return NotImplemented
        same_game = self._shared.game == other._shared.game
        return (self.signals, self.actions) == (other.signals, other.actions) and same_game

    def __hash__(self) -> int:
        return hash((self.signals, self.actions))

    def __repr__(self) -> str:
        return (
            f"PureEquilibrium(signals={self.signals}, actions={self.actions}, "
            f"success_rate={self.success_rate})"
        )

    def to_dict(self) -> dict[str, Any]:
        """The fields as JSON values, with exact numbers as strings."""
        region = self._shared.region
        return {
            "signals": list(self.signals),
            "actions": list(self.actions),
            "success_rate": str(self.success_rate),
            "kind": self.kind.value,
            "stability": self.stability.value,
            "condition": as_text(region.condition) if region else "True",
        }

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw it as columns of states, signals and actions joined by arrows."""
        from analysis.nash.drawing import caption, draw_pair

        return draw_pair(self.sender.tolist(), self.receiver.tolist(), caption(self), ax)


def pure_equilibria(game: SignalingGame, stable_only: bool = False) -> Iterator[PureEquilibrium]:
    """Every pure equilibrium, labelled, and made only when it is reached.

    Those that serve more states come first. With a symbolic prior, each has a `condition`.
    With `stable_only`, the unstable ones are never made.

    >>> for equilibrium in pure_equilibria(SignalingGame(prior="9,1")):
    ...     print(equilibrium.signals, equilibrium.actions, equilibrium.success_rate)
    (0, 1) (0, 1) 1
    (1, 0) (1, 0) 1
    (0, 0) (0, 0) 9/10
    (1, 1) (0, 0) 9/10
    """
    require_game(game)
    hostings = (_symbolic_hostings if game.is_symbolic else hostings_of)(
        game, served_sizes(game, stable_only)
    )
    return chain.from_iterable(batch for hosting in hostings for batch in _batches(game, *hosting))


# The served states; for each state, those whose signal it may send; the rate; where that holds.
_Hosting = tuple[tuple[int, ...], list[tuple[int, ...]], Exact, "Region | None"]


def hostings_of(game: SignalingGame, sizes: range) -> Iterator[_Hosting]:
    weights = whole_multiple(game.prior)
    ranked = sorted(range(game.states), key=lambda t: -weights[t])
    for size in sizes:
        for served in combinations(ranked, size):
            if weights[served[0]] < weights[ranked[0]]:
                break
            members = set(served)
            hosts = [
                (t,) if t in members else tuple(u for u in served if weights[u] >= weight)
                for t, weight in enumerate(weights)
            ]
            yield served, hosts, sum(game.prior[t] for t in served), None


def _symbolic_hostings(game: SignalingGame, sizes: range) -> Iterator[_Hosting]:
    from analysis.nash.conditions import SymbolicPrior

    prior, states = SymbolicPrior(game), range(game.states)
    for size in sizes:
        for served in combinations(states, size):
            rate = prior.domain.coefficients(sum(game.prior[t] for t in served))
            for hosts in product(*((t,) if t in served else served for t in states)):
                margins = (prior.form((1, -1), (u, t)) for t, u in enumerate(hosts) if u != t)
                region = prior.domain.where(weak=margins)
                if not region.is_empty:
                    yield served, [(u,) for u in hosts], region.formula(rate), region


def _batches(
    game: SignalingGame,
    served: tuple[int, ...],
    hosts: list[tuple[int, ...]],
    rate: Exact,
    region: "Region | None",
) -> Iterator[Iterator[PureEquilibrium]]:
    shared = _Shared(game, rate, region)
    size = math.prod(map(len, hosts)) * len(served) ** (game.signals - len(served))
    for own in permutations(range(game.signals), len(served)):
        signal_of = dict(zip(served, own, strict=True))
        sendable = [[signal_of[u] for u in options] for options in hosts]
        meanings = [served] * game.signals
        for t, s in signal_of.items():
            meanings[s] = (t,)
        receivers = product(*meanings)
        if size <= _MOST_AT_ONCE:  # quicker, but `product` lists its factors before it starts
            yield starmap(PureEquilibrium, product(receivers, product(*sendable), [shared]))
            continue
        for actions in receivers:
            yield map(PureEquilibrium, repeat(actions), product(*sendable), repeat(shared))
