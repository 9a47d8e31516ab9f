"""Running the parts, and writing their files."""

import csv
import io
import tempfile
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from exactlearn.output.pictures import picture
from exactlearn.output.text import Record
from exactlearn.reproduction.findings import Exhibit
from exactlearn.reproduction.parts import Part
from exactlearn.reproduction.report import render
from exactlearn.reproduction.study import Study
from exactlearn_core.errors import InputError
from exactlearn_core.files import atomic_write

REPORT = "report.html"


def write_folder(study: Study, parts: dict[str, Part], folder: Path) -> dict[str, Exhibit]:
    """Write each part's data and picture as it ends, and then all findings and the report."""
    _prepare(folder)
    exhibits, pictures = {}, {}
    for name, part in parts.items():
        exhibit = exhibits[name] = part(study)
        _write_csv(folder / f"{name}.csv", exhibit.rows)
        with picture(path := folder / f"{name}.png", exhibit.size) as figure:
            exhibit.draw(figure)
        pictures[name] = path.read_bytes()
    _write_csv(folder / "findings.csv", finding_rows(exhibits))
    _write_text(folder / REPORT, render(study, exhibits, pictures))
    return exhibits


def finding_rows(exhibits: dict[str, Exhibit]) -> list[Record]:
    return [
        {"part": name} | asdict(finding)
        for name, exhibit in exhibits.items()
        for finding in exhibit.findings
    ]


def _prepare(folder: Path) -> None:
    """Refuse a folder that cannot be written before the work, not after."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"cannot write to the folder {folder}: {error.strerror}") from None


def _write_csv(path: Path, rows: Sequence[Record]) -> None:
    writer = csv.DictWriter(text := io.StringIO(), list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    _write_text(path, text.getvalue())


def _write_text(path: Path, text: str) -> None:
    with atomic_write(path) as file:
        file.write(text.encode())
