"""The report: one HTML page that needs no other file."""

from base64 import b64encode
from collections import Counter
from collections.abc import Iterable, Iterator
from html import escape
from importlib.metadata import version
from typing import Any

from exactlearn.reproduction.findings import AGREEMENTS, LEVEL, Exhibit, Finding
from exactlearn.reproduction.parts import PAPERS
from exactlearn.reproduction.study import FULL, Study

_TITLE = "Two papers, reproduced"
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1a1a1a; background: white;
       max-width: 64rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 3rem; border-bottom: 2px solid } h3 { margin-top: 2.5rem }
img { max-width: 100% } summary { cursor: pointer } div { overflow-x: auto }
table { border-collapse: collapse; width: 100%; margin: 1rem 0; font-size: 0.875rem;
        font-variant-numeric: tabular-nums }
th, td { text-align: left; vertical-align: top; padding: 0.2rem 0.6rem;
         border-bottom: 1px solid #ddd }
.differs { background: #fdeee2 }
"""
_RULES = (
    "An <em>exact</em> number involves no sampling, and agrees if it rounds to the printed one. A "
    "<em>simulated</em> number has its 95% interval in brackets, and agrees if that holds the "
    "printed one. Failure rates were simulated in the paper too, so they agree unless a test "
    f"(Fisher's, or the binomial for an exact chance) tells them apart at the level {LEVEL}. "
    "Nothing was tuned toward the papers."
)


def tally(exhibit: Exhibit) -> dict[str, int]:
    """How many findings agree, differ, or are not compared."""
    counts = Counter(finding.agreement for finding in exhibit.findings)
    return {agreement: counts[agreement] for agreement in AGREEMENTS.values()}


def render(study: Study, exhibits: dict[str, Exhibit], pictures: dict[str, bytes]) -> str:
    reduced = " It has fewer runs than the papers, so it misses small differences."
    overview = (
        _row([f'<a href="#{name}">{escape(e.title)}</a>', name, *map(str, tally(e).values())])
        for name, e in exhibits.items()
    )
    page = [
        '<!doctype html><html lang="en"><head><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{_TITLE}</title><style>{_STYLE}</style></head><body><h1>{_TITLE}</h1>",
        f"<p>The {study.scale.name} reproduction by exactlearn {version('exactlearn')}, with seed "
        f"{study.seed}.{reduced * (study.scale != FULL)}</p><p>{_RULES}</p>",
        _table(["part", "files", *AGREEMENTS.values()], overview),
    ]
    for paper, parts in PAPERS.items():
        if names := [name for name in parts if name in exhibits]:
            page.append(f"<h2>{escape(paper)}</h2>")
        for name in names:
            page += _section(name, exhibits[name], pictures[name])
    return "\n".join([*page, "</body></html>\n"])


def _section(name: str, exhibit: Exhibit, picture: bytes) -> Iterator[str]:
    title = escape(exhibit.title)
    yield f'<h3 id="{name}">{title}</h3><p>{escape(exhibit.method)}</p>'
    yield f'<img alt="{title}" src="data:image/png;base64,{b64encode(picture).decode()}">'
    notes = list(dict.fromkeys(finding.note for finding in exhibit.findings if finding.note))
    header = "quantity", "paper", "ours", "kind", "verdict"
    yield _table(header, (_finding(finding, notes) for finding in exhibit.findings))
    yield f"<ol>{''.join(f'<li>{escape(note)}</li>' for note in notes)}</ol>"
    data = _table(exhibit.rows[0], (_row(map(_cell, row.values())) for row in exhibit.rows))
    yield f"<details><summary>The data of {name}.csv</summary>{data}</details>"


def _finding(finding: Finding, notes: list[str]) -> str:
    mark = f"&nbsp;<sup>{notes.index(finding.note) + 1}</sup>" if finding.note else ""
    cells = map(escape, (finding.quantity, finding.paper, finding.ours, finding.kind))
    return _row([*cells, finding.agreement + mark], ' class="differs"' * (finding.agrees is False))


def _cell(value: Any) -> str:
    return (
        "" if value is None else f"{value:.6g}" if isinstance(value, float) else escape(str(value))
    )


def _row(cells: Iterable[str], attributes: str = "") -> str:
    return f"<tr{attributes}>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>"


def _table(header: Iterable[str], rows: Iterable[str]) -> str:
    heads = "".join(f"<th>{escape(name)}</th>" for name in header)
    return "\n".join([f"<div><table><tr>{heads}</tr>", *rows, "</table></div>"])
