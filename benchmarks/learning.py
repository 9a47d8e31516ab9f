"""Exact learning and its mean field.

python benchmarks/learning.py [curves] [chain] [drift]

Each job runs in a process of its own, after a small one has warmed its kernels and imports.
"""

import resource
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
from harness import best_seconds, report, run_parts
from scipy.integrate import solve_ivp

from analysis import RothErev, SignalingGame, expected_learning, mean_field, rounds_to_convention

Job = Callable[[SignalingGame], object]


def curve(discount: float, rounds: int, exact: bool, game: SignalingGame) -> object:
    return expected_learning(game, RothErev(discount), rounds, exact=exact)


def failure_and_convention(game: SignalingGame) -> object:
    return curve(0, 10**6, False, game), rounds_to_convention(game, RothErev(0))


def path(discount: float, game: SignalingGame) -> object:
    rng = np.random.default_rng(1)
    sender, receiver = 1 + rng.random((2, game.states, game.states))
    return mean_field(game, RothErev(discount)).integrate(10**6, sender=sender, receiver=receiver)


def seconds_and_bytes(job: Job, game: SignalingGame) -> tuple[float, int]:
    for warm in (partial(curve, 1, 3, False), partial(curve, 1, 3, True), failure_and_convention):
        warm(SignalingGame(2))
    seconds = best_seconds(lambda: job(game), repeats=1)
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def measure(name: str, job: Job, game: SignalingGame) -> None:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        seconds, size = pool.submit(seconds_and_bytes, job, game).result()
    measured = f"{seconds:.2g} s, {size / 1e9:.1f} GB"
    report(name, measured)


def curves() -> None:
    two, three = SignalingGame(2), SignalingGame(3)
    measure("floats, discount 1, 2 states, 200 rounds", partial(curve, 1, 200, False), two)
    measure("floats, discount 1, 3 states, 30 rounds", partial(curve, 1, 30, False), three)
    measure("floats, discount 0.9, 3 states, 9 rounds", partial(curve, 0.9, 9, False), three)
    measure("fractions, discount 1, 2 states, 30 rounds", partial(curve, 1, 30, True), two)


def chain() -> None:
    name = "discount 0, failure after 10^6 rounds and rounds to convention"
    measure(f"{name}, 8 states", failure_and_convention, SignalingGame(8))
    measure("the same, 16 states", failure_and_convention, SignalingGame(16))
    for prior in ("1,2,3,4,5,6", "1,10,100,1000,10000,100000"):
        measure(f"the same, prior {prior}", failure_and_convention, SignalingGame(prior=prior))


def plain_path(discount: float, rounds: int, start: np.ndarray) -> float:
    """What a researcher would write: the weights' equations in NumPy, and one `solve_ivp`."""

    def drift(_: float, weights: np.ndarray) -> np.ndarray:
        w, v = weights.reshape(2, 3, 3)
        sent = w / w.sum(axis=1, keepdims=True) / 3
        won = sent * (v / v.sum(axis=1, keepdims=True)).T
        lost = (1 - discount) * w / 3, (1 - discount) * sent.sum(axis=0)[:, None] * v
        return np.concatenate([won - lost[0], won.T - lost[1]], axis=None)

    end = solve_ivp(drift, (0, rounds), start.ravel(), "DOP853", rtol=1e-9, atol=1e-12).y[:, -1]
    sigma, rho = (m / m.sum(axis=1, keepdims=True) for m in end.reshape(2, 3, 3))
    return float(np.trace(sigma @ rho) / 3)


def many_starts(discount: float, rounds: int) -> None:
    starts = np.random.default_rng(1).exponential(size=(1000, 2, 3, 3))
    field = mean_field(SignalingGame(3), RothErev(discount))
    ours = partial(field.integrate, rounds, sender=starts[:, 0], receiver=starts[:, 1], at=[])
    rates: list[float] = []
    loop = best_seconds(lambda: rates.extend(plain_path(discount, rounds, x) for x in starts), 1)
    gap, seconds = abs(ours().success_rate - rates).max(), best_seconds(ours)
    report(
        f"mean field, 1,000 starts at 3 states, discount {discount}, {rounds:,} rounds",
        f"{seconds:.2g} s against {loop:.3g} s: {loop / seconds:.0f}x; rates agree to {gap:.0e}",
    )


def drift() -> None:
    for discount in (1, 0.9, 0):
        name = f"mean field, 32 states, 10^6 rounds, discount {discount}"
        measure(name, partial(path, discount), SignalingGame(32))
    many_starts(1, 10**6)
    many_starts(0.9, 1000)


if __name__ == "__main__":
    run_parts(curves, chain, drift)
