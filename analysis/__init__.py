"""Signaling games."""

from analysis.game import SignalingGame
from analysis.success import success_rate, success_rates
from exactlearn_core.errors import InputError, TooLargeError

__all__ = [
    "InputError",
    "SignalingGame",
    "TooLargeError",
    "success_rate",
    "success_rates",
]
