"""Running the cells of a sweep through joblib, in this process or in others."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed, parallel, parallel_config

from exactlearn_core.progress import no_progress
from validate.sweeps import shipping
from validate.sweeps.fingerprints import fingerprint, fingerprints_of_cells


class Task(NamedTuple):
    """A tuple, which joblib never scatters: on Dask, scattered data is lost with its worker."""

    place: int
    parameters: dict[str, Any]
    seed: np.random.SeedSequence | None
    threads: int
    own_bar: bool  # it ends before the sweep's progress bar first shows
    pickled_parameters: bytes = b""


def finished(function: Any, tasks: list[Task], workers: int) -> Iterator[tuple[int, Any]]:
    """Each task's place and value, as soon as the backend can tell."""
    backend = parallel.get_active_backend()[0]
    if not tasks:
        return
    if workers == 1 or getattr(backend, "uses_threads", False):
        yield from _results((delayed(_run)(function, task) for task in tasks), workers)
        return
    found: dict[int, Any] = {}
    fingerprint(function, found)
    fingerprints_of_cells([task.parameters for task in tasks], found)
    definitions, is_local = list(found.values()), isinstance(backend, parallel.LokyBackend)
    left = {task.place: task for task in tasks}
    for by_value in (False, True):
        if not left:
            return
        parcel = shipping.wrap(function, definitions, by_value=by_value, is_local=is_local)
        calls = (delayed(_run_shipped)(parcel, _packed(t, definitions)) for t in [*left.values()])
        for place, content in _results(calls, workers):
            if content is not None:
                del left[place]
                yield place, shipping.loads(content, definitions)


def _results(calls: Iterable[Any], workers: int) -> Iterator[tuple[int, Any]]:
    if parallel.get_active_backend()[0].supports_return_generator:
        yield from Parallel(workers, batch_size=1, return_as="generator_unordered")(calls)
        return
    unstarted = iter(calls)
    with Parallel(workers, batch_size=1) as pool:
        while batch := list(islice(unstarted, workers)):
            yield from pool(batch)


def _packed(task: Task, definitions: list[Any]) -> Task:
    """The task with its parameters pickled, but for arrays of numbers, which joblib can share."""
    cell = task.parameters
    arrays = {k: v for k, v in cell.items() if type(v) is np.ndarray and not v.dtype.hasobject}
    others = shipping.dumps(cell | dict.fromkeys(arrays), definitions)
    return task._replace(parameters=arrays, pickled_parameters=others)


def _run_shipped(parcel: shipping.Parcel, task: Task) -> tuple[int, bytes | None]:
    """The task's place and its pickled value, or None if the code must be sent by value."""
    if (opened := shipping.unwrap(parcel)) is None:
        return task.place, None
    function, definitions = opened
    parameters = shipping.loads(task.pickled_parameters, definitions) | task.parameters
    place, value = _run(function, task._replace(parameters=parameters))
    return place, shipping.dumps(value, definitions)


def _run(function: Callable[..., Any], task: Task) -> tuple[int, Any]:
    seeded = {} if task.seed is None else {"rng": np.random.default_rng(task.seed)}
    try:
        with (
            parallel_config("threading", n_jobs=task.threads),
            nullcontext() if task.own_bar else no_progress(),
        ):
            return task.place, function(**task.parameters, **seeded)
    except Exception as error:
        error.add_note(f"in the sweep's cell {task.parameters}")
        raise
