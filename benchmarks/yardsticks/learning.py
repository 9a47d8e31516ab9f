"""Roth-Erev learning as the plain Numba loop that a researcher would write; one core.

python learning.py SIGNALS DISCOUNT RUNS ROUNDS
"""

import sys
import time

import numba
import numpy as np

CUTOFF = 1e-300


@numba.njit
def draw(weights: np.ndarray) -> int:
    total = weights.sum()
    if total == 0:
        return np.random.randint(weights.size)
    x = np.random.random() * total
    for i in range(weights.size - 1):
        x -= weights[i]
        if x < 0:
            return i
    return weights.size - 1


@numba.njit
def update(row: np.ndarray, chosen: int, payoff: float, discount: float) -> None:
    if discount < 1:
        for i in range(row.size):
            row[i] = row[i] * discount if row[i] * discount >= CUTOFF else 0.0
    row[chosen] += payoff


@numba.njit
def final_success_rates(prior: np.ndarray, discount: float, runs: int, rounds: int) -> np.ndarray:
    n, rates = prior.size, np.zeros(runs)
    for run in range(runs):
        sender, receiver = np.ones((n, n)), np.ones((n, n))
        for _ in range(rounds):
            state = draw(prior)
            signal = draw(sender[state])
            action = draw(receiver[signal])
            update(sender[state], signal, 1.0 * (action == state), discount)
            update(receiver[signal], action, 1.0 * (action == state), discount)
        for t in range(n):
            for s in range(n):
                sent, heard = sender[t].sum(), receiver[s].sum()
                rates[run] += (
                    prior[t]
                    * (sender[t, s] / sent if sent else 1 / n)
                    * (receiver[s, t] / heard if heard else 1 / n)
                )
    return rates


if __name__ == "__main__":
    signals, discount, runs, rounds = (
        kind(x) for kind, x in zip((int, float, int, int), sys.argv[1:], strict=True)
    )
    uniform = np.full(signals, 1 / signals)
    final_success_rates(uniform, discount, 1, 1)
    start = time.perf_counter()
    rates = final_success_rates(uniform, discount, runs, rounds)
    print(f"mean success {rates.mean():.4f} seconds {time.perf_counter() - start:.4f}")
