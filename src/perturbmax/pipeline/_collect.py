"""A Hydra sweep's tables as one table, with the swept keys as columns."""

import json
import warnings
from pathlib import Path
from typing import Any

import pandas as pd

from perturbmax._core import InvalidInputError
from perturbmax.figures._style import save, styled
from perturbmax.figures._sweep import draw
from perturbmax.pipeline._tables import read_record, read_table, write_table

NAME = "collected"


def _flat(settings: dict[str, Any]) -> dict[str, Any]:
    keys = {"seed": settings["seed"]} | {f"experiment.{key}": value for key, value in settings["experiment"].items()}
    single = {key: value[0] if isinstance(value, list) and len(value) == 1 else value for key, value in keys.items()}
    return {key: json.dumps(value) if isinstance(value, list) else value for key, value in single.items()}


def collect(folder: Path) -> Path:
    """Writes collected.csv, its record and its figure into the folder. A key is swept if the jobs differ in it."""
    records = (path for path in folder.rglob("*.json") if path.stem not in (NAME, "claims"))
    tables = [table for path in records if (table := path.with_suffix(".csv")).exists()]
    tables.sort(key=lambda table: [part.zfill(9) for part in table.parts])
    if not tables:
        raise InvalidInputError(f"{folder}: holds no result tables; give the folder of a sweep, under multirun/")
    for job in sorted({path.parent for path in folder.rglob(".hydra")} - {table.parent for table in tables}):
        warnings.warn(f"{job} has no table: its job failed or is still running", stacklevel=2)
    configs = [read_record(table).get("config") for table in tables]
    try:
        keys = [_flat(config or {}) for config in configs]
    except (KeyError, TypeError, AttributeError):
        raise InvalidInputError(f"{folder}: a table's record lacks its config") from None
    names = dict.fromkeys(name for own in keys for name in own)
    swept = [name for name in names if len({own.get(name) for own in keys}) > 1]
    parts = [
        read_table(table).assign(**{name: own.get(name) for name in swept})
        for table, own in zip(tables, keys, strict=True)
    ]
    merged = pd.concat(parts, ignore_index=True)
    merged = merged[[*swept, *merged.columns.drop(swept)]]
    rows: Any = merged.to_dict("records")
    write_table(path := folder / f"{NAME}.csv", rows, {"swept": swept, "config": configs})
    with styled():
        save(draw(merged, swept), folder / NAME)
    return path
