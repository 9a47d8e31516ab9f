"""Optimal control on counts of successes and failures: contingency detection and bandits.

>>> import dp
>>> round(dp.solve(dp.Contingency(), 12).value, 10)
-7.755278091
"""

from dp.bandit import Bandit
from dp.beliefs import Objective
from dp.contingency import Contingency
from dp.controller import Controller, Table
from dp.detector import Detector
from dp.evaluation import evaluate, evaluate_at
from dp.evaluations import BanditEvaluation, DetectionEvaluation, Evaluation
from dp.model import Model, Transition
from dp.policies import Lookahead, Periodic, Random, Window
from dp.protocol import FunctionPolicy, Policy
from dp.replays import Replay, replay
from dp.solver import check_solvable, optimal_value, solve, solve_start
from dp.space import count_states, count_states_by_step, states
from dp.state import Action, Arm, BanditState, State
from dp.storage import load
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
]
