"""The bandit's optimal value as a researcher would write it in Numba: one core, in place."""

import numba
import numpy as np


@numba.njit(error_model="numpy", fastmath=True)
def optimal_value(horizon: int) -> float:
    value = np.zeros((horizon + 2, horizon + 2, horizon + 2))  # [s_a, f_a, s_b] at one step
    for step in range(horizon - 1, -1, -1):
        for s_a in range(step + 1):
            for f_a in range(step - s_a + 1):
                n_b = step - s_a - f_a
                p_a, per_b = (s_a + 1) / (s_a + f_a + 2), 1 / (n_b + 2)
                here, won, lost = value[s_a, f_a], value[s_a + 1, f_a], value[s_a, f_a + 1]
                for s_b in range(n_b + 1):
                    p_b = (s_b + 1) * per_b
                    pull_a = p_a * (1 + won[s_b]) + (1 - p_a) * lost[s_b]
                    pull_b = p_b * (1 + here[s_b + 1]) + (1 - p_b) * here[s_b]
                    here[s_b] = max(pull_a, pull_b)
    return value[0, 0, 0]
