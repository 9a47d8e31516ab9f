"""How many workers a job gets."""

from exactlearn_core.errors import InputError
from exactlearn_core.numbers import whole_number


def count_workers(n_jobs: int | None) -> int:
    """Resolve `n_jobs`: as given, else as in `joblib.parallel_config`, else all cores.

    Negative numbers count back from all cores, as in joblib.
    """
    import joblib

    if n_jobs is None:
        n_jobs = joblib.parallel.get_active_backend()[1] or -1
    n_jobs = whole_number("n_jobs", n_jobs, -1024, 1024)
    if n_jobs == 0:
        raise InputError("n_jobs must not be 0: use 1 for one worker or -1 for all cores")
    return n_jobs if n_jobs > 0 else max(int(joblib.cpu_count()) + 1 + n_jobs, 1)
