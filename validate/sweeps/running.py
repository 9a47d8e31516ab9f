"""Sweeps: which cells must be computed, and which can come from the cache."""

import inspect
import pickle
import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from exactlearn_core.errors import InputError
from exactlearn_core.files import StrPath
from exactlearn_core.parallel import count_workers
from exactlearn_core.progress import progress
from exactlearn_core.seeds import root_seed
from validate.sweeps.cache import MISSING, Cache, digest_of_data, keys_of, pickled
from validate.sweeps.fingerprints import fingerprint
from validate.sweeps.grids import read_grid
from validate.sweeps.streams import counted_off, stream_number


def sweep(
    function: Callable[..., Any],
    grid: Any,
    *,
    cache: StrPath | None = None,
    rng: Any = None,
    n_jobs: int | None = None,
    threads: int = 1,
    depends_on: StrPath | Iterable[StrPath] = (),
) -> list[dict[str, Any]]:
    """Call `function` with the keywords of each cell of `grid`, on any joblib backend.

    If `function` has a parameter named ``rng``, each cell gets a Generator of its own. It depends
    on the seed and the cell's parameters, so neither the workers nor the other cells change it.

    Args:
        function: What to compute for a cell.
        grid: Names with lists of values, for all their combinations (a value that is no list is
            the same in all); or a list with a mapping of keywords for each cell.
        cache: A folder that keeps each finished cell, so that a later call computes only the
            rest. An entry is used for the same code, variables, parameters and seed, and only if
            one kept cell, computed again, still gives its result. Entries are pickles: use only
            a folder that you trust.
        rng: A seed or a NumPy Generator. Without one, a cache keeps the seed of its first sweep.
        n_jobs: The number of cells that run at a time.
        threads: The default for `n_jobs` within a cell.
        depends_on: Files or folders that `function` reads. If their contents change, the kept
            cells are computed again.

    Returns:
        A dict for each cell, in order: its parameters, and then the items of the dict that
        `function` returned, or any other value as ``"result"``.

    >>> sweep(pow, {"base": [2, 3], "exp": 2}, n_jobs=1)
    [{'base': 2, 'exp': 2, 'result': 4}, {'base': 3, 'exp': 2, 'result': 9}]
    """
    from validate.sweeps.tasks import Task, finished

    cells = read_grid(grid)
    random = _check_calls(function, cells, rng is not None)
    workers, threads = min(count_workers(n_jobs), len(cells)), count_workers(threads)
    root = root_seed(rng).entropy if random else None
    store = None if cache is None else Cache(cache)
    data = digest_of_data(depends_on, store)
    if store and random and rng is None:
        root = _lasting_seed(store, root)
    streams: list[tuple[int, ...]]  # each cell's branch of the seed
    streams = list(counted_off(map(stream_number, cells))) if random else [()] * len(cells)
    keys = keys_of(function, cells, streams, (root, data)) if store else []
    # An entry is a result, with the time at which its sweep began.
    entries = enumerate(map(store.get, keys) if store else ())
    kept = {place: entry for place, entry in entries if entry is not MISSING}
    values = {place: value for place, (_, value) in kept.items()}
    began = time.time_ns()

    def compute(places: list[int]) -> None:
        seeds = (
            np.random.SeedSequence(root, spawn_key=streams[p]) if random else None for p in places
        )
        tasks = [
            Task(place, cells[place], seed, threads, workers == 1 and place == places[0])
            for place, seed in zip(places, seeds, strict=True)
        ]
        with progress("Sweeping", len(tasks)) as show:
            for done, (place, value) in enumerate(finished(function, tasks, workers), 1):
                values[place] = value
                if store and place not in kept:
                    store.put(keys[place], (began, value))
                show(done)

    witnesses = _witnesses(function, kept)
    compute(witnesses + [place for place in range(len(cells)) if place not in kept])
    for witness in witnesses:
        old, new = kept[witness][1], values[witness]
        if changed := _differences(old, new):
            # What differs from call to call, such as a timing, is no sign of a change.
            compute([witness])
            changed -= _differences(new, values[witness])
        if store and changed:
            outdated = [place for place in kept if place != witness]
            store.remove(keys[place] for place in kept)
            kept.clear()
            store.put(keys[witness], (began, values[witness]))
            compute(outdated)
        else:
            values[witness] = old
    return [_row(cell, values[place]) for place, cell in enumerate(cells)]


def _check_calls(function: Any, cells: list[dict[str, Any]], seeded: bool) -> bool:
    """Refuse keywords that `function` does not take. Return whether it is to get ``rng``."""
    if not callable(function):
        raise InputError(f"function must be callable, not {function!r}")
    signature = inspect.signature(function)
    takes_any = any(p.kind is p.VAR_KEYWORD for p in signature.parameters.values())
    random = "rng" in signature.parameters or (seeded and takes_any)
    if "rng" in getattr(function, "keywords", ()) or any("rng" in cell for cell in cells):
        raise InputError("give rng to sweep, which makes a Generator of it for each cell")
    if seeded and not random:
        raise InputError("rng would have no effect: the function has no parameter named rng")
    for names in {tuple(cell) for cell in cells}:
        try:
            signature.bind(**dict.fromkeys((*names, "rng") if random else names))
        except TypeError as error:
            raise InputError(f"the grid does not fit the function: {error}") from None
    return random


def _lasting_seed(store: Cache, fresh: Any) -> Any:
    if (seed := store.get("seed")) is MISSING:
        store.put("seed", seed := fresh)
    return seed


def _witnesses(function: Any, kept: dict[int, tuple[int, Any]]) -> list[int]:
    """The kept cell, if any, to compute again: it may show a change that no key can see.

    It is one of the oldest, and from their middle, since a grid's first cell is often trivial.
    """
    # The commands' own cells read nothing but their parameters, and may take minutes each.
    if not kept or str(getattr(function, "__module__", "")).startswith("exactlearn."):
        return []
    earliest = min(began for began, _ in kept.values())
    oldest = [place for place, (began, _) in kept.items() if began == earliest]
    return [oldest[len(oldest) // 2]]


def _differences(*results: Any) -> set[Any]:
    """The names of the items in which two results differ, as they would come from the cache."""
    first, second = (
        {(name, fingerprint(item)) for name, item in _row({}, copy).items()}
        for copy in map(pickle.loads, map(pickled, results))
    )
    return {name for name, _ in first ^ second}


def _row(cell: dict[str, Any], value: Any) -> dict[str, Any]:
    """A result never hides a parameter: its item of the same name gets a prefix."""
    items = value if isinstance(value, Mapping) else {"result": value}
    return cell | {f"result_{name}" if name in cell else name: v for name, v in items.items()}
