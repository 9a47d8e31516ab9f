"""Signaling games."""

from exactlearn_core.errors import InputError, TooLargeError

__all__ = ["InputError", "TooLargeError"]
