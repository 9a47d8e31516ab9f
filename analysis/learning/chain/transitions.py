"""Learning at discount 0 as a finite Markov chain, which ends at a convention.

After its first use, a row is either zero or points to one option. A receiver's row points to an
action only while that state's row points back: they are set together, and whatever clears the
sender's row clears the receiver's. So a position is, for each signal, the states that point to it
and the one, if any, that it is linked to. Signals, and equally likely states, are not told apart.
"""

import math
from array import array
from bisect import insort
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from analysis.game import SignalingGame
from analysis.rule import RothErev
from analysis.weights import Floats
from exactlearn_core.progress import progress

CONVENTION = -1


class Row(NamedTuple):
    """One position's next round, in whole parts of `scale`. Positions are numbered as found."""

    targets: dict[int, int]  # by position, or CONVENTION
    success: int
    scale: int


def chain_rows(game: SignalingGame, rule: RothErev) -> Iterator[Row]:
    """A row for each position short of a convention. The first is the start."""
    return _rows_from_matrices(game, rule) if rule.has_matrices else _rows_from_scratch(game)


def _rows_from_scratch(game: SignalingGame) -> Iterator[Row]:
    states, signals = game.states, game.signals
    groups = Counter(game.prior)
    whole = math.lcm(*(p.denominator for p in groups))
    weights, sizes = [int(p * whole) for p in groups], list(groups.values())
    scale = whole * signals * states
    # A signal is one integer: its link (a group plus 1, or 0), then a digit of senders per group.
    links = len(groups) + 1
    units = [links * math.prod(size + 1 for size in sizes[:g]) for g in range(len(groups))]

    @cache
    def senders(code: int) -> list[int]:
        return [code // unit % (size + 1) for unit, size in zip(units, sizes, strict=True)]

    @cache
    def outcomes(signal: int, taken: int) -> tuple[list[tuple[int, int]], int]:
        """What a signal can become, and its successes, when the senders `taken` have a signal."""
        link = signal % links
        unlinked = signal - link
        becomes: Counter[int] = Counter()
        success = 0
        for g, (weight, unit) in enumerate(zip(weights, units, strict=True)):
            own = link == g + 1
            loyal = (senders(signal)[g] - own) * weight * signals
            roaming = (sizes[g] - senders(taken)[g]) * weight
            lucky = 0 if link else 1  # of `states` equally likely guesses
            becomes[signal] += own * weight * signals * states
            becomes[unlinked + g + 1] += loyal * lucky
            becomes[unlinked - unit] += loyal * (states - lucky)
            becomes[unlinked + unit + g + 1] += roaming * lucky
            becomes[unlinked] += roaming * (states - lucky)
            success += own * weight * signals * states + (loyal + roaming) * lucky
        return list((+becomes).items()), success

    @cache
    def without_link(signal: int) -> int:
        return signal - signal % links

    positions: list[tuple[int, ...]] = [()]
    numbers = {positions[0]: 0}
    for position in positions:
        taken = sum(map(without_link, position))
        targets: dict[int, int] = {}
        success = 0
        for signal in dict.fromkeys((*position, 0)):
            copies = position.count(signal) if signal else signals - len(position)
            if not copies:
                continue
            others = list(position)
            if signal:
                others.remove(signal)
            becomes, successes = outcomes(signal, taken)
            success += copies * successes
            for changed, parts in becomes:
                listed = others.copy()
                if changed:
                    insort(listed, changed)
                target = numbers.get(after := tuple(listed))
                if target is None:
                    if len(after) == states and all(code % links for code in after):
                        target = CONVENTION
                    else:
                        target = numbers[after] = len(positions)
                        positions.append(after)
                targets[target] = targets.get(target, 0) + copies * parts
        yield Row(targets, success, scale)


def _rows_from_matrices(game: SignalingGame, rule: RothErev) -> Iterator[Row]:
    """Rows that are as they started have no such structure, so these come from the kernels."""
    from analysis.learning.coding import encode
    from analysis.learning.moves import list_moves, play
    from analysis.learning.relabelling import relabel
    from analysis.learning.tallies import FractionTally

    coding = encode(game, rule, rounds=3)
    tally = FractionTally(coding, game.threshold, 0)
    numbers: dict[bytes, int] = {}
    found: list[tuple[Any, Any, Any]] = []

    def number(position: Any) -> int:
        if (key := position.tobytes()) not in numbers:
            chances, (rate,) = tally.chances(position := position[None].copy())
            numbers[key] = CONVENTION if rate == 1 else len(found)
            if rate != 1:
                found.append((position, chances.reshape(game.states, game.signals, 2), rate))
        return numbers[key]

    number(coding.start[0])
    for position, chances, rate in found:
        moves = list_moves(position, coding.ranks, True)
        successors = play(position, game.signals, moves, coding.updated)
        relabel(successors, coding.ranks)
        targets: dict[int, Any] = {}
        for (_, t, s, payoff, copies), successor in zip(moves.tolist(), successors, strict=True):
            target = number(successor)
            targets[target] = targets.get(target, 0) + chances[t, s, payoff] * copies
        scale = math.lcm(int(rate.q), *(int(chance.q) for chance in targets.values()))
        parts = {target: int(chance * scale) for target, chance in targets.items()}
        yield Row(parts, int(rate * scale), scale)


@dataclass(frozen=True)
class Chain:
    """The chain in floats, on the positions short of a convention."""

    moves: Any  # sparse; the chance of going from a row's position to a column's
    exits: Floats  # the chance of reaching a convention in the next round
    losses: Floats  # 1 minus the success rate
    fails: Floats  # 1 where the success rate is below the threshold


def float_chain(game: SignalingGame, rule: RothErev, size: float) -> Chain:
    """`size` is the number of positions to expect."""
    threshold: Fraction = game.threshold
    starts, columns, chances = array("i", [0]), array("i"), array("d")
    exits, losses, fails = array("d"), array("d"), array("d")
    with progress("Listing positions", size) as show:
        for targets, success, scale in chain_rows(game, rule):
            exits.append(targets.pop(CONVENTION, 0) / scale)
            losses.append((scale - success) / scale)
            fails.append(success * threshold.denominator < threshold.numerator * scale)
            columns.extend(targets)
            chances.extend([parts / scale for parts in targets.values()])
            starts.append(len(columns))
            show(len(exits))
    parts = tuple(map(np.asarray, (chances, columns, starts)))
    moves = sparse.csr_array(parts, shape=(len(exits), len(exits)))
    return Chain(moves, np.asarray(exits), np.asarray(losses), np.asarray(fails))
