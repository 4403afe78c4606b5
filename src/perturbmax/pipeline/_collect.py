"""A Hydra sweep's tables as one table, with the swept keys as columns."""

import json
from pathlib import Path
from typing import Any

from perturbmax._core import InvalidInputError, LazyModule, warn
from perturbmax.figures import draw_sweep, save, styled
from perturbmax.pipeline._config import Settings
from perturbmax.pipeline._pictures import with_pictures
from perturbmax.pipeline._tables import read_record, read_table, write_table

_pandas = LazyModule("pandas")

_NAME = "collected"


def collect(folder: Path) -> Path:
    """Write collected.csv, its record and its figure into a sweep's folder. Returns the table's path."""
    tables = _job_tables(folder)
    records = [read_record(table) for table in tables]
    try:
        configs = [record["config"] for record in records]
        jobs = [_flattened(config) for config in configs]
    except (KeyError, TypeError, AttributeError):
        raise InvalidInputError(f"{folder}: a table's record lacks its config") from None
    swept = _swept_keys(jobs)
    parts = []
    for table, job in zip(tables, jobs, strict=True):
        swept_values: dict[str, Any] = {key: job.get(key) for key in swept}
        parts.append(with_pictures(read_table(table), table).assign(**swept_values))
    merged = _pandas.concat(parts, ignore_index=True)
    merged = merged[[*swept, *merged.columns.drop(swept)]]

    path = folder / f"{_NAME}.csv"
    write_table(path, merged.to_dict("records"), {"swept": swept, "config": configs})
    with styled():
        save(draw_sweep(merged, swept), folder / _NAME)
    return path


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
