"""Result tables, and the record that stands beside each."""

import io
import json
import platform
from pathlib import Path
from typing import TYPE_CHECKING, Any

from perturbmax._core import InvalidInputError, LazyModule
from perturbmax.experiments import Row
from perturbmax.io import read_text, read_versioned, write_together
from perturbmax.io.tables import defused

if TYPE_CHECKING:
    from pandas import DataFrame

_metadata = LazyModule("importlib.metadata")
_pandas = LazyModule("pandas")

FORMAT = "perturbmax-table"
FORMAT_VERSION = 1
_LAST_COLUMNS = ("quantity", "kind", "value", "stderr")
_FLOAT_FORMAT = "%.10g"  # ten digits keep a table's text the same where processors round differently
_RECORDED_PACKAGES = ("perturbmax", "numpy", "scipy", "numba", "pandas", "PyMaxflow", "hydra-core")


def write_table(path: Path, rows: list[Row], record: dict[str, object]) -> None:
    """Write NAME.csv, and NAME.json with the `record`. Neither replaces an older file until both are complete."""
    write_together({path: _table_text(rows).encode(), path.with_suffix(".json"): _record_text(record).encode()})


def _table_text(rows: list[Row]) -> str:
    safe_rows = [{defused(column): defused(value) for column, value in row.items()} for row in rows]
    table = _pandas.DataFrame(safe_rows)
    first_columns = [column for column in table.columns if column not in _LAST_COLUMNS]
    last_columns = [column for column in table.columns if column in _LAST_COLUMNS]
    return table[first_columns + last_columns].to_csv(index=False, float_format=_FLOAT_FORMAT, lineterminator="\n")


def _record_text(record: dict[str, object]) -> str:
    versions = {"python": platform.python_version()}
    for package in _RECORDED_PACKAGES:
        versions[package] = _metadata.version(package)
    content = {"format": FORMAT, "format_version": FORMAT_VERSION, **record, "versions": versions}
    return json.dumps(content, indent=2) + "\n"


def read_table(path: Path) -> "DataFrame":
    """What `write_table` wrote to NAME.csv."""
    try:
        return _pandas.read_csv(io.StringIO(read_text(path)))
    except (_pandas.errors.ParserError, _pandas.errors.EmptyDataError) as error:
        raise InvalidInputError(f"{path}: not a result table ({str(error).strip()})") from None


def read_record(table: Path) -> dict[str, Any]:
    """The record that stands beside a table."""
    return read_versioned(table.with_suffix(".json"), FORMAT, FORMAT_VERSION)
