"""Finding the weights that a symmetry of the start keeps equal for ever.

Symmetric paths are unstable, so rounding alone would soon break a symmetry that the equations never
break. Integrating one weight for each class of equal ones rules that out.
"""

from typing import Any

import numpy as np

from analysis.games.weights import Floats


def representatives(prior: Floats, log_weights: Floats) -> Any:
    """For each weight, the flat index of the weight that stands for its class.

    `log_weights` has the axes (player, state, signal, start).
    """
    chosen = np.arange(log_weights.size).reshape(log_weights.shape)
    ranked = np.sort(log_weights[0].reshape(-1, log_weights.shape[-1]), axis=0)
    # Only a start with two equal weights can have a symmetry.
    for start in np.flatnonzero((ranked[1:] == ranked[:-1]).any(axis=0)):
        classes = _classes_of_cells(prior, log_weights[..., start])
        first = np.unique(classes, return_index=True)[1]
        own = chosen[..., start].reshape(2, -1)
        chosen[..., start] = own[:, first[classes]]
    return chosen.ravel()


def _classes_of_cells(prior: Floats, log_weights: Floats) -> Any:
    """Split the cells until equal ones have equal rows and equal columns, in some order."""
    cells = _classes(np.broadcast_arrays(prior[:, None], *log_weights))
    while True:
        rows, columns = _classes(np.sort(cells, axis=1).T), _classes(np.sort(cells, axis=0))
        refined = _classes(np.broadcast_arrays(cells, rows[:, None], columns))
        if refined.max() == cells.max():
            return cells
        cells = refined


def _classes(features: Any) -> Any:
    """Number the distinct combinations of features, which lie along the first axis."""
    stacked = np.array(features)
    numbers = np.unique(stacked.reshape(len(stacked), -1), axis=1, return_inverse=True)[1]
    return numbers.reshape(stacked.shape[1:])
