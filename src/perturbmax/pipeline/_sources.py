"""Which files a job's result depends on. Snakemake reruns the job when their digest changes."""

import ast
import hashlib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from perturbmax.experiments import experiment_source
from perturbmax.figures import figure_source
from perturbmax.pipeline._config import PACKAGE

# An edit in any other package reruns every experiment.
_NOT_SHARED = {"claims", "cli", "experiments", "figures"}


def experiment_sources(name: str) -> list[Path]:
    """The experiment's own code, the data that we ship, the library and the pipeline."""
    shared = [path for path in PACKAGE.rglob("*.py") if path.relative_to(PACKAGE).parts[0] not in _NOT_SHARED]
    source = experiment_source(name)
    return [*_with_imports(source), *files_under(source.with_name("data")), *shared]


def figure_sources(name: str) -> list[Path]:
    """The code that draws an experiment's figure."""
    return [*_with_imports(figure_source(name)), PACKAGE / "rows.py"]


def claim_sources() -> list[Path]:
    """The code that judges the claims."""
    return [*(PACKAGE / "claims").glob("*.py"), PACKAGE / "rows.py"]


def report_sources() -> list[Path]:
    """What the report depends on, beside the tables and figures."""
    return [*claim_sources(), PACKAGE / "pipeline" / "report.html"]


def files_under(root: Path) -> list[Path]:
    """All the files in a folder, or the one file that `root` is."""
    return [path for path in (root, *root.rglob("*")) if path.is_file()]


def digest(paths: Iterable[Path]) -> str:
    """Of the files' contents alone, so that a clone may be moved."""
    parts = [_file_digest(path) for path in sorted(set(paths))]
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]


@cache
def _file_digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def _with_imports(source: Path) -> set[Path]:
    """A module, its package's `__init__`, and all in their folder that they import."""
    found: set[Path] = set()
    pending = [source, source.with_name("__init__.py")]
    while pending:
        path = pending.pop()
        if path not in found and path.is_file():
            found.add(path)
            pending += [path.with_name(f"{sibling}.py") for sibling in _siblings_named_in(path)]
    return found


def _siblings_named_in(source: Path) -> Iterator[str]:
    package = f"perturbmax.{source.parent.name}"
    for node in ast.walk(ast.parse(source.read_bytes())):
        match node:
            case ast.ImportFrom(module=str(module)) if module.startswith(f"{package}."):
                yield module.removeprefix(f"{package}.")
            case ast.ImportFrom(module=module, names=names) if module == package:
                yield from (alias.name for alias in names)
            case ast.Call(func=ast.Name(id="LazyModule"), args=[ast.Constant(str(name)), *_]) if name.startswith("."):
                yield name.removeprefix(".")
