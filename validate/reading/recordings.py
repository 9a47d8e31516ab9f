"""Reading recordings of what an infant or a robot did and heard."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

import dp
from dp.models.contingency import check_contingency
from dp.models.model import SILENT
from validate.reading.runs import order_runs
from validate.reading.tables import Table, read_table

_BITS = {"0": 0, "1": 1, "false": 0, "true": 1, "no": 0, "yes": 1}
_ACTIONS = {"listen": 0, "vocalize": 1, "vocalise": 1, **_BITS}


class Recording(NamedTuple):
    """One run: its label if the table has a run column, and an entry for each step."""

    run: str | None
    actions: np.ndarray
    heard: np.ndarray


def read_recordings(
    source: Any, model: dp.Contingency | None = None, *, columns: Mapping[str, str] | None = None
) -> list[Recording]:
    """Read a table with the columns `action` and `heard`, for `dp.replay`.

    Rows are grouped by a column `run` and sorted by a column `step` or `round`, where these exist.

    Args:
        source: A path to a text table, a workbook or JSON Lines, or a DataFrame.
        model: Says in which steps nothing can be heard. There `heard` may hold anything.
        columns: The table's own names, such as ``{"heard": "sound"}``.

    >>> (recording,) = read_recordings({"action": ["vocalize", "listen"], "heard": ["x", 1]})
    >>> recording.actions, recording.heard
    (array([1, 0]), array([-1,  1]))
    """
    check_contingency(model := dp.Contingency() if model is None else model)
    counters = "step", "round"
    table = read_table(
        source, ("action", "heard"), ("run", *counters), columns=columns, numeric=counters
    )
    order, steps = order_runs(table, "step" if "step" in table else "round", "counts")
    actions = table.translate("action", _ACTIONS)
    is_audible = _audible(table, model, actions, order, steps)
    heard = np.where(is_audible, table.translate("heard", _BITS, is_audible), -1)
    return [
        Recording(
            table.label("run", rows[0]) if "run" in table else None, actions[rows], heard[rows]
        )
        for rows in np.split(order, np.flatnonzero(steps == 0)[1:])
    ]


def _audible(
    table: Table, model: dp.Contingency, actions: np.ndarray, order: np.ndarray, steps: np.ndarray
) -> np.ndarray:
    is_audible, moves, timer = np.zeros(len(table), bool), model.moves, 0
    for row, step, action in zip(order.tolist(), steps, actions[order].tolist(), strict=True):
        move = moves[timer if step else model.start.z - 1][action]
        if move is None:
            raise table.error(row, "it vocalizes before the agent period is over, so interrupts it")
        is_audible[row], timer = move.channel != SILENT, move.timer
    return is_audible
