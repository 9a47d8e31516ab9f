"""Running the cells of a sweep through joblib."""

import inspect
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np

from exactlearn_core.errors import InputError
from exactlearn_core.files import StrPath
from exactlearn_core.progress import no_progress, progress
from exactlearn_core.seeds import root_seed
from exactlearn_core.workers import count_workers
from validate.sweeps.cache import MISSING, Cache
from validate.sweeps.grids import read_grid


class _Task(NamedTuple):
    """A tuple, which joblib never scatters: on Dask, scattered data is lost with its worker."""

    place: int
    function: Callable[..., Any]
    parameters: dict[str, Any]
    seed: np.random.SeedSequence | None
    threads: int
    own_bar: bool  # it ends before the sweep's progress bar first shows


def sweep(
    function: Callable[..., Any],
    grid: Any,
    *,
    cache: StrPath | None = None,
    rng: Any = None,
    n_jobs: int | None = None,
    threads: int = 1,
) -> list[dict[str, Any]]:
    """Call `function` with the keywords of each cell of `grid`, on any joblib backend.

    If `function` has a parameter named ``rng``, each cell gets a Generator of its own. It depends
    on the seed and the cell's parameters, so neither the workers nor the other cells change it.

    Args:
        function: What to compute for a cell.
        grid: Names with lists of values, for all their combinations (a value that is no list is
            the same in all); or a list with a mapping of keywords for each cell.
        cache: A folder that keeps each finished cell, so that a later call computes only the
            rest. An entry is used for the same function, parameters, seed and version of
            exactlearn. Entries are pickles: use only a folder that you trust.
        rng: A seed or a NumPy Generator. Without one, a cache keeps the seed of its first sweep.
        n_jobs: The number of cells that run at a time.
        threads: The default for `n_jobs` within a cell.

    Returns:
        A dict for each cell, in order: its parameters, and then the items of the dict that
        `function` returned, or any other value as ``"result"``.

    >>> sweep(pow, {"base": [2, 3], "exp": 2}, n_jobs=1)
    [{'base': 2, 'exp': 2, 'result': 4}, {'base': 3, 'exp': 2, 'result': 9}]
    """
    from validate.sweeps.fingerprints import fingerprint

    cells = read_grid(grid)
    random = _check_calls(function, cells, rng is not None)
    workers, threads = count_workers(n_jobs), count_workers(threads)
    root = root_seed(rng).entropy if random else None
    store = None if cache is None else Cache(cache)
    if store and random and rng is None:
        root = _lasting_seed(store, root)
    job = store and (version("exactlearn"), fingerprint(function, code=True), root)
    keys, values = [], []
    tasks: list[_Task] = []
    repeats: Counter[str] = Counter()
    for place, cell in enumerate(cells):
        items = sorted(cell.items())
        name = fingerprint(items, code=False) if random or store else ""
        repeats[name] += 1  # equal cells are replicates
        keys.append(fingerprint((job, items, repeats[name]), code=True) if store else "")
        values.append(store.get(keys[-1]) if store else MISSING)
        if values[-1] is MISSING:
            branch = int(name[:32] or "0", 16), repeats[name]
            seed = np.random.SeedSequence(root, spawn_key=branch) if random else None
            own_bar = not tasks and min(workers, len(cells)) == 1
            tasks.append(_Task(place, function, cell, seed, threads, own_bar))
    with progress("Sweeping", len(tasks)) as show:
        for done, (place, value) in enumerate(_finished(tasks, workers), 1):
            values[place] = value
            if store:
                store.put(keys[place], value)
            show(done)
    return [_row(cell, value) for cell, value in zip(cells, values, strict=True)]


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


def _finished(tasks: list[_Task], workers: int) -> Iterator[tuple[int, Any]]:
    """Each task's place and value, as soon as the backend can tell."""
    from joblib import Parallel, delayed, parallel

    calls = [delayed(_run)(task) for task in tasks]
    workers = min(workers, len(calls))
    if not calls:
        return
    if parallel.get_active_backend()[0].supports_return_generator:
        yield from Parallel(workers, batch_size=1, return_as="generator_unordered")(calls)
        return
    with Parallel(workers, batch_size=1) as pool:
        for start in range(0, len(calls), workers):
            yield from pool(calls[start : start + workers])


def _run(task: _Task) -> tuple[int, Any]:
    from joblib import parallel_config

    seeded = {} if task.seed is None else {"rng": np.random.default_rng(task.seed)}
    try:
        with (
            parallel_config("threading", n_jobs=task.threads),
            nullcontext() if task.own_bar else no_progress(),
        ):
            return task.place, task.function(**task.parameters, **seeded)
    except Exception as error:
        error.add_note(f"in the sweep's cell {task.parameters}")
        raise


def _row(cell: dict[str, Any], value: Any) -> dict[str, Any]:
    """A result never hides a parameter: its item of the same name gets a prefix."""
    items = value if isinstance(value, Mapping) else {"result": value}
    return cell | {f"result_{name}" if name in cell else name: v for name, v in items.items()}
