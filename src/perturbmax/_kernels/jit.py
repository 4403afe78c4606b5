"""Numba's decorator with the project's options and a disk cache that cannot go stale or get in the way."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache


def _cache_folder() -> str:
    """Numba misses an edit to a callee in another file, so the folder is named after every kernel's source."""
    digest = hashlib.sha256()
    for source in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(source.read_bytes())
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.path.join(os.environ.get("NUMBA_CACHE_DIR") or user_cache, "perturbmax", digest.hexdigest()[:16])


_FOLDER = _cache_folder()


class _ForgivingCache(FunctionCache):
    """A damaged or full cache costs a compilation, never the run."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling damaged bytes can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, result)


def _open_cache(function: Callable[..., Any]) -> FunctionCache | None:
    previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _FOLDER
    try:
        cache = _ForgivingCache(function)
    except RuntimeError:
        return None
    finally:
        numba.config.CACHE_DIR = previous
    # Numba's own fallback, beside the source, would not carry the hash.
    return cache if cache.cache_path.startswith(_FOLDER) else None


def kernel(function: Callable[..., Any]) -> Any:
    """An entry point: cached, and run without the GIL. It cannot allocate; callers pass its arrays."""
    compiled = numba.njit(function, nogil=True, error_model="numpy", _nrt=False, no_cfunc_wrapper=True)
    if cache := _open_cache(function):
        compiled._cache = cache
    return compiled


def _helper(function: Callable[..., Any], *, inlined: bool) -> Any:
    return numba.njit(
        function, error_model="numpy", forceinline=inlined, _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True
    )


def inline(function: Callable[..., Any]) -> Any:
    """A part of a kernel that is always compiled into its caller."""
    return _helper(function, inlined=True)


def phase(function: Callable[..., Any]) -> Any:
    """A part of a kernel that is large or called from many places."""
    return _helper(function, inlined=False)
