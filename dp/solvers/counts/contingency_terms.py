"""The contingency model's weights and rewards, as the solver takes them.

Entropy is about the probability of the less likely hypothesis, which can be far too small for a
float. So entropies are kept in units of that probability, where they are near 1. Accuracies and
costs are near 1 already, and are kept in units of the more likely hypothesis' probability.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from dp.models.contingency import Contingency, Objective
from dp.solvers.counts import terms as term
from dp.solvers.counts.beta_tables import (
    EXPONENT,
    LOG_MANTISSA,
    MANTISSA,
    P_FAILURE,
    P_SUCCESS,
    beta_tables,
    number,
    priors_after,
)
from dp.solvers.counts.lanes import (
    Lanes,
    load,
    load_term,
    maximum,
    minimum,
    power_of_two,
    store_term,
)
from dp.solvers.counts.terms import LANES
from exactlearn_core.compiled import inlined

LOG_2 = math.log(2)
# Rewards are scaled up towards the top of the float range, as a final entropy or a small discount
# can shrink values by hundreds of powers of ten.
SCALE = 2.0**950
# The first loop of `write` parks the log-odds, and the odds of the less likely hypothesis, in rows
# that the second loop then overwrites.
_LOG_ODDS, _LESSER_ODDS = term.REWARD, term.UNIT


class ContingencyTerms(NamedTuple):
    tables: np.ndarray  # of the distinct priors
    table_of: np.ndarray  # [root]: which of them are the agent's, the background's and the pooled
    root_odds: np.ndarray  # [root]: mantissa, exponent, log of the mantissa
    sign: Any  # 1 for units of the less likely hypothesis; -1 turns each min into a max
    rewards_entropy: bool
    running_share: Any  # 1 if every step is rewarded, 0 if only the last
    cost: Any
    discount: Any
    scale: Any
    payoff: None = None

    def write(self, rows: np.ndarray, root: int, n_a: int, n_b: int, s_b: int) -> None:
        tables, table_of, n, sign = self.tables, self.table_of, n_a + n_b, self.sign
        agent, pooled = tables[table_of[root, 0], n_a], tables[table_of[root, 2], n]
        background = tables[table_of[root, 1], n_b]
        b_failure, b_success = background[P_FAILURE, s_b], background[P_SUCCESS, s_b]
        b_mantissa = background[MANTISSA, s_b] * self.root_odds[root, 0]
        b_exponent = background[EXPONENT, s_b] + self.root_odds[root, 1]
        b_log = background[LOG_MANTISSA, s_b] + self.root_odds[root, 2]
        for s_a in range(0, n_a + 1, LANES):
            s = s_a + s_b
            mantissa = load(agent, (MANTISSA, s_a)) * b_mantissa
            mantissa = mantissa / load(pooled, (MANTISSA, s))
            exponent = load(agent, (EXPONENT, s_a)) + b_exponent
            exponent = exponent - load(pooled, (EXPONENT, s))
            odds, inverse = mantissa * power_of_two(exponent), power_of_two(0 - exponent) / mantissa

            # Each hypothesis' probability in this cell's unit, and from them the next cells' units.
            present, absent = maximum(sign * odds, sign), maximum(sign * inverse, sign)
            failure = absent * load(pooled, (P_FAILURE, s))
            success = absent * load(pooled, (P_SUCCESS, s))
            a_failure = present * load(agent, (P_FAILURE, s_a))
            a_success = present * load(agent, (P_SUCCESS, s_a))
            store_term(rows, term.FAILURE_A, s_a, sign * minimum(a_failure, failure))
            store_term(rows, term.SUCCESS_A, s_a, sign * minimum(a_success, success))
            store_term(rows, term.FAILURE_B, s_a, sign * minimum(present * b_failure, failure))
            store_term(rows, term.SUCCESS_B, s_a, sign * minimum(present * b_success, success))

            logs = load(agent, (LOG_MANTISSA, s_a)) - load(pooled, (LOG_MANTISSA, s))
            store_term(rows, _LOG_ODDS, s_a, logs + b_log + LOG_2 * exponent)
            store_term(rows, _LESSER_ODDS, s_a, minimum(odds, inverse))

        # A loop of its own, as the processor overlaps short loop bodies better.
        for s_a in range(0, n_a + 1, LANES):
            lesser_odds = load_term(rows, _LESSER_ODDS, s_a)
            if self.rewards_entropy:
                reward = _entropy_in_units(load_term(rows, _LOG_ODDS, s_a), lesser_odds)
                reward = reward * maximum(lesser_odds, sign) * -self.scale
            else:
                reward = 0 * lesser_odds + self.scale
            store_term(rows, term.REWARD, s_a, reward * self.running_share)
            store_term(rows, term.LAST_REWARD, s_a, reward)
            store_term(rows, term.PRICE, s_a, self.cost * (1 + lesser_odds))
            store_term(rows, term.UNIT, s_a, maximum(lesser_odds, -sign) / (1 + lesser_odds))


@inlined
def _entropy_in_units(log_odds: Lanes, lesser_odds: Lanes) -> Lanes:
    """The entropy over the lesser probability: |log odds| + (1 + d) log(1 + d) / d, at odds d.

    Vectors have no logarithm, so this sums a series for log(1 + d) = 2 atanh(d / (2 + d)).
    Its even and odd terms are summed apart, so that the processor can overlap them.
    """
    half = 1 / (2 + lesser_odds)
    square = (lesser_odds * half) * (
        lesser_odds * half
    )  # at most 1/9, so 16 terms reach the last bit
    fourth = square * square
    even, odd = fourth * (1 / 29) + 1 / 25, fourth * (1 / 31) + 1 / 27
    for k in (21, 17, 13, 9, 5, 1):
        even, odd = even * fourth + 1 / k, odd * fourth + 1 / (k + 2)
    return abs(log_odds) + (2 + 2 * lesser_odds) * half * (even + square * odd)


def contingency_terms(
    model: Contingency, roots: np.ndarray, horizon: int, exact: bool
) -> ContingencyTerms:
    on_a, on_b = roots[:, :2], roots[:, 2:]
    priors = (
        priors_after(model.agent_prior, on_a, exact),
        priors_after(model.background_prior, on_b, exact),
        priors_after(model.background_prior, on_a + on_b, exact),
    )
    distinct: dict[tuple[Any, ...], int] = {}
    pairs = map(tuple, np.hstack(priors).reshape(-1, 2).tolist())
    table_of = np.reshape([distinct.setdefault(pair, len(distinct)) for pair in pairs], (-1, 3))
    rewards_entropy = model.objective is not Objective.ACCURACY
    is_free, is_certain = model.vocalization_cost == 0, model.p_present in (0, 1)
    return ContingencyTerms(
        tables=beta_tables(np.array(list(distinct), priors[0].dtype), horizon),
        table_of=table_of,
        root_odds=_root_odds(model, roots, exact),
        sign=number(1 if rewards_entropy and is_free and not is_certain else -1, exact),
        rewards_entropy=rewards_entropy,
        running_share=number(model.objective is Objective.ENTROPY, exact),
        cost=number(model.vocalization_cost, exact),
        discount=number(model.discount, exact),
        scale=SCALE if is_free and not exact else number(1, exact),
    )


def _root_odds(model: Contingency, roots: np.ndarray, exact: bool) -> np.ndarray:
    if exact and 0 < model.p_present < 1:
        odds = [number(model.odds(*root), exact) for root in roots.tolist()]
        return np.array([(each, 0.0, 0.0) for each in odds], object)
    exponents, fractions = np.divmod(model.log_odds(*roots.T) / LOG_2, 1)
    mantissas = np.full(len(roots), number(1, exact)) if exact else 2**fractions
    return np.column_stack([mantissas, exponents, LOG_2 * fractions])
