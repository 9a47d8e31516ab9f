"""Simulators, and statistical checks of learners, logs and samples against exact values."""

from exactlearn_core.errors import InputError, TooLargeError
from validate.checks.learners import check_learner
from validate.checks.logs import check_log
from validate.checks.runner import Learner
from validate.checks.samples import check_sample
from validate.checks.verdict import Departure, Outcome, Verdict
from validate.control.regret import Regret, check_policy
from validate.control.results import SimulatedBandit, SimulatedDetection, SimulatedPolicy
from validate.control.simulation import simulate_policy
from validate.control.td import Training, train_td
from validate.crosscheck import CrossCheck, cross_check
from validate.fitting.results import RuleFit
from validate.learning.simulation import SimulatedCurve, SimulatedLearning, simulate_learning
from validate.reading.recordings import Recording, read_recordings
from validate.statistics.comparison import Comparison
from validate.statistics.estimates import Estimate
from validate.sweeps.running import sweep
from validate.utterances.shifts import ShiftTest, shift_test
from validate.utterances.steps import Utterances, read_utterances

__all__ = [
    "Comparison",
    "CrossCheck",
    "Departure",
    "Estimate",
    "InputError",
    "Learner",
    "Outcome",
    "Recording",
    "Regret",
    "RuleFit",
    "ShiftTest",
    "SimulatedBandit",
    "SimulatedCurve",
    "SimulatedDetection",
    "SimulatedLearning",
    "SimulatedPolicy",
    "TooLargeError",
    "Training",
    "Utterances",
    "Verdict",
    "check_learner",
    "check_log",
    "check_policy",
    "check_sample",
    "cross_check",
    "read_recordings",
    "read_utterances",
    "shift_test",
    "simulate_learning",
    "simulate_policy",
    "sweep",
    "train_td",
]
