"""Optimal control on counts of successes and failures: contingency detection and bandits.

>>> import dp
>>> round(dp.solve(dp.Contingency(), 12).value, 10)
-7.755278091
"""

from dp.controllers.controller import Controller, Table, load, solve
from dp.controllers.window import Window
from dp.evaluation.results import BanditEvaluation, DetectionEvaluation, Evaluation
from dp.evaluation.scoring import evaluate, evaluate_at
from dp.models.bandit import Arm, Bandit, BanditState
from dp.models.contingency import Action, Contingency, Objective, State
from dp.models.model import Model, Transition
from dp.models.reachable import count_states, count_states_by_step, states
from dp.online.detector import Detector
from dp.online.replay import Replay, replay
from dp.policies.protocol import FunctionPolicy, Policy
from dp.policies.simple import Lookahead, Periodic, Random
from dp.solvers.values import check_solvable, optimal_value, solve_start, value_bounds
from exactlearn_core.errors import InputError, TooLargeError

__all__ = [
    "Action",
    "Arm",
    "Bandit",
    "BanditEvaluation",
    "BanditState",
    "Contingency",
    "Controller",
    "DetectionEvaluation",
    "Detector",
    "Evaluation",
    "FunctionPolicy",
    "InputError",
    "Lookahead",
    "Model",
    "Objective",
    "Periodic",
    "Policy",
    "Random",
    "Replay",
    "State",
    "Table",
    "TooLargeError",
    "Transition",
    "Window",
    "check_solvable",
    "count_states",
    "count_states_by_step",
    "evaluate",
    "evaluate_at",
    "load",
    "optimal_value",
    "replay",
    "solve",
    "solve_start",
    "states",
    "value_bounds",
]
