"""`exactlearn reproduce`: both papers' tables, figures and claims, beside our results."""

from pathlib import Path
from typing import Annotated

import typer

from exactlearn.options.cluster import Cache, Scheduler, workers_for_sweep
from exactlearn.options.common import Csv, Jobs, Json, Seed
from exactlearn.output.text import Format, print_records


def reproduce(
    folder: Annotated[
        Path | None,
        typer.Argument(help="Where to write.  [default: reproduction, or reproduction-quick]"),
    ] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Fewer runs and learners: about a minute.")
    ] = False,
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PART,...",
            help="Only the parts whose names begin so, such as infomax or signaling-table-1.",
        ),
    ] = None,
    seed: Seed = 0,
    cache: Cache = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
    as_csv: Csv = False,
    jobs: Jobs = None,
) -> None:
    """Reproduce both papers: a CSV file and a picture of each table and figure, and a report."""
    from exactlearn.reproduction import study
    from exactlearn.reproduction.folder import REPORT, finding_rows, write_folder
    from exactlearn.reproduction.parts import chosen_parts
    from exactlearn.reproduction.report import tally

    form, scale = Format.chosen(as_json, as_csv), study.QUICK if quick else study.FULL
    parts = chosen_parts([name for text in only or () for name in text.split(",")])
    folder = (folder or Path("reproduction-quick" if quick else "reproduction")).expanduser()
    with workers_for_sweep(scheduler, jobs) as workers:
        exhibits = write_folder(study.Study(scale, seed, cache, workers), parts, folder)
    if form is Format.TABLE:
        print_records(form, [{"part": name} | tally(e) for name, e in exhibits.items()])
        print(f"The report is {folder / REPORT}")
    else:
        print_records(form, finding_rows(exhibits), scale=scale.name, seed=seed, folder=folder)
