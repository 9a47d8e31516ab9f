"""Signaling games."""

from analysis.game import SignalingGame
from analysis.nash.classification import Classification, JointShift, classify
from analysis.nash.enumeration import equilibria
from analysis.nash.families import Family
from analysis.nash.kinds import Kind, Stability
from analysis.nash.replies import Deviation
from analysis.success import success_rate, success_rates
from exactlearn_core.errors import InputError, TooLargeError

__all__ = [
    "Classification",
    "Deviation",
    "Family",
    "InputError",
    "JointShift",
    "Kind",
    "SignalingGame",
    "Stability",
    "TooLargeError",
    "classify",
    "equilibria",
    "success_rate",
    "success_rates",
]
