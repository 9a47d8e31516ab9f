"""Simulators and statistical checks against exact values."""

from exactlearn_core.errors import InputError, TooLargeError
from validate.checks.learners import Learner, check_learner
from validate.checks.logs import check_log
from validate.checks.samples import check_sample
from validate.checks.verdict import Departure, Outcome, RuleFit, Verdict
from validate.comparison import Comparison
from validate.estimates import Estimate

__all__ = [
    "Comparison",
    "Departure",
    "Estimate",
    "InputError",
    "Learner",
    "Outcome",
    "RuleFit",
    "TooLargeError",
    "Verdict",
    "check_learner",
    "check_log",
    "check_sample",
]
