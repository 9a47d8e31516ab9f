"""Optimal control on counts."""

from exactlearn_core.errors import InputError, TooLargeError

__all__ = ["InputError", "TooLargeError"]
