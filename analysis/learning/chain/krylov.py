"""Extrapolating a slowly changing chain over very many rounds at once.

After many rounds, only a few slowly fading *modes* (eigenvectors) of the transition matrix P
matter. Arnoldi's method finds them quickly when it is applied to the *resolvent*, the inverse of (1
+ 1/scale) I - P, in which they are the largest. Each mode then fades geometrically.
"""

import numpy as np

from analysis.games.weights import Floats
from analysis.learning.chain.elimination import Elimination

KRYLOV_ERROR = 1e-11  # absolute, summed over the positions
_LARGEST_BASIS = 200


def krylov_modes(
    resolvent: Elimination, scale: int, start: Floats, spans: Floats
) -> tuple[Floats, np.ndarray, np.ndarray, float]:
    """Approximate the chain from `start`, enlarging the basis until the answers stop changing.

    It returns the orthonormal basis, the logarithm of the factor by which each mode fades in a
    round, the modes in that basis, and the longest of `spans` (in rounds) that can be trusted.
    """
    basis = np.zeros((_LARGEST_BASIS + 1, len(start)))
    basis[0] = start
    hessenberg = np.zeros((_LARGEST_BASIS + 1, _LARGEST_BASIS))
    previous = np.zeros((0, len(spans)))
    for size in range(1, _LARGEST_BASIS + 1):
        image = resolvent.visits(basis[size - 1]) / scale
        # Orthogonalise twice, since a single pass leaves rounding errors that grow.
        for _ in range(2):
            overlaps = basis[:size] @ image
            image -= overlaps @ basis[:size]
            hessenberg[:size, size - 1] += overlaps
        hessenberg[size, size - 1] = length = np.linalg.norm(image)
        complete = length < 1e-15
        if complete or size % 4 == 0:
            values, vectors = np.linalg.eig(hessenberg[:size, :size])
            modes = vectors * np.linalg.solve(vectors, np.eye(1, size)[0])
            log_ratios = _log_one_minus((1 / values.astype(complex) - 1) / scale)
            paths = (modes @ np.exp(np.outer(log_ratios, spans))).real
            change = paths - np.pad(previous, ((0, size - len(previous)), (0, 0)))
            agree = complete | (abs(basis[:size].T @ change).sum(axis=0) < KRYLOV_ERROR)
            if agree.all():
                break
            previous = paths
        basis[size] = image / length
    return basis[:size], log_ratios, modes, spans[np.logical_and.accumulate(agree)].max(initial=0)


def _log_one_minus(small: np.ndarray) -> np.ndarray:
    """log(1 - small) for complex numbers, with the real part capped at 0 so that no mode grows.

    NumPy's complex log1p would lose the digits of a mode that barely fades.
    """
    size = 0.5 * np.log1p((abs(small) ** 2 - 2 * small.real).clip(-1 + 1e-16, 0))
    return np.asarray(size + 1j * np.angle(1 - small))
