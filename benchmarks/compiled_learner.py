"""The tests' plain learners once more, fast enough to play thousands of checks.

`check_rates.py` confirms that they make the same choices as the Python classes.
"""

import math
from enum import IntEnum, auto

import numba
import numpy as np


class Kind(IntEnum):
    """Named as the classes are."""

    Plain = auto()
    Normalises = auto()  # in float32
    Clips = auto()  # at 1e-12
    Truncates = auto()  # at 1e-300
    EveryRow = auto()
    ChosenOnly = auto()
    AfterPayoff = auto()
    NotOnMiss = auto()
    Explores = auto()
    Softmax = auto()
    NeverLearns = auto()
    Biased = auto()
    Switches = auto()
    Told = auto()


@numba.njit(inline="always")
def odds(weights: np.ndarray, row: int, option: int, kind: Kind) -> float:
    weight = weights[row, option]
    if kind == Kind.Softmax:
        return math.exp(weight)
    return 1.2 * weight if kind == Kind.Biased and option == 0 else weight


@numba.njit(inline="always")
def choose(weights: np.ndarray, row: int, kind: Kind, rng: np.random.Generator) -> int:
    options = weights.shape[1]
    if kind == Kind.Normalises:
        row_total = so_far = np.float32(0)
        for option in range(options):
            row_total += np.float32(weights[row, option])
        if row_total > 0:
            drawn = rng.random(dtype=np.float32)
            for option in range(options):
                so_far += np.float32(weights[row, option]) / row_total
                if drawn < so_far:
                    return option
            return options - 1
    elif not (kind == Kind.Explores and rng.random() < 0.05):
        total = 0.0
        for option in range(options):
            total += odds(weights, row, option, kind)
        left = rng.random() * total
        for option in range(options):
            left -= odds(weights, row, option, kind)
            if left < 0:
                return option
    return int(rng.random() * options)


@numba.njit(inline="always")
def learn(
    weights: np.ndarray, row: int, choice: int, won: bool, kind: Kind, discount: float
) -> None:
    if kind == Kind.NeverLearns or (kind == Kind.NotOnMiss and not won):
        return
    for other in range(len(weights) if kind == Kind.EveryRow else 0):
        weights[other] *= 1.0 if other == row else discount
    for option in range(weights.shape[1]):
        weight, payoff = weights[row, option], won and option == choice
        if kind == Kind.Switches:
            weights[row, option] = (option == choice) == won
        elif kind == Kind.Normalises:
            weights[row, option] = np.float32(weight) * np.float32(discount) + np.float32(payoff)
        elif kind == Kind.Clips:
            weights[row, option] = max(weight * discount + payoff, 1e-12)
        elif kind == Kind.Truncates:
            weights[row, option] = weight * discount * (weight * discount >= 1e-300) + payoff
        elif kind == Kind.AfterPayoff:
            weights[row, option] = (weight + payoff) * discount
        elif kind != Kind.ChosenOnly or option == choice:
            weights[row, option] = weight * discount + payoff


@numba.njit
def play(
    lengths: np.ndarray,
    states: np.ndarray,
    start: np.ndarray,
    discount: float,
    kinds: tuple[Kind, Kind],
    sender_rng: np.random.Generator,
    receiver_rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Each round's signal and action. `start` holds the sender's first weights."""
    signals, actions, end = np.empty_like(states), np.empty_like(states), 0
    for length in lengths:
        sender, receiver = start.copy(), start.T.copy()
        for t in range(end, end + length):
            state = states[t]
            signal = signals[t] = choose(sender, state, kinds[0], sender_rng)
            action = actions[t] = choose(receiver, signal, kinds[1], receiver_rng)
            learn(sender, state, signal, action == state, kinds[0], discount)
            paid = state if kinds[1] == Kind.Told else action
            learn(receiver, signal, paid, paid == state, kinds[1], discount)
        end += length
    return signals, actions


def make_log(
    runs: int, rounds: int, discount: float, shape: tuple[int, int] = (3, 3), seed: int = 1
) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(seed)
    states = rng.integers(shape[0], size=runs * rounds, dtype=np.int32)
    learners = np.ones(shape), float(discount), (Kind.Plain, Kind.Plain)
    signals, actions = play(np.full(runs, rounds), states, *learners, rng, rng)
    run, number = np.divmod(np.arange(runs * rounds), rounds)
    moves = {"state": states, "signal": signals, "action": actions}
    return {"run": run, "round": number + 1, **moves, "reward": (states == actions).astype(int)}
