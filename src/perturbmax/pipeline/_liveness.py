"""Telling a live run from a killed one, whose Snakemake lock is left behind.

Every process that reads the Snakefile holds a shared lock, which the system drops when the process dies.
"""

import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from perturbmax._core import InvalidInputError
from perturbmax.io import exclusive

_MARKER = Path(".snakemake/alive")


def mark_alive() -> None:
    if sys.platform != "win32":
        import fcntl

        with suppress(OSError):  # on a file system without locks, nothing is ever cleared either
            _MARKER.parent.mkdir(exist_ok=True)
            fcntl.flock(os.open(_MARKER, os.O_CREAT | os.O_RDWR, 0o666), fcntl.LOCK_SH)


def clear_stale_lock() -> None:
    if sys.platform != "win32":
        with suppress(InvalidInputError, OSError), exclusive(_MARKER, "a run is alive"):
            shutil.rmtree(_MARKER.with_name("locks"))
