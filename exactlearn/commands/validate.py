"""`exactlearn validate`: exact results beside their simulations."""

import typer

from exactlearn.options.common import Csv, Jobs, Json, Level, Seed
from exactlearn.output.text import Format, print_json, print_rows


def validate(
    level: Level = 0.01,
    seed: Seed = 0,
    as_json: Json = False,
    as_csv: Csv = False,
    jobs: Jobs = None,
) -> None:
    """Set every kind of exact result beside its simulation. Exits with 1 if any disagrees."""
    from validate import cross_check

    form = Format.chosen(as_json, as_csv)
    result = cross_check(level=level, rng=seed, n_jobs=jobs)
    if form is Format.JSON:
        print_json(result)
    elif form is Format.CSV:
        print_rows(
            form,
            ("name", "exact", "simulated", "stderr", "p_value", "tolerance", "agrees"),
            (
                (
                    c.name,
                    c.exact,
                    c.simulated.mean,
                    c.simulated.stderr,
                    c.p_value,
                    c.tolerance,
                    c.agrees(result.threshold),
                )
                for c in result.comparisons
            ),
        )
    else:
        width = max(len(c.name) for c in result.comparisons)
        print_rows(
            form,
            ("comparison".ljust(width), "exact", "simulated", "test", "agrees"),
            (
                (
                    c.name.ljust(width),
                    f"{c.exact:.6g}",
                    c.simulated,
                    f"within {c.tolerance}" if c.p_value is None else f"p = {c.p_value:.2g}",
                    "yes" if c.agrees(result.threshold) else "NO",
                )
                for c in result.comparisons
            ),
        )
        print(f"A test fails at p = {result.threshold:.2g}. Result: {result}.")
    if not result:
        raise typer.Exit(1)
