"""How the recursion hands over its decisions and values."""

from typing import Any, NamedTuple

import numpy as np

from dp.engine.chain import Flag
from dp.engine.lanes import Lanes, exceeds, load_term, store
from dp.engine.lookup import first_place
from dp.engine.memory import Cells
from dp.engine.plan import Plan, Shelf
from dp.engine.rows import (
    LANES,
    UNIT,
    Terms,
)
from exactlearn_core.compiled import inlined


class Outputs(NamedTuple):
    """What a solve keeps."""

    policy: np.ndarray  # [restart is better, advance is better; as many as are kept][block]
    policy_shelf: Shelf
    splits_ties: Flag
    keeps_policy: bool  # or only the decisions that go with the values
    values: np.ndarray  # [Q_advance, Q_restart][block x 8]
    values_shelf: Shelf
    values_left: int  # values are kept for the states with this many steps left
    tolerance: Any  # actions whose values are relatively closer than this are tied


class Keeper(NamedTuple):
    """Results lie in the order of the rows in scratch, so one offset relates the two."""

    decides: bool
    policy_offset: int
    shows_values: bool
    values_offset: int
    n_a: int
    rows: np.ndarray
    lift: Any


@inlined
def keeper_for(
    plan: Plan,
    terms: Terms,
    outputs: Outputs,
    rows: np.ndarray,
    cells: Cells,
    clock: int,
    keeps: tuple[bool, bool],
    first_row: int,
) -> Keeper:
    n_a, n_b, s_b = cells.n_a, cells.n_b, cells.s_b
    policy = first_place(plan, outputs.policy_shelf, n_a, n_b, s_b, clock) - first_row
    values = first_place(plan, outputs.values_shelf, n_a, n_b, s_b, clock) - first_row
    return Keeper(keeps[0], policy, keeps[1], values, n_a, rows, terms.lift)


@inlined
def keep(
    outputs: Outputs, keeper: Keeper, own: int, s: int, q: tuple[Lanes, Lanes], may_restart: bool
) -> None:
    """Shelve the decisions and the values of eight states, as far as they are wanted."""
    advance, restart = q
    if keeper.decides:
        block = np.uintp(keeper.policy_offset + own) // np.uintp(LANES)  # unsigned is faster
        counted = 255 >> max(s + LANES - 1 - keeper.n_a, 0) if may_restart else 0  # not padding
        # Where the tolerance matters the two are equal to 12 digits, so either gives the scale.
        margin = outputs.tolerance * abs(restart)
        outputs.policy[0, block] = exceeds(restart - margin, advance) & counted
        if outputs.splits_ties is not None:
            outputs.policy[1, block] = exceeds(advance, restart + margin) & counted
    if keeper.shows_values:
        unit, place = load_term(keeper.rows, UNIT, s), keeper.values_offset + own
        store(outputs.values, (0, place), advance / keeper.lift * unit)
        store(outputs.values, (1, place), restart / keeper.lift * unit)
