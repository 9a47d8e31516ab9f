"""Signaling games: their equilibria, what learners achieve in them, and the mean field of learning.
"""

from analysis.dynamics.basins import Basins
from analysis.dynamics.field import MeanField, mean_field
from analysis.dynamics.paths import MeanFieldPath
from analysis.game import SignalingGame
from analysis.learning.convention import ConventionTime, convention_time, rounds_to_convention
from analysis.learning.expectation import ExpectedLearning, LearningCurve, expected_learning
from analysis.nash.classification import Classification, JointShift, classify
from analysis.nash.enumeration import equilibria
from analysis.nash.families import Families, Family
from analysis.nash.kinds import Kind, Stability
from analysis.nash.nearest import nearest_equilibrium
from analysis.nash.pure import PureEquilibrium, pure_equilibria
from analysis.nash.pure_arrays import pure_equilibrium_arrays
from analysis.nash.pure_counts import count_pure_equilibria
from analysis.nash.replies import Deviation
from analysis.rule import RothErev
from analysis.success import success_rate, success_rates
from exactlearn_core.errors import InputError, TooLargeError

__all__ = [
    "Basins",
    "Classification",
    "ConventionTime",
    "Deviation",
    "ExpectedLearning",
    "Families",
    "Family",
    "InputError",
    "JointShift",
    "Kind",
    "LearningCurve",
    "MeanField",
    "MeanFieldPath",
    "PureEquilibrium",
    "RothErev",
    "SignalingGame",
    "Stability",
    "TooLargeError",
    "classify",
    "convention_time",
    "count_pure_equilibria",
    "equilibria",
    "expected_learning",
    "mean_field",
    "nearest_equilibrium",
    "pure_equilibria",
    "pure_equilibrium_arrays",
    "rounds_to_convention",
    "success_rate",
    "success_rates",
]
