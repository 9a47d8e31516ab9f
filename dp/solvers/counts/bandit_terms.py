"""The bandit's weights, as the solver takes them. Its values need no rescaling."""

from typing import Any, NamedTuple

import numpy as np

from dp.models.bandit import Bandit
from dp.solvers.counts import terms as term
from dp.solvers.counts.beta_tables import number, priors_after
from dp.solvers.counts.lanes import load, store_term
from dp.solvers.counts.terms import LANES, width


class BanditTerms(NamedTuple):
    priors_a: np.ndarray  # [root]: alpha and beta
    priors_b: np.ndarray
    horizon: int
    numbers: np.ndarray  # 0, 1, 2, ...
    discount: Any
    payoff: Any
    scale: Any

    def write(self, rows: np.ndarray, root: int, n_a: int, n_b: int, s_b: int) -> None:
        alpha, beta = self.priors_a[root, 0], self.priors_a[root, 1]
        share = 1 / (alpha + beta + n_a)
        for s_a in range(0, n_a + 1, LANES):
            successes = load(self.numbers, s_a)
            store_term(rows, term.FAILURE_A, s_a, (n_a - successes + beta) * share)
            store_term(rows, term.SUCCESS_A, s_a, (successes + alpha) * share)
        if n_a + n_b == self.horizon:  # the first and longest row: these hold for the rest
            alpha, beta = self.priors_b[root, 0], self.priors_b[root, 1]
            for s_a in range(0, n_a + 1, LANES):
                store_term(rows, term.FAILURE_B, s_a, (n_b - s_b + beta) / (alpha + beta + n_b))
                store_term(rows, term.SUCCESS_B, s_a, (s_b + alpha) / (alpha + beta + n_b))
                store_term(rows, term.UNIT, s_a, self.scale)


def bandit_terms(model: Bandit, roots: np.ndarray, horizon: int, exact: bool) -> BanditTerms:
    one = number(1, exact)
    return BanditTerms(
        priors_a=priors_after(model.prior_a, roots[:, :2], exact),
        priors_b=priors_after(model.prior_b, roots[:, 2:], exact),
        horizon=horizon,
        numbers=np.arange(width(horizon)).astype(object if exact else float),
        discount=one,
        payoff=one,
        scale=one,
    )
