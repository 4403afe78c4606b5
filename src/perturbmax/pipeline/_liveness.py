"""Telling a live run from a killed one, whose Snakemake lock is left behind.

Every process that reads the Snakefile holds a shared lock, which the system drops when the process dies.
"""

import shutil
import sys
from contextlib import suppress
from pathlib import Path

from perturbmax._core import InvalidInputError
from perturbmax.io import exclusive, hold_shared

_MARKER = Path(".snakemake/alive")
_SNAKEMAKE_LOCKS = Path(".snakemake/locks")


def mark_alive() -> None:
    """Count this process as part of a live run, until it ends."""
    with suppress(OSError):  # on a file system without locks, nothing is ever cleared either
        hold_shared(_MARKER)


def clear_stale_lock() -> None:
    """Remove Snakemake's lock, unless a run is alive or we cannot tell."""
    if sys.platform == "win32":
        return
    with suppress(InvalidInputError, OSError), exclusive(_MARKER, "a run is alive"):
        shutil.rmtree(_SNAKEMAKE_LOCKS)
