"""One self-contained HTML page of a run: its verdicts, its figures with their captions, and its checks."""

import base64
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2
import pandas as pd

from perturbmax import claims, figures
from perturbmax.io import read_text, write_together
from perturbmax.pipeline._pictures import with_pictures
from perturbmax.pipeline._tables import read_record, read_table

_TEMPLATE = Path(__file__).with_name("report.html")


class _Figure(NamedTuple):
    name: str
    png: str  # base64
    caption: str


class _Section(NamedTuple):
    """One experiment's part of the page."""

    name: str
    figures: list[_Figure]
    claims: list[dict[str, str]]
    record: dict[str, object]


def write_report(tables: Sequence[Path], checks: Sequence[Path], page: Path, summary: Path) -> None:
    """Write the `page`, and the few lines that end a run. `checks` are the files that `verify` wrote."""
    rows = {table.stem: with_pictures(read_table(table), table) for table in tables}
    judged = claims.judge(rows)
    sections = []
    for table in tables:
        own_claims = [claim for claim in judged if claim["experiment"] == table.stem]
        sections.append(_Section(table.stem, _figures(table.stem, rows[table.stem]), own_claims, read_record(table)))
    reports = [line for check in checks for line in read_text(check).splitlines()]
    counts = _counts(judged)

    template = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined).from_string(read_text(_TEMPLATE))
    html = template.render(sections=sections, claims=judged, counts=counts, checks=reports)
    remarks = [report for report in reports if "rows match" not in report or "not checked" in report]
    lines = [*remarks, *counts, f"Report: {page}"]
    write_together({page: html.encode(), summary: "\n".join([*lines, ""]).encode()})


def _figures(name: str, rows: pd.DataFrame) -> list[_Figure]:
    """Drawn anew, since the files in figures/ may show the accepted timings and not this run's."""
    drawn = []
    with figures.styled():
        for part in figures.figure_parts(name):
            figure = figures.draw(name, part, rows)
            png = base64.b64encode(figures.png_without_caption(figure)).decode()
            drawn.append(_Figure(name + part, png, figures.caption_of(figure)))
    return drawn


def _counts(judged: list[dict[str, str]]) -> list[str]:
    """A line for the papers' claims, and one for this project's own."""
    groups = {
        "the papers": [claim for claim in judged if claim["source"] != claims.PROJECT],
        "this project": [claim for claim in judged if claim["source"] == claims.PROJECT],
    }
    lines = []
    for source, group in groups.items():
        verdicts = Counter(claim["verdict"] for claim in group)
        if group:
            listed = ", ".join(f"{verdicts[verdict]} {verdict}" for verdict in claims.VERDICTS)
            lines.append(f"Verdicts on {len(group)} claims of {source}: {listed}.")
    return lines
