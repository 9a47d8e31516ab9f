"""Listing the positions and transition probabilities of the Markov chain at discount 0.

After its first use, a row of weights is either zero or points to one option. A receiver's row
points to an action only while that state's row points back: they are set together, and whatever
clears the sender's row clears the receiver's. So a position is, for each signal, the states that
point to it and the one, if any, that it is linked to. Signals, and equally likely states, are not
told apart.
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

from analysis.games.game import SignalingGame
from analysis.games.weights import Floats
from analysis.rules.roth_erev import RothErev
from exactlearn_core.numbers import to_flint
from exactlearn_core.progress import progress

CONVENTION = -1


class TransitionRow(NamedTuple):
    """One row of the transition matrix, and its position's success rate.

    Probabilities are integers, to be divided by `scale`. Positions are numbered as they are found.
    """

    targets: dict[int, int]  # by position, or CONVENTION
    success: int
    scale: int


def chain_rows(game: SignalingGame, rule: RothErev) -> Iterator[TransitionRow]:
    """A row for each position that is not a convention. The first is the start."""
    return _rows_from_matrices(game, rule) if rule.has_matrices else _rows_from_scratch(game)


def _rows_from_scratch(game: SignalingGame) -> Iterator[TransitionRow]:
    """The rows when all weights start equal, by a breadth-first search.

    A position is the sorted tuple of the codes of its signals that are in use.
    """
    states, signals = game.states, game.signals
    groups = Counter(game.prior)
    denominator = math.lcm(*(p.denominator for p in groups))
    weights, sizes = [int(p * denominator) for p in groups], list(groups.values())
    scale = denominator * signals * states
    # A group is a set of equally likely states. A signal's code is a number in mixed radix. Its
    # lowest digit is the group that it is linked to, plus 1, or 0 for no link. Then comes a digit
    # for each group: how many of its states point to the signal.
    links = len(groups) + 1
    units = [links * math.prod(size + 1 for size in sizes[:g]) for g in range(len(groups))]

    @cache
    def senders(code: int) -> list[int]:
        return [code // unit % (size + 1) for unit, size in zip(units, sizes, strict=True)]

    @cache
    def outcomes(signal: int, taken: int) -> tuple[list[tuple[int, int]], int]:
        """The codes that a signal can get, with their chances, and its chance of a success.

        `taken` is a code whose digits count the states that point to any signal.
        """
        link = signal % links
        unlinked = signal - link
        becomes: Counter[int] = Counter()
        success = 0
        for g, (weight, unit) in enumerate(zip(weights, units, strict=True)):
            # Three kinds of state can send this signal: its own linked state, which always
            # succeeds; committed states, which point to it without a link; and uncommitted ones,
            # whose empty rows pick a signal at random.
            own = link == g + 1
            committed = (senders(signal)[g] - own) * weight * signals
            uncommitted = (sizes[g] - senders(taken)[g]) * weight
            # A signal without a link makes the receiver guess, and one of the guesses is right.
            right_guesses = 0 if link else 1
            becomes[signal] += own * weight * signals * states
            becomes[unlinked + g + 1] += committed * right_guesses
            becomes[unlinked - unit] += committed * (states - right_guesses)
            becomes[unlinked + unit + g + 1] += uncommitted * right_guesses
            becomes[unlinked] += uncommitted * (states - right_guesses)
            success += own * weight * signals * states + (committed + uncommitted) * right_guesses
        # Unary plus drops the outcomes of probability 0.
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
        yield TransitionRow(targets, success, scale)


def _rows_from_matrices(game: SignalingGame, rule: RothErev) -> Iterator[TransitionRow]:
    """The rows when the rule has starting matrices.

    A row that has not been used yet may have any weights, so whole positions are stored and played.
    """
    from analysis.learning.positions.coding import encode
    from analysis.learning.positions.one_round import chances_and_rates, list_transitions, play
    from analysis.learning.positions.relabelling import relabel

    coding = encode(game, rule, rounds=3)
    prior, weights = (
        np.array(list(map(to_flint, x)), object) for x in (coding.prior, coding.weights)
    )
    numbers: dict[bytes, int] = {}
    found: list[tuple[Any, Any, Any]] = []

    def number(position: Any) -> int:
        if (key := position.tobytes()) not in numbers:
            chances, (rate,) = chances_and_rates(position := position[None].copy(), prior, weights)
            numbers[key] = CONVENTION if rate == 1 else len(found)
            if rate != 1:
                found.append((position, chances.reshape(game.states, game.signals, 2), rate))
        return numbers[key]

    number(coding.start[0])
    for position, chances, rate in found:
        transitions = list_transitions(position, coding.ranks, True)
        successors = play(position, game.signals, transitions, coding.updated)
        relabel(successors, coding.ranks)
        targets: dict[int, Any] = {}
        for (_, t, s, payoff, copies), successor in zip(
            transitions.tolist(), successors, strict=True
        ):
            target = number(successor)
            targets[target] = targets.get(target, 0) + chances[t, s, payoff] * copies
        scale = math.lcm(int(rate.q), *(int(chance.q) for chance in targets.values()))
        parts = {target: int(chance * scale) for target, chance in targets.items()}
        yield TransitionRow(parts, int(rate * scale), scale)


@dataclass(frozen=True)
class Chain:
    """The chain in floats, on the positions that are not conventions."""

    transitions: Any  # sparse; the chance of going from a row's position to a column's
    exits: Floats  # the chance of reaching a convention in the next round
    losses: Floats  # 1 minus the success rate
    fails: Floats  # 1 where the success rate is below the threshold


def float_chain(game: SignalingGame, rule: RothErev, size: float) -> Chain:
    """List the chain. `size` is the number of positions to expect, for the progress bar."""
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
    transitions = sparse.csr_array(parts, shape=(len(exits), len(exits)))
    return Chain(transitions, np.asarray(exits), np.asarray(losses), np.asarray(fails))
