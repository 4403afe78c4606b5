"""What the Snakefile needs to know: where files go, and what makes a job out of date."""

import ast
import dataclasses
import hashlib
import json
import shlex
import sys
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from perturbmax._core import InvalidInputError
from perturbmax.pipeline._config import PACKAGE, compose, experiment_module

# Given any of these paths, a run makes just the experiments that read them, under outputs/.
_DATA_KEYS = ("models", "train", "test", "photos")
_NEED_DATA = {"uai_benchmark"}
_NOT_CORE = {"claims", "cli", "experiments", "figures", "pipeline"}


class Workflow:
    """Only the default scale writes the committed results/ and figures/."""

    def __init__(self, checkout: str, options: Mapping[str, Any]) -> None:
        root = Path(checkout).resolve()
        if root / "src" / "perturbmax" != PACKAGE:
            raise InvalidInputError(
                f"this Python imports perturbmax from {PACKAGE}, not from the checkout at {root}; "
                "run `make`, or install with `pip install --editable .`"
            )
        for key in options.keys() - {"scale", *_DATA_KEYS}:
            raise InvalidInputError(f"--config takes only scale, {', '.join(_DATA_KEYS)}; not {key}")
        scale = options.get("scale", "default")
        data = {key: str(Path(str(options[key])).resolve()) for key in _DATA_KEYS if key in options}
        known = sorted(path.stem for path in (root / "conf" / "experiment").glob("*.yaml"))
        self._composed = {}
        for name in known:
            keys = {field.name for field in dataclasses.fields(experiment_module(name).Config)} & data.keys()
            if keys if data else name not in _NEED_DATA:
                overrides = [
                    f"experiment={name}",
                    f"scale={scale}",
                    *(f"experiment.{key}={_quoted(data[key])}" for key in keys),
                ]
                self._composed[name] = compose(root / "conf", overrides)
        self.experiments = list(self._composed)
        self.checked = self.experiments if data else [*self.experiments, "claims"]
        base = f"outputs/{scale}-own-data/" if data else "" if scale == "default" else f"outputs/{scale}/"
        self.results, self.figures, self.work = f"{base}results", f"{base}figures", f"{base}work"
        # Jobs run side by side, so each keeps to one thread.
        self.step = f"OMP_NUM_THREADS=1 {shlex.quote(sys.executable)} -m perturbmax.pipeline"

    def settings(self, wildcards: Any) -> str:
        return json.dumps(self._composed[wildcards.experiment][0])

    def shard_count(self, wildcards: Any) -> int:
        return self._composed[wildcards.experiment][1]

    def is_timed(self, wildcards: Any) -> bool:
        """Whether its timings are its point. Others may record times while they share the machine."""
        return bool(getattr(experiment_module(wildcards.experiment), "TIMED", False))

    def shards(self, wildcards: Any) -> list[str]:
        return [f"{self.work}/{wildcards.experiment}/{shard}.json" for shard in range(self.shard_count(wildcards))]

    def experiment_sources(self, wildcards: Any) -> str:
        core = [path for path in PACKAGE.rglob("*.py") if path.relative_to(PACKAGE).parts[0] not in _NOT_CORE]
        data = [path for path in (PACKAGE / "experiments" / "data").rglob("*") if path.is_file()]
        own = _with_imports(PACKAGE / "experiments" / f"_{wildcards.experiment}.py")
        settings = self._composed[wildcards.experiment][0]["experiment"]
        for given in (Path(settings[key]) for key in _DATA_KEYS if settings.get(key)):
            data += [path for path in (given, *given.rglob("*")) if path.is_file()]
        return _digest([*core, *data, *own, *(PACKAGE / "pipeline").glob("*.py")])

    def figure_sources(self, wildcards: Any) -> str:
        return _digest(list(_with_imports(PACKAGE / "figures" / f"_{wildcards.experiment}.py")))

    def claim_sources(self, wildcards: Any) -> str:
        return _digest(list((PACKAGE / "claims").glob("*.py")))

    def reference(self, wildcards: Any) -> str:
        return _digest(list(Path("results/reference").glob(f"{wildcards.experiment}.*")))


def _quoted(text: str) -> str:
    """For Hydra's override grammar, which stumbles on brackets, commas and letters beyond ASCII."""
    return "'" + text.replace("'", "\\'").replace("${", "\\${") + "'"


def _with_imports(source: Path) -> Iterator[Path]:
    """A module, and those of its own folder that it imports."""
    yield source
    for node in ast.walk(ast.parse(source.read_bytes())):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith(f"perturbmax.{source.parent.name}."):
            yield from _with_imports(source.with_name(f"{(node.module or '').rpartition('.')[2]}.py"))


def _digest(paths: list[Path]) -> str:
    return hashlib.sha256(b"".join(map(_file_digest, sorted(set(paths))))).hexdigest()[:16]


@cache
def _file_digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()
