"""The options that say where a sweep runs and where it keeps its cells."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from exactlearn_core.errors import InputError

_SECONDS_TO_CONNECT = 5

Cache = Annotated[
    Path | None,
    typer.Option(
        metavar="FOLDER", help="Keep finished cells here, so that the same command resumes."
    ),
]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run the cells on the Dask cluster with this scheduler."),
]


@contextmanager
def workers_for_sweep(scheduler: str | None, jobs: int | None) -> Iterator[dict[str, Any]]:
    """Yield the keywords for `validate.sweep`, for cells that can use threads themselves.

    Without a cluster, the cells run one at a time and each uses all the threads. That saves
    starting processes.
    """
    import joblib

    from exactlearn_core.parallel import count_workers

    if scheduler is None:
        yield {"n_jobs": 1, "threads": count_workers(jobs)}
        return
    if jobs is not None:
        raise InputError("--jobs does not go with --scheduler: the cluster's workers are all used")
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'dask[distributed]'") from None
    if not scheduler.strip():  # Dask would start a cluster of its own
        raise InputError("--scheduler needs an address, such as tcp://127.0.0.1:8786")
    try:
        client = Client(scheduler, timeout=_SECONDS_TO_CONNECT)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
    with client:
        try:
            with joblib.parallel_config(backend="dask"):
                yield {}
        except TimeoutError:
            raise InputError(f"the Dask cluster at {scheduler} has no workers") from None
