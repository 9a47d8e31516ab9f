"""The contingency model as an explicit MDP, for QuantEcon. The benchmarks time it too."""

import numpy as np
import scipy.sparse
from quantecon.markov import DiscreteDP
from scipy.special import betaln, entr


def build(horizon, self_steps=1, agent_steps=3, cost=0.0, discount=1.0):
    """Every (s_a, f_a, s_b, f_b, z) with at most `horizon` bits, under uniform priors."""
    timers, side = self_steps + agent_steps + 1, horizon + 1
    counts = np.argwhere(sum(np.ix_(*[np.arange(side)] * 4)) <= horizon)
    cell_of = np.zeros((side + 1,) * 4, np.int32)
    cell_of[tuple(counts.T)] = cells = np.arange(len(counts))
    s_a, f_a, s_b, f_b = counts.T + 1
    present = np.exp(betaln(s_a, f_a) + betaln(s_b, f_b))
    evidence = present + np.exp(betaln(s_a + s_b - 1, f_a + f_b - 1))
    reward = -entr(present / evidence) - entr(1 - present / evidence)
    is_full = counts.sum(axis=1) == horizon  # never left within the horizon

    rows, columns, chances = [], [], []
    for z in range(1, timers + 1):
        for action, after in enumerate((min(z + 1, timers), 1)):
            heard = () if after <= self_steps else (0, 1) if after < timers else (2, 3)
            children = [cell_of[tuple((counts + np.eye(4, dtype=int)[i]).T)] for i in heard]
            for child in children or [cells]:
                rows.append((cells * timers + z - 1) * 2 + action)
                columns.append(child * timers + after - 1)
                chances.append(
                    np.where(is_full, 1 / max(len(heard), 1), evidence[child] / evidence)
                )
    size = len(counts) * timers
    entries = np.concatenate(chances), (np.concatenate(rows), np.concatenate(columns))
    moves = scipy.sparse.csr_matrix(entries, shape=(2 * size, size))
    actions = np.tile([0, 1], size)
    rewards = moves @ reward.repeat(timers) - cost * actions
    problem = DiscreteDP(rewards, moves, discount, np.arange(size).repeat(2), actions)
    return problem, lambda states: cell_of[tuple(states[:, :4].T)] * timers + states[:, 4] - 1
