"""Optimal control on counts of successes and failures: contingency detection.

>>> import dp
>>> round(dp.solve(dp.Contingency(), 12).value, 10)
-7.755278091
"""

from dp.contingency import Contingency, Objective
from dp.controller import Controller, Table
from dp.model import Model, Transition
from dp.solver import check_solvable, optimal_value, solve, solve_start
from dp.space import count_states, count_states_by_step, states
from dp.state import Action, State
from dp.storage import load
from exactlearn_core.errors import InputError, TooLargeError

__all__ = [
    "Action",
    "Contingency",
    "Controller",
    "InputError",
    "Model",
    "Objective",
    "State",
    "Table",
    "TooLargeError",
    "Transition",
    "check_solvable",
    "count_states",
    "count_states_by_step",
    "load",
    "optimal_value",
    "solve",
    "solve_start",
    "states",
]
