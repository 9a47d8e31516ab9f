"""Counting positions without visiting them, so that a job can be priced before it starts.

Positions that differ only in their labels count once. Burnside's lemma gives that number as the
mean, over all relabellings, of the number that a relabelling leaves unchanged. This depends only on
the relabelling's *cycle type*: how many cycles of each length it has.
"""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from analysis.games.game import SignalingGame
from analysis.rules.roth_erev import RothErev

# No feasible number of rounds touches many more interchangeable states or signals than this.
_LARGEST_GROUP = 12
_MOST_CYCLE_TYPES = 700


def interchangeable(game: SignalingGame, rule: RothErev) -> tuple[list[int], list[int]]:
    """The sizes of the groups of states, and of signals, that start out alike."""
    if not rule.has_matrices:
        return list(Counter(game.prior).values()), [game.signals]
    sender, receiver = rule.initial_weights(game)
    states = Counter(zip(game.prior, sender, zip(*receiver, strict=True), strict=True))
    signals = Counter(zip(receiver, zip(*sender, strict=True), strict=True))
    return list(states.values()), list(signals.values())


def layer_sizes(states: Sequence[int], signals: Sequence[int], ordered: bool) -> Iterator[float]:
    """The number of histories of 0, 1, 2, ... transitions, up to relabelling.

    Each bounds the positions that so many transitions can reach. `states` and `signals` are the
    sizes of the interchangeable groups. At discount 1 only the successes count, in any order, so a
    history is a matrix of counts. Otherwise histories are `ordered`: a transition is a success or a
    failure, and two may be swapped only if they differ in both state and signal.
    """
    (rows, row_shares), (columns, column_shares) = _cycle_types(states), _cycle_types(signals)
    fixed = [np.ones((len(rows), len(columns)))]  # by length, the histories left unchanged
    powers: list[np.ndarray] = []  # the logarithmic derivative of their generating function
    for k in itertools.count(1):
        yield float(row_shares @ fixed[-1] @ column_shares)
        cycles = [c for c in range(1, min(k, _LARGEST_GROUP) + 1) if k % c == 0]
        if ordered:
            terms = (
                c * (2.0 * c) ** (k // c) * _rook_power_sums(rows[:, c], columns[:, c], k // c)
                for c in cycles
            )
            powers.append(sum(terms, np.zeros_like(fixed[0])))
        else:
            powers.append(np.outer(rows[:, cycles] @ cycles, columns[:, cycles] @ cycles))
        fixed.append(np.einsum("kij,kij->ij", powers, fixed[::-1]) / k)


def _cycle_types(groups: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """The cycle types of the permutations within groups, and the share that has each type.

    Entry c of a type is its number of cycles of length c.
    """
    types = {(0,) * (_LARGEST_GROUP + 1): 1.0}
    unmoved = 0
    for size in sorted(groups, reverse=True):
        own = _cycle_types_of_one(min(size, _LARGEST_GROUP))
        if size == 1 or len(types) * len(own) > 10 * _MOST_CYCLE_TYPES:
            unmoved += size  # leaving out a symmetry only raises the count
            continue
        joint: dict[tuple[int, ...], float] = {}
        for (old, share), (new, own_share) in itertools.product(types.items(), own.items()):
            both = tuple(map(sum, zip(old, new, strict=True)))
            joint[both] = joint.get(both, 0) + share * own_share
        if len(joint) > _MOST_CYCLE_TYPES:
            unmoved += size
        else:
            types = joint
    cycles = np.array(list(types), np.float64)
    cycles[:, 1] += unmoved
    return cycles, np.array(list(types.values()))


@cache
def _cycle_types_of_one(size: int) -> dict[tuple[int, ...], float]:
    if size == 0:
        return {(0,) * (_LARGEST_GROUP + 1): 1.0}
    types: dict[tuple[int, ...], float] = {}
    for c in range(1, size + 1):  # the first item's cycle is equally likely to have each length
        for rest, share in _cycle_types_of_one(size - c).items():
            whole = (*rest[:c], rest[c] + 1, *rest[c + 1 :])
            types[whole] = types.get(whole, 0) + share / size
    return types


def _rook_power_sums(rows: np.ndarray, columns: np.ndarray, power: int) -> np.ndarray:
    """Power sums of the inverse roots of each board's rook polynomial, by Newton's identities.

    Transitions that may all be swapped are like rooks that do not attack each other on a board of
    states by signals. So the histories' generating function is 1 over the rook polynomial with
    alternating signs, and these sums are the coefficients of its logarithmic derivative.
    """
    rooks = [np.ones((len(rows), len(columns)))]  # the ways to place that many, with signs
    sums: list[np.ndarray] = []
    for j in range(1, power + 1):
        rooks.append(-rooks[-1] * np.outer(rows - j + 1, columns - j + 1) / j)
        sums.append(-j * rooks[j] - sum(rooks[i] * sums[-i] for i in range(1, j)))
    return sums[-1]


def chain_size(game: SignalingGame, rule: RothErev, limit: float) -> float:
    """A close upper bound on the positions at discount 0, or infinity if it is past `limit`."""
    if rule.has_matrices:
        return _labelled_chain_size(game.states, game.signals, limit)
    groups = Counter(game.prior).values()
    signals = min(game.signals, game.states)
    if math.prod(size + 1 for size in groups) > min(limit, 2000):
        return math.inf
    # A position is a multiset of signals, each with its senders and its link to one or none.
    counts = np.zeros((signals + 1, *(size + 1 for size in groups)))
    counts.flat[0] = 1
    for senders in itertools.islice(np.ndindex(counts.shape[1:]), 1, None):
        added = tuple(slice(n, None) for n in senders)
        before = tuple(slice(-n or None) for n in senders)
        for _ in range(1 + np.count_nonzero(senders)):
            for used in range(signals):
                counts[used + 1][added] += counts[used][before]
        if counts.sum() > limit:
            return math.inf
    return float(counts.sum())


def _labelled_chain_size(states: int, signals: int, limit: float) -> float:
    """`chain_size` with starting matrices, where a row may also still be as it started."""
    if states + signals > math.log2(limit):  # each row is untouched or not
        return math.inf
    count = sum(
        math.comb(signals, links)
        * math.perm(states, links)
        * math.comb(signals - links, untouched)
        * (2 + signals - untouched) ** (states - links)
        for links in range(min(states, signals) + 1)
        for untouched in range(signals - links + 1)
    )
    return count if count <= limit else math.inf
