"""Simulators and statistical checks against exact values."""

from exactlearn_core.errors import InputError, TooLargeError
from validate.comparison import Comparison
from validate.estimates import Estimate

__all__ = [
    "Comparison",
    "Estimate",
    "InputError",
    "TooLargeError",
]
