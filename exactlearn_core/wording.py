"""Counts and lists as messages write them."""

from collections.abc import Sequence

_SHOWN = 6


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(labels: Sequence[str]) -> str:
    """The first few labels, in brackets."""
    shown = [label if label.isprintable() else repr(label) for label in labels[:_SHOWN]]
    return f"({', '.join(shown + ['...'] * (len(labels) > _SHOWN))})"
