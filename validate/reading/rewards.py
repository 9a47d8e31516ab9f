"""Checking that a log's rewards say what its states and actions say."""

import numpy as np

from exactlearn_core.tables.cells import may_be_missing, plain_number
from exactlearn_core.tables.table import Mask
from exactlearn_core.wording import listed
from validate.reading.log import Log

_WORDS = dict.fromkeys(["false", "no", "incorrect", "wrong", "failure"], "0") | dict.fromkeys(
    ["true", "yes", "correct", "right", "success"], "1"
)
_IGNORE = "if the players added 1 for a success and 0 otherwise, ignore it with --column reward="


def require_rewards(log: Log, won: Mask) -> None:
    """Every success must have one reward, and every failure a lower one. A cell may be empty."""
    labels, codes = log.column("reward")
    words = [_WORDS.get(label.casefold().rstrip("."), label.casefold()) for label in labels]
    values, meanings = np.unique(words, return_inverse=True)
    is_filled = np.array([not may_be_missing(v) or v[-1:].isdigit() for v in values.tolist()])
    rewards = meanings[codes]
    times = np.bincount(2 * rewards + won, minlength=2 * len(values)).reshape(-1, 2)
    times[~is_filled] = 0
    lost, gained = (str(values[n.argmax()]) if n.any() else None for n in times.T)
    # Rewards that do not favour success are no other code for it: they contradict the plays.
    if _number(lost or "0") >= _number(gained or "1") or lost == gained:
        lost, gained = "0", "1"
    agrees = np.column_stack([values == lost, values == gained]) | ~is_filled[:, None]
    if (is_wrong := ~agrees[rewards, won.astype(np.intp)]).any():
        row = int(is_wrong.argmax())
        reward, state, action = (log.label(name, row) for name in ("reward", "state", "action"))
        if values[rewards[row]] in (lost, gained):
            cause = f"reward {reward} contradicts state {state!r} and action {action!r}"
            raise log.table.error(row, cause + ", so the weights after it are unknown")
        others = values[times[:, int(won[row])] > 0].tolist()
        usual = [other for other in others if other != values[rewards[row]]] or [
            "1" if won[row] else "0"
        ]
        outcome = "success" if won[row] else "failure"
        cause = f"reward is {reward!r}, but each {outcome} must pay alike"
        raise log.table.error(row, f"{cause}, and others pay {listed(usual)}; {_IGNORE}")
    if lost not in ("0", None) or gained not in ("1", None):
        meant = {"success (1)": gained, "failure (0)": lost}
        readings = (f"{value} as {outcome}" for outcome, value in meant.items() if value)
        log.notes.append(f"read reward {' and '.join(readings)}")


def _number(text: str) -> float:
    try:
        return float(plain_number(text))
    except ValueError:
        return np.nan
