"""A disk cache for machine code that never serves the wrong code, and never stops a run.

It rests on Numba's internals, which is why pyproject.toml caps Numba's version.
"""

import hashlib
import inspect
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import IndexDataCacheFile
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from perturbmax._core._folders import cache_folder

_TOOLKIT = Path(__file__).parent


@cache
def _sources_digest(folder: Path) -> str:
    """Of all that a kernel in this folder may call. Numba alone misses an edit to a callee in another file."""
    digest = hashlib.sha256()
    for source in (*sorted(folder.glob("*.py")), *sorted(_TOOLKIT.glob("*.py")), _TOOLKIT.with_name("_buffers.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


def _spelling(argument: numba.types.Type) -> str:
    """Numba's own name for a named tuple leaves out the order of its fields."""
    if isinstance(argument, numba.types.BaseNamedTuple):
        fields = zip(argument.fields, map(_spelling, argument), strict=True)
        return f"{argument.instance_class.__name__}{list(fields)}"
    return str(argument)


class KernelCache:
    """The compiled forms of one function, as Numba's dispatcher loads and saves them.

    Numba keeps an index from argument types to numbered files. After a crash, a full disk or a race, the
    index can name a file that holds other code. So each file repeats its key, beside a checksum.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        source = Path(inspect.getfile(function))
        digest = _sources_digest(source.parent)
        self.cache_path = os.path.join(cache_folder(), digest)
        self._name = f"{source.stem}.{function.__name__}.{sys.implementation.cache_tag}.{numba.__version__}"
        self._files = IndexDataCacheFile(self.cache_path, self._name, digest)

    def _key(self, signature: tuple[numba.types.Type, ...], codegen: Any) -> str:
        return repr((self.cache_path[-16:], self._name, list(map(_spelling, signature)), codegen.magic_tuple()))

    def load_overload(self, signature: tuple[numba.types.Type, ...], context: Any) -> CompileResult | None:
        """None if there is no sound copy for these argument types and this processor."""
        context.refresh()
        key = self._key(signature, context.codegen())
        try:
            entry = self._files.load(key)
            if entry is None:
                return None
            stored_key, checksum, payload = entry
            if stored_key != key or checksum != hashlib.sha256(payload).digest():
                return None
            return CompileResult._rebuild(context, *pickle.loads(payload))
        except Exception:  # unpickling damaged bytes can raise anything
            self.flush()
            return None

    def save_overload(self, signature: tuple[numba.types.Type, ...], result: CompileResult) -> None:
        """A cache that cannot be written costs the next run a compilation, and nothing more."""
        with suppress(Exception):
            os.makedirs(self.cache_path, exist_ok=True)
            key = self._key(signature, result.codegen)
            payload = dumps(result._reduce())
            self._files.save(key, (key, hashlib.sha256(payload).digest(), payload))

    def flush(self) -> None:
        """Forget every form."""
        with suppress(OSError):
            self._files.flush()
