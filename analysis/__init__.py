"""Signaling games: their equilibria, the exact law of learning in them, and its mean field."""

from analysis.dynamics.basins import Basins
from analysis.dynamics.field import MeanField, mean_field
from analysis.dynamics.paths import MeanFieldPath
from analysis.games.game import SignalingGame
from analysis.games.success import success_rate, success_rates
from analysis.learning.chain.convention import ConventionTime, convention_time, rounds_to_convention
from analysis.learning.expectation import ExpectedLearning, LearningCurve, expected_learning
from analysis.nash.classification import Classification, JointShift, classify
from analysis.nash.kinds import Kind, Stability
from analysis.nash.lewis.enumeration import equilibria
from analysis.nash.lewis.families import Families, Family
from analysis.nash.lewis.pure import PureEquilibrium, pure_equilibria, pure_equilibrium_arrays
from analysis.nash.lewis.pure_counts import count_pure_equilibria
from analysis.nash.nearest import nearest_equilibrium
from analysis.nash.replies import Deviation
from analysis.rules.roth_erev import RothErev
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
