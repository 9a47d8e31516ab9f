"""Equilibria of signaling games, beside pygambit, Nashpy and a NumPy brute force.

Run `uv run --group bench python benchmarks/equilibria.py [PART ...]`. The parts are named on the
last line, and the default is all of them.
"""

import importlib
import itertools
import multiprocessing
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from harness import best_seconds, report, run_parts

from analysis import (
    SignalingGame,
    count_pure_equilibria,
    equilibria,
    pure_equilibria,
    pure_equilibrium_arrays,
)

PATIENCE = 20  # seconds for a peer that may never finish


def any_prior(states: int) -> SignalingGame:
    """Near uniform, as a lopsided prior has far fewer families."""
    return SignalingGame(prior=np.random.default_rng(1).dirichlet(np.full(states, 20)))


def symbolic(states: int) -> SignalingGame:
    return SignalingGame(prior=[f"p{t}" for t in range(states)])


def _timed(job: Callable[[], int], results: Any) -> None:
    start = time.perf_counter()
    found = job()
    results.put((time.perf_counter() - start, found))


def in_new_process(job: Callable[[], int], patience: float = 600) -> tuple[float, int] | None:
    """Time a job with nothing cached. None if it does not finish."""
    context = multiprocessing.get_context("spawn")
    results = context.Queue()
    process = context.Process(target=_timed, args=(job, results))
    process.start()
    process.join(patience)
    if process.is_alive():
        process.kill()
        return None
    return results.get(timeout=1)  # type: ignore[no-any-return]


def strategies(states: int) -> Any:
    """Every pure strategy, flattened, so that a dot product counts the states that succeed."""
    choices = np.array(list(itertools.product(range(states), repeat=states)))
    senders = np.eye(states, dtype=np.float32)[choices]
    return senders.reshape(len(choices), -1), senders.transpose(0, 2, 1).reshape(len(choices), -1)


def normal_form(states: int) -> Any:
    senders, receivers = strategies(states)
    return (senders @ receivers.T).astype(int)


def brute_force(states: int) -> int:
    """All pairs, by matrix products on every core, in blocks that fit the cache."""
    senders, receivers = strategies(states)
    starts = range(0, len(senders), 128)
    best_sender = np.max([(senders[i : i + 128] @ receivers.T).max(axis=0) for i in starts], axis=0)
    found = []
    for i in starts:
        payoffs = senders[i : i + 128] @ receivers.T
        mutual = (payoffs == best_sender) & (payoffs == payoffs.max(axis=1, keepdims=True))
        found.append(np.flatnonzero(mutual) + i * len(senders))
    return sum(map(len, found))


def listed_pure(states: int) -> int:
    return sum(1 for _ in pure_equilibria(SignalingGame(states)))


def gambit_pure() -> None:
    import pygambit

    game, found = pygambit.Game.from_arrays(normal_form(4), normal_form(4)), []
    theirs = best_seconds(lambda: found.extend(pygambit.nash.enumpure_solve(game).equilibria), 1)
    assert len(found) == listed_pure(4)
    ours = best_seconds(partial(listed_pure, 4), 10)
    measured = f"{ours * 1000:.1f} ms; pygambit {theirs:.1f} s: {theirs / ours:,.0f}x"
    report("2,056 pure equilibria, 4 states", measured)


def numpy_pure() -> None:
    for states, repeats in (5, 5), (6, 1):
        found = []
        theirs = best_seconds(lambda n=states, f=found: f.append(brute_force(n)), repeats)
        assert found[0] == listed_pure(states)
        for form, job in (
            ("arrays", partial(pure_equilibrium_arrays, SignalingGame(states))),
            ("objects", partial(listed_pure, states)),
        ):
            ours = best_seconds(job, repeats)
            measured = f"{ours:.3g} s; NumPy {theirs:.3g} s: {theirs / ours:.1f}x"
            name = f"{found[0]:,} pure equilibria, {states} states, as {form}"
            report(name, measured)


def counts() -> None:
    for name, game in ("32 equally likely states", SignalingGame(32)), ("8 states", any_prior(8)):
        seconds = best_seconds(partial(count_pure_equilibria, game))
        report(f"count of pure equilibria, {name}", f"{seconds * 1000:.2f} ms")


def listed_families(make: Callable[[int], SignalingGame], states: int, stable: bool) -> int:
    families = equilibria(make(states), stable_only=stable)
    return len([f.condition for f in families] if make is symbolic else families)


def families() -> None:
    for name, make, states, stable in (
        ("3 equally likely states", SignalingGame, 3, False),
        ("6 equally likely states", SignalingGame, 6, False),
        ("5 states, random prior", any_prior, 5, False),
        ("6 states, random prior", any_prior, 6, False),
        ("16 equally likely states", SignalingGame, 16, True),
        ("23 equally likely states", SignalingGame, 23, True),
        ("3 states, symbolic", symbolic, 3, False),
        ("4 states, symbolic", symbolic, 4, False),
        ("5 states, symbolic", symbolic, 5, False),
    ):
        result = in_new_process(partial(listed_families, make, states, stable))
        assert result
        seconds, found = result
        job = f"{found:,} {'stable ' * stable}families, {name}"
        report(job, f"{seconds:.3g} s")


def mixed_by(peer: str) -> int:
    library, payoffs = importlib.import_module(peer), normal_form(3)
    if peer == "pygambit":
        game = library.Game.from_arrays(payoffs, payoffs)
        return len(library.nash.enummixed_solve(game).equilibria)
    warnings.simplefilter("ignore")  # that the game is degenerate
    return len(list(library.Game(payoffs, payoffs).support_enumeration()))


def mixed_peers() -> None:
    for peer in "pygambit", "nashpy":
        result = in_new_process(partial(mixed_by, peer), PATIENCE)
        measured = f"{result[0]:.3g} s" if result else f"stopped after {PATIENCE} s"
        report(f"mixed equilibria, 3 states, {peer}", measured)


if __name__ == "__main__":
    run_parts(gambit_pure, numpy_pure, counts, families, mixed_peers)
