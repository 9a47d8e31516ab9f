"""The hidden world behind a run."""

from typing import Any, NamedTuple

import numpy as np

import dp


class Worlds(NamedTuple):
    rates: np.ndarray  # [episode]: r_a and r_b
    is_present: np.ndarray


def draw_worlds(model: Any, count: int, rng: np.random.Generator) -> Worlds:
    """Draw true rates from a model's priors."""
    if isinstance(model, dp.Bandit):
        priors, is_present = (model.prior_a, model.prior_b), np.ones(count, bool)
    else:
        priors = model.agent_prior, model.background_prior
        is_present = rng.random(count) < float(model.p_present)
    r_a, r_b = (rng.beta(*prior.in_floats(), count) for prior in priors)
    return Worlds(np.column_stack([np.where(is_present, r_a, r_b), r_b]), is_present)
