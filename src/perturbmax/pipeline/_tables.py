"""Result tables, and the record that stands beside each."""

import io
import json
import platform
from importlib import metadata
from pathlib import Path
from typing import Any

import pandas as pd

from perturbmax.io._files import atomic_writer, read_text
from perturbmax.model._errors import InvalidInputError

FORMAT_VERSION = 1
_LAST_COLUMNS = ["quantity", "kind", "value", "stderr"]
_RECORDED_PACKAGES = ("perturbmax", "numpy", "scipy", "numba", "pandas", "PyMaxflow", "hydra-core")


def write_table(path: Path, rows: list[dict[str, Any]], record: dict[str, Any]) -> None:
    """Write NAME.csv and NAME.json. Neither replaces an older file until both are complete."""
    table = pd.DataFrame(rows)
    table = table[sorted(table.columns, key=lambda column: column in _LAST_COLUMNS)]
    versions = {"python": platform.python_version()} | {name: metadata.version(name) for name in _RECORDED_PACKAGES}
    full_record = {"format_version": FORMAT_VERSION, **record, "versions": versions}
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
    path = table.with_suffix(".json")
    try:
        record: dict[str, Any] = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InvalidInputError(f"{path}, line {error.lineno}: {error.msg}") from None
    version = record.get("format_version") if isinstance(record, dict) else None
    if version != FORMAT_VERSION:
        raise InvalidInputError(f"{path}: has format version {version}; this release reads {FORMAT_VERSION}")
    return record
