"""The paths that make up the phase portrait of a game with 2 states and 2 signals."""

import numpy as np

from analysis.curves.rounds import curve_rounds
from analysis.dynamics.basins import rounds_to_rest
from analysis.dynamics.paths import integrate_paths
from analysis.games.game import SignalingGame
from analysis.rules.roth_erev import RothErev
from exactlearn_core.errors import InputError

_PORTRAIT_PATHS = 48


def portrait_paths(game: SignalingGame, rule: RothErev) -> tuple[np.ndarray, np.ndarray]:
    """Paths from evenly spread starts, and whether each ends in signaling.

    The first array has the axes (path, round, coordinate). The two coordinates say how much the
    signal depends on the state, and the action on the signal. The system has more dimensions than
    these, so paths may cross in the plane.
    """
    if (game.states, game.signals) != (2, 2):
        raise InputError(
            "a phase portrait needs 2 states and 2 signals; plot a path from integrate instead"
        )
    rounds = rounds_to_rest(game, rule)
    at = np.unique(np.geomspace(1, min(rounds, 10**12), 400).astype(np.int64))
    sender, receiver = (
        weights.sum(axis=1, keepdims=True) * np.stack([first, 1 - first], axis=-1)
        for weights, first in zip(rule.float_weights(game), _even_starts(), strict=True)
    )
    shown = curve_rounds(rounds, [0, *at])
    curve = integrate_paths(game, rule, (sender, receiver), shown, 1e-6, keeps_all=True).curve
    shares = np.array([curve.sender_probabilities, curve.receiver_probabilities])
    coordinates = (shares[..., 0, 0] - shares[..., 1, 0]).T
    return coordinates, np.array([rate >= game.threshold for rate in curve.success_rate[:, -1]])


def _even_starts() -> np.ndarray:
    """By player, start and row, the probability of the row's first option.

    They are uniform, like the starts of `MeanField.basins`, and spread more evenly than random
    draws are: each start is a fixed step from the last, modulo 1 (a Kronecker sequence).
    """
    steps = 1.1673039782614187 ** -np.arange(1, 5)  # the root of x^5 = x + 1 spreads them best
    points = (0.5 + np.outer(np.arange(1, _PORTRAIT_PATHS + 1), steps)) % 1
    return np.asarray(points.reshape(-1, 2, 2).swapaxes(0, 1))
