"""Writing a game in Gambit's extensive-form format (.efg), so that Gambit can solve it too."""

from collections.abc import Sequence
from fractions import Fraction

from exactlearn_core.errors import TooLargeError

_MOST_LEAVES = 2**21


def extensive_form(prior: Sequence[Fraction], signals: int) -> str:
    """The tree, depth first. The receiver's nodes after one signal share an information set."""
    states = len(prior)
    if states * signals * states > _MOST_LEAVES:
        raise TooLargeError(
            f"the game tree has {states * signals * states:,} leaves; up to {_MOST_LEAVES:,} "
            "(128 states and signals) can be written"
        )
    draws = " ".join(f'"state {t}" {p}' for t, p in enumerate(prior))
    sendable = " ".join(f'"signal {s}"' for s in range(signals))
    actions = " ".join(f'"action {a}"' for a in range(states))
    lines = [
        f'EFG 2 R "Signaling game {states}x{signals}" {{ "Sender" "Receiver" }}',
        '""',
        "",
        f'c "" 1 "Nature" {{ {draws} }} 0',
    ]
    success, failure = 't "" 1 "success" { 1, 1 }', 't "" 2 "failure" { 0, 0 }'
    for t in range(states):
        lines.append(f'p "" 1 {t + 1} "state {t}" {{ {sendable} }} 0')
        for s in range(signals):
            lines.append(f'p "" 2 {s + 1} "signal {s}" {{ {actions} }} 0')
            lines += [success if a == t else failure for a in range(states)]
    return "\n".join(lines) + "\n"
