"""Writing a policy as a plain table, for a robot that has no Python.

The table has a decision for every state that the policy can be shown, whatever the robot did
before. docs/how-to/robots.md describes both forms.
"""

import json
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from dp.controllers.c_header import c_header
from dp.models.model import Model
from dp.policies.protocol import Policy, ask, in_model, is_built_in
from dp.policies.repeatability import require_repeatable
from exactlearn_core.errors import InputError, TooLargeError
from exactlearn_core.files import StrPath, as_path, atomic_write
from exactlearn_core.limits import largest_fitting
from exactlearn_core.subclasses import built_in_class

MOST_STATES = 10**8
TIE = 2  # in the table, beside the actions 0 and 1


def require_exportable(path: StrPath, model: Model, steps: int) -> None:
    """Refuse another kind of file, and a table of `steps` steps that is too large."""
    if as_path(path).suffix.lower() not in (".json", ".h"):
        raise InputError(f"a policy is exported to a .json or a .h file, not to {path}")

    def states(steps: int) -> int:
        return math.comb(steps + 4, 5) * len(model.moves)

    if (fits := largest_fitting(states, MOST_STATES, steps)) < steps:
        raise TooLargeError(
            f"this table would have {states(steps):,} states, and the limit is {MOST_STATES:,}; "
            f"a controller of {fits} steps or a window of {fits - 1} events would fit"
        )


def write(path: StrPath, model: Model, policy: Policy, steps: int, events: int | None) -> None:
    """Write the decisions of steps 0 to `steps` - 1. With `events`, the last go on for ever."""
    tables = [_decisions(model, in_model(policy, model), step, steps) for step in range(steps)]
    target = as_path(path)
    if target.suffix.lower() == ".h":
        text = c_header(_identifier(target), model, np.concatenate(tables), steps, events)
    else:
        document = {
            "format": "exactlearn table 1",
            "model": built_in_class(model).__name__,
            "keywords": model.to_dict(),
            "events": events,
            "decisions": [_nested(table, step) for step, table in enumerate(tables)],
        }
        text = json.dumps(document, separators=(",", ":")) + "\n"
    with atomic_write(target) as file:
        file.write(text.encode())


def _counts_up_to(bits: int) -> np.ndarray:
    """All counts with at most so many bits, in lexicographic order."""
    counts = np.zeros((1, 0), np.int64)
    for _ in range(4):
        choices = bits + 1 - counts.sum(axis=1)
        column = np.arange(choices.sum()) - (choices.cumsum() - choices).repeat(choices)
        counts = np.column_stack([counts.repeat(choices, axis=0), column])
    return counts


def _decisions(model: Model, policy: Policy, step: int, steps: int) -> np.ndarray:
    """By counts and timer: the action, or TIE."""
    counts, timers = _counts_up_to(step), len(model.moves)
    states = model.states_at(counts.repeat(timers, axis=0), np.tile(np.arange(timers), len(counts)))
    chances = ask(model, policy, states.copy(), step).copy()
    if not is_built_in(policy):
        require_repeatable(model, policy, states, np.ones(len(states)), chances, step, steps)
    by_timer = chances.reshape(-1, timers) * model.move_table[:, 1, 0]  # forbidden moves listen
    for row in np.flatnonzero(by_timer % 0.5)[:1]:
        raise InputError(
            f"a table holds actions and even ties, but the policy gives {chances[row]:g} for "
            f"{model.state_type(*states[row].tolist())} at step {step}"
        )
    return np.where(by_timer == 0.5, TIE, by_timer).astype(np.uint8)


def _nested(table: np.ndarray, step: int) -> list[Any]:
    """Lists by s_a, f_a, s_b and f_b, of strings with a digit for each timer."""
    digits = (table + ord("0")).view(f"S{table.shape[1]}").ravel().astype(str)
    entries: Iterator[str] = iter(digits.tolist())

    def nest(counts_left: int, bits_left: int) -> Any:
        if not counts_left:
            return next(entries)
        return [nest(counts_left - 1, bits_left - count) for count in range(bits_left + 1)]

    found: list[Any] = nest(4, step)
    return found


def _identifier(path: Path) -> str:
    """The file's name as a prefix for names in C."""
    name = re.sub(r"[^a-z0-9]+", "_", path.stem.lower()).strip("_")
    return name if name[:1].isalpha() else f"policy_{name}".rstrip("_")
