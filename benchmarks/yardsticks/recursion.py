"""The memoised recursion that a researcher writes for a bandit with uniform priors.

Usage: recursion.py ARMS PULLS. Prints the optimal value, the number of states and the seconds.
"""

import sys
import time
from functools import cache


@cache
def value(counts: tuple[int, ...], left: int) -> float:
    if left == 0:
        return 0.0
    best = 0.0
    for i in range(0, len(counts), 2):
        wins, losses = counts[i : i + 2]
        p = (wins + 1) / (wins + losses + 2)
        won = value((*counts[:i], wins + 1, losses, *counts[i + 2 :]), left - 1)
        lost = value((*counts[:i], wins, losses + 1, *counts[i + 2 :]), left - 1)
        best = max(best, p * (1 + won) + (1 - p) * lost)
    return best


if __name__ == "__main__":
    arms, pulls = map(int, sys.argv[1:])
    start = time.perf_counter()
    optimum = value((0, 0) * arms, pulls)
    print(optimum, value.cache_info().currsize, time.perf_counter() - start)
