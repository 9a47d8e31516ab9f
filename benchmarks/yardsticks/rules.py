"""Other learning rules, as the plain Numba loop that a researcher would write; one core.

python rules.py RULE STATES RUNS ROUNDS, where RULE is a key of RULES. States are equally likely,
there are as many signals and actions, and both players get 1 - |state - action| / (STATES - 1),
squared.
"""

import sys
import time
from typing import Any

import numba
import numpy as np


@numba.njit
def draw(weights: np.ndarray) -> int:
    x = np.random.random() * weights.sum()
    for i in range(weights.size - 1):
        x -= weights[i]
        if x < 0:
            return i
    return weights.size - 1


@numba.njit
def in_proportion(row: np.ndarray, scratch: np.ndarray) -> int:
    return draw(row)


@numba.njit
def softmax(row: np.ndarray, scratch: np.ndarray) -> int:  # temperature 0.1
    top = row.max()
    for i in range(row.size):
        scratch[i] = np.exp((row[i] - top) / 0.1)
    return draw(scratch)


@numba.njit
def roth_erev(row: np.ndarray, chosen: int, payoff: float) -> None:  # discount 0.99
    for i in range(row.size):
        row[i] *= 0.99
    row[chosen] += payoff


@numba.njit
def bush_mosteller(row: np.ndarray, chosen: int, payoff: float) -> None:  # rate 0.01
    for i in range(row.size):
        row[i] *= 1 - 0.01 * payoff
    row[chosen] += 0.01 * payoff


@numba.njit
def q_learning(row: np.ndarray, chosen: int, payoff: float) -> None:  # rate 0.1
    row[chosen] += 0.1 * (payoff - row[chosen])


@numba.njit
def mean_last_payoff(
    choose: Any, update: Any, start: float, payoffs: np.ndarray, runs: int, rounds: int
) -> float:
    n, total = len(payoffs), 0.0
    scratch = np.empty(n)
    for _ in range(runs):
        sender, receiver = np.full((n, n), start), np.full((n, n), start)
        for _ in range(rounds):
            state = int(np.random.random() * n)
            signal = choose(sender[state], scratch)
            action = choose(receiver[signal], scratch)
            update(sender[state], signal, payoffs[state, action])
            update(receiver[signal], action, payoffs[state, action])
        total += payoffs[state, action]
    return total / runs


RULES = {
    "roth-erev": (in_proportion, roth_erev, lambda n: 1.0),
    "bush-mosteller": (in_proportion, bush_mosteller, lambda n: 1 / n),
    "q-learning": (softmax, q_learning, lambda n: 0.0),
}

if __name__ == "__main__":
    choose, update, start = RULES[sys.argv[1]]
    n, runs, rounds = map(int, sys.argv[2:])
    payoffs = (1 - abs(np.subtract.outer(np.arange(n), np.arange(n))) / (n - 1)) ** 2
    mean_last_payoff(choose, update, start(n), payoffs, 1, 1)
    began = time.perf_counter()
    mean = mean_last_payoff(choose, update, start(n), payoffs, runs, rounds)
    print(f"mean last payoff {mean:.4f} seconds {time.perf_counter() - began:.4f}")
