"""The two ways in which equilibria are classed: by the worth of the signal, and by stability."""

from enum import StrEnum


class Kind(StrEnum):
    """How much the signal is worth."""

    #: The success rate is 1.
    SIGNALING = "signaling"
    #: The signal is worth something, but some rounds fail.
    PARTIAL_POOLING = "partial-pooling"
    #: The success rate is that of always guessing the likeliest state.
    TOTAL_POOLING = "total-pooling"


class Stability(StrEnum):
    """What small changes by both players can do to the success rate."""

    #: Every best reply is unique.
    STRICT = "strict"
    #: Not strict, but a local maximum of the success rate.
    NEUTRAL = "neutral"
    #: The players can raise the success rate by an arbitrarily small joint shift.
    UNSTABLE = "unstable"
