"""Result tables, and the record that stands beside each."""

import io
import json
import platform
from importlib import metadata
from pathlib import Path
from typing import Any

import pandas as pd

from perturbmax._core import InvalidInputError
from perturbmax.io import atomic_writer, read_text, read_versioned
from perturbmax.io.tables import defused

FORMAT, FORMAT_VERSION = "perturbmax-table", 1
_LAST_COLUMNS = ["quantity", "kind", "value", "stderr"]
_RECORDED_PACKAGES = ("perturbmax", "numpy", "scipy", "numba", "pandas", "PyMaxflow", "hydra-core")


def write_table(path: Path, rows: list[dict[str, Any]], record: dict[str, Any]) -> None:
    """Write NAME.csv and NAME.json. Neither replaces an older file until both are complete."""
    table = pd.DataFrame([{defused(column): defused(value) for column, value in row.items()} for row in rows])
    table = table[sorted(table.columns, key=lambda column: column in _LAST_COLUMNS)]
    versions = {"python": platform.python_version()} | {name: metadata.version(name) for name in _RECORDED_PACKAGES}
    full_record = {"format": FORMAT, "format_version": FORMAT_VERSION, **record, "versions": versions}
    with atomic_writer(path.with_suffix(".json")) as record_file:
        record_file.write(json.dumps(full_record, indent=2).encode() + b"\n")
        record_file.flush()
        with atomic_writer(path) as table_file:
            # Ten digits keep a table's text the same where processors round differently.
            table_file.write(table.to_csv(index=False, float_format="%.10g", lineterminator="\n").encode())


def read_table(path: Path) -> pd.DataFrame:
    try:
        return pd.read_csv(io.StringIO(read_text(path)))
    except (pd.errors.ParserError, pd.errors.EmptyDataError) as error:
        raise InvalidInputError(f"{path}: not a result table ({str(error).strip()})") from None


def read_record(table: Path) -> dict[str, Any]:
    return read_versioned(table.with_suffix(".json"), FORMAT, FORMAT_VERSION)
