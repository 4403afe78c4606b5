"""Where the package keeps what it can do without."""

import os


def cache_folder() -> str:
    """It need not exist, and may be deleted at any time."""
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.path.join(os.environ.get("NUMBA_CACHE_DIR") or user_cache, "perturbmax")
