"""Listing the pure equilibria of a Lewis game: those in which neither player randomises.

Call the states whose action the receiver ever takes *served*. Each sends a signal of its own that
leads to its action, and the other signals lead to any served action. Every other state sends the
signal of a *host*: a served state that is at least as likely. These are all the pure equilibria.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, combinations, permutations, product, repeat, starmap
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from analysis.algebra.cones import primitive_vector
from analysis.algebra.entries import Exact, as_text
from analysis.games.game import SignalingGame, require_game
from analysis.nash.kinds import Kind, Stability
from analysis.nash.lewis.pure_counts import count_pure_equilibria, served_sizes
from exactlearn_core.limits import require_memory

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from analysis.algebra.regions import Region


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
    poolings = (_symbolic_poolings if game.is_symbolic else _numeric_poolings)(
        game, served_sizes(game, stable_only)
    )
    return chain.from_iterable(
        labelling for pooling in poolings for labelling in _labellings(game, *pooling)
    )


# Which states pool together: the served states, each state's possible hosts, the success rate and,
# with a symbolic prior, the region where this is an equilibrium.
_Pooling = tuple[tuple[int, ...], list[tuple[int, ...]], Exact, "Region | None"]


def _numeric_poolings(game: SignalingGame, sizes: range) -> Iterator[_Pooling]:
    """Each set of served states of these `sizes` that includes a likeliest state."""
    weights = primitive_vector(game.prior)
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


def _symbolic_poolings(game: SignalingGame, sizes: range) -> Iterator[_Pooling]:
    """Each choice of served states and of one host for each state, with its condition."""
    from analysis.nash.lewis.conditions import SymbolicPrior

    prior, states = SymbolicPrior(game), range(game.states)
    for size in sizes:
        for served in combinations(states, size):
            rate = prior.domain.coefficients(sum(game.prior[t] for t in served))
            for hosts in product(*((t,) if t in served else served for t in states)):
                margins = (prior.form((1, -1), (u, t)) for t, u in enumerate(hosts) if u != t)
                region = prior.domain.where(weak=margins)
                if not region.is_empty:
                    yield served, [(u,) for u in hosts], region.formula(rate), region


def _labellings(
    game: SignalingGame,
    served: tuple[int, ...],
    hosts: list[tuple[int, ...]],
    rate: Exact,
    region: "Region | None",
) -> Iterator[Iterator[PureEquilibrium]]:
    """For each way to give the served states their signals, the equilibria that result."""
    shared = _Shared(game, rate, region)
    size = math.prod(map(len, hosts)) * len(served) ** (game.signals - len(served))
    for own in permutations(range(game.signals), len(served)):
        signal_of = dict(zip(served, own, strict=True))
        sendable = [[signal_of[u] for u in options] for options in hosts]
        meanings = [served] * game.signals
        for t, s in signal_of.items():
            meanings[s] = (t,)
        receivers = product(*meanings)
        # One product is quicker, but it first stores its factors, so only small ones are taken
        # whole.
        if size <= _MOST_AT_ONCE:
            yield starmap(PureEquilibrium, product(receivers, product(*sendable), [shared]))
            continue
        for actions in receivers:
            yield map(PureEquilibrium, repeat(actions), product(*sendable), repeat(shared))


def pure_equilibrium_arrays(
    game: SignalingGame, stable_only: bool = False
) -> tuple[NDArray[np.int16], NDArray[np.int16]]:
    """The `signals` and the `actions` of `pure_equilibria` as two arrays, a row for each.

    >>> signals, actions = pure_equilibrium_arrays(SignalingGame(5))
    >>> signals.shape, signals[-1].tolist(), actions[-1].tolist()
    ((71145, 5), [4, 4, 4, 4, 4], [4, 4, 4, 4, 4])
    """
    require_game(game)
    game.require_numeric("pure_equilibrium_arrays")
    total = sum(count_pure_equilibria(game, stable_only).values())
    size = min(2 * total * (game.states + game.signals), 10**100)
    require_memory("listing the pure equilibria", size, "go through them with pure_equilibria")
    signals, actions = (np.empty((total, n), np.int16) for n in (game.states, game.signals))
    placements = cache(partial(_placements, game.signals))
    start = 0
    for served, hosts, _, _ in _numeric_poolings(game, served_sizes(game, stable_only)):
        # One labelling is made, in which signal i serves served[i], and then renamed in every way.
        own, places = placements(len(served))
        senders = np.array(list(product(*(map(served.index, options) for options in hosts))))
        others = product(served, repeat=game.signals - len(served))
        receivers = np.array([served + rest for rest in others], np.int16)
        shape = len(own), len(receivers), len(senders), -1
        rows = slice(start, start := start + math.prod(shape[:-1]))
        signals[rows].reshape(shape)[:] = own[:, senders][:, None]
        actions[rows].reshape(shape)[:] = receivers[:, places].swapaxes(0, 1)[:, :, None]
    return signals, actions


def _placements(signals: int, served: int) -> tuple[NDArray[np.int16], NDArray[np.intp]]:
    """Each way to give the served states their signals, and the order of signals that results.

    The second array has each signal's place in that order, in which the served states' come first.
    """
    own = np.array(list(permutations(range(signals), served)), np.int16)
    ranks = np.tile(np.arange(served, served + signals), (len(own), 1))
    np.put_along_axis(ranks, own, np.arange(served), axis=1)
    return own, ranks.argsort().argsort()
