"""Simulators and statistical checks against exact values."""

from exactlearn_core.errors import InputError, TooLargeError

__all__ = ["InputError", "TooLargeError"]
