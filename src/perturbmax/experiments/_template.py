"""The file that `perturbmax new` writes."""

import shlex
import string
from pathlib import Path

from perturbmax._core import InvalidInputError
from perturbmax.experiments._experiment import check_name
from perturbmax.io import read_text, write_text

_TEMPLATE = Path(__file__).with_name("template.txt")


def write_template(name: str) -> Path:
    """Write NAME.py, which must not exist yet, and return its path. The name may begin with a folder."""
    path = Path(f"{name.removesuffix('.py')}.py")
    check_name(path.name.removesuffix(".py"), path)
    if path.exists() or path.is_symlink():
        raise InvalidInputError(f"{path}: exists already, and is left as it is")
    write_text(path, string.Template(read_text(_TEMPLATE)).substitute(path=shlex.quote(path.name)))
    return path
