"""A correct Roth-Erev learner in plain float64, fast enough to make thousands of logs."""

import numba
import numpy as np


@numba.njit
def draw(row: np.ndarray, rng: np.random.Generator) -> int:
    left = rng.random() * row.sum()
    for option in range(len(row)):
        left -= row[option]
        if left < 0:
            return option
    return int(rng.random() * len(row))


@numba.njit
def play(
    lengths: np.ndarray,
    states: np.ndarray,
    shape: tuple[int, int],
    discount: float,
    sender_rng: np.random.Generator,
    receiver_rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """The signal and the action of each round, for runs of these lengths."""
    signals, actions, end = np.empty_like(states), np.empty_like(states), 0
    for length in lengths:
        sender, receiver = np.ones(shape), np.ones(shape[::-1])
        for t in range(end, end + length):
            state = states[t]
            signal = signals[t] = draw(sender[state], sender_rng)
            action = actions[t] = draw(receiver[signal], receiver_rng)
            for option in range(shape[1]):
                sender[state, option] *= discount
            for option in range(shape[0]):
                receiver[signal, option] *= discount
            sender[state, signal] += action == state
            receiver[signal, action] += action == state
        end += length
    return signals, actions


def make_log(
    runs: int, rounds: int, discount: float, shape: tuple[int, int] = (3, 3), seed: int = 1
) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(seed)
    states = rng.integers(shape[0], size=runs * rounds, dtype=np.int32)
    signals, actions = play(np.full(runs, rounds), states, shape, float(discount), rng, rng)
    run, number = np.divmod(np.arange(runs * rounds), rounds)
    moves = {"state": states, "signal": signals, "action": actions}
    return {"run": run, "round": number + 1, **moves, "reward": (states == actions).astype(int)}
