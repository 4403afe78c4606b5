"""Which files this user has run as experiments. A table's record names its file, but a table may come from anyone."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from perturbmax._core import cache_folder


def trust(source: Path) -> None:
    """Remember that the user ran it."""
    with suppress(OSError):  # they will be asked to name it again
        _mark(source).parent.mkdir(parents=True, exist_ok=True)
        _mark(source).touch()


def is_trusted(source: Path) -> bool:
    """Whether a table may have it imported, to draw its figure."""
    return _mark(source).exists()


def _mark(source: Path) -> Path:
    return Path(cache_folder(), "experiments", hashlib.sha256(os.fsencode(source)).hexdigest()[:32])
