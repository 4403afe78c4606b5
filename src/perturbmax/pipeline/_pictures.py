"""A table's pictures. In memory each is base64 text in its row; on disk it lies in NAME.zip, and its row names it."""

import base64
import io
import zipfile
import zlib
from pathlib import Path
from typing import TYPE_CHECKING

from perturbmax._core import InvalidInputError
from perturbmax.experiments import Row
from perturbmax.rows import PICTURE

if TYPE_CHECKING:
    from pandas import DataFrame

_EXTENSION = ".jpg"  # base64 has no full stop, so a cell of format version 1 never ends like this
_LARGEST_PICTURE = 2**26  # bytes


def archive_of(table: Path) -> Path:
    """Where the table's pictures lie, if it has any."""
    return table.with_suffix(".zip")


def packed(rows: list[Row]) -> tuple[list[Row], bytes | None]:
    """The rows with names in place of their pictures, and the archive of those, if there are any."""
    buffer = io.BytesIO()
    named = []
    with zipfile.ZipFile(buffer, "w") as archive:
        for row in rows:
            picture = row.get(PICTURE)
            if isinstance(picture, str):
                name = f"{len(archive.namelist()):03}{_EXTENSION}"
                archive.writestr(zipfile.ZipInfo(name), base64.b64decode(picture))  # ZipInfo has a fixed date
                row = row | {PICTURE: name}
            named.append(row)
        has_pictures = bool(archive.namelist())
    return named, buffer.getvalue() if has_pictures else None


def with_pictures(rows: "DataFrame", table: Path) -> "DataFrame":
    """The table's rows with each picture's name replaced by the picture."""
    names = [cell for cell in rows.get(PICTURE, ()) if str(cell).endswith(_EXTENSION)]
    if not names:
        return rows
    path = archive_of(table)
    try:
        with zipfile.ZipFile(path) as archive:
            pictures = {name: _encoded(archive, name) for name in names}
    except FileNotFoundError:
        raise InvalidInputError(f"{path}: is missing, and holds the pictures of {table.name}") from None
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError) as error:
        raise InvalidInputError(f"{path}: does not hold the pictures of {table.name} ({error})") from None
    return rows.assign(**{PICTURE: rows[PICTURE].replace(pictures)})


def _encoded(archive: zipfile.ZipFile, name: str) -> str:
    if archive.getinfo(name).file_size > _LARGEST_PICTURE:
        raise zipfile.BadZipFile(f"{name} is over {_LARGEST_PICTURE >> 20} MiB")
    return base64.b64encode(archive.read(name)).decode()
