"""A Hydra sweep's tables as one table, with the swept keys as columns."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from perturbmax._core import InvalidInputError, LazyModule, warn
from perturbmax.figures import DEFAULT_FORMATS, Style, as_formats
from perturbmax.io import PathLike
from perturbmax.pipeline._config import Settings
from perturbmax.pipeline._drawing import StoredTable
from perturbmax.pipeline._pictures import with_pictures
from perturbmax.pipeline._tables import configs_in, read_record, read_table, write_table
from perturbmax.rows import MEASUREMENT

_pandas = LazyModule("pandas")

_NAME = "collected"


def collect(
    folder: PathLike,
    *,
    style: Style = None,
    formats: Sequence[str] = DEFAULT_FORMATS,
    experiment: PathLike | None = None,
) -> Path:
    """Write collected.csv, its record and its figures into a sweep's folder, and return the table's path.

    The table has every job's rows, with the swept keys as columns. The figures are the experiment's own, with the
    seeds pooled, and a facet for each value of the other swept keys.

    Args:
        folder: holds a folder for each job, at any depth.
        style, experiment: as for `plot_table`.
        formats: the figures' extensions.
    """
    folder = Path(folder)
    formats = as_formats(formats if isinstance(formats, str) else ",".join(formats))
    tables = _job_tables(folder)
    records = [read_record(table) for table in tables]
    configs = [_config_in(record, table) for record, table in zip(records, tables, strict=True)]
    jobs = [_flattened(config) for config in configs]
    swept = _swept_keys(jobs)
    parts = []
    for table, job in zip(tables, jobs, strict=True):
        swept_values: dict[str, Any] = {key: job.get(key) for key in swept}
        parts.append(with_pictures(read_table(table, ("panel", *MEASUREMENT)), table).assign(**swept_values))
    merged = _pandas.concat(parts, ignore_index=True)
    merged = merged[[*swept, *merged.columns.drop(swept)]]

    path = folder / f"{_NAME}.csv"
    notes = list(dict.fromkeys(str(note) for record in records for note in record.get("notes", [])))
    write_table(
        path, merged.to_dict("records"), {"swept": swept, "config": configs} | ({"notes": notes} if notes else {})
    )
    stored = StoredTable(path, experiment)
    stored.save(folder, stored.parts, formats, style)
    return path


def _config_in(record: dict[str, Any], table: Path) -> Settings:
    configs = configs_in(record, table)
    if len(configs) != 1:
        raise InvalidInputError(f"{table.with_suffix('.json')}: lacks its config")
    return configs[0]


def _job_tables(folder: Path) -> list[Path]:
    """In the order of the jobs' numbers. Warns of each job that has none."""
    records = [path for path in folder.rglob("*.json") if path.stem not in (_NAME, "claims")]
    candidates = [record.with_suffix(".csv") for record in records]
    tables = [table for table in candidates if table.exists()]
    if not tables:
        raise InvalidInputError(f"{folder}: holds no result tables; give the folder of a sweep, under multirun/")
    started = {path.parent for path in folder.rglob(".hydra")}
    finished = {table.parent for table in tables}
    for job in sorted(started - finished):
        warn(f"{job} has no table: its job failed or is still running", UserWarning)
    return sorted(tables, key=lambda table: [part.zfill(9) for part in table.parts])  # so 10 comes after 9


def _flattened(settings: Settings) -> dict[str, object]:
    """By the keys of the command line, with values that fit in a cell."""
    flat = {"seed": _as_cell(settings["seed"])}
    for key, value in settings["experiment"].items():
        flat[f"experiment.{key}"] = _as_cell(value)
    return flat


def _as_cell(value: object) -> object:
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    return json.dumps(value) if isinstance(value, list) else value


def _swept_keys(jobs: list[dict[str, object]]) -> list[str]:
    """Those in which the jobs differ."""
    keys = dict.fromkeys(key for job in jobs for key in job)
    return [key for key in keys if len({job.get(key) for job in jobs}) > 1]
