"""What the Snakefile needs to know: where files go, and what makes a job out of date."""

import dataclasses
import json
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from perturbmax._core import InvalidInputError
from perturbmax.experiments import experiment_module
from perturbmax.figures import figure_parts
from perturbmax.pipeline import _sources
from perturbmax.pipeline._config import PACKAGE, Composed, compose

# Given any of these paths, a run makes just the experiments that read them, under outputs/.
_DATA_KEYS = ("models", "train", "test", "photos")
_NEED_DATA = {"uai_benchmark"}
_CENTRAL = ("entropy_bounds", "sample_complexity", "identifiability")  # the papers' own figures, which come first


class _Wildcards(Protocol):
    """What Snakemake tells a function about its job."""

    experiment: str


class Workflow:
    """One run of Snakemake. Only the default scale writes the committed results/ and figures/.

    Args:
        checkout: the folder of the Snakefile.
        options: what followed `--config`.

    Attributes:
        experiments: the names of those to run.
        checked: the names of the tables to make.
        is_committed: whether the run writes the committed folders, and so is checked against the reference.
        results, figures, work: the folders to write to.
        report: the page to write.
        figure_files: all that the run draws.
        storing: "keep" if a table that would only get new timings stays as it is, and otherwise "replace".
        step: the shell command that starts a job.
    """

    def __init__(self, checkout: str, options: Mapping[str, object]) -> None:
        root = Path(checkout).resolve()
        _check_installed_from(root)
        for key in options:
            if key not in ("scale", "progress", *_DATA_KEYS):
                raise InvalidInputError(f"--config takes only scale, progress, {', '.join(_DATA_KEYS)}; not {key}")
        scale = str(options.get("scale", "default"))
        data = {key: Path(str(options[key])).resolve() for key in _DATA_KEYS if key in options}
        self._composed = _compose_all(root / "conf", scale, data)
        self.experiments = list(self._composed)
        self.checked = self.experiments if data else [*self.experiments, "claims"]

        if data:
            base = f"outputs/{scale}-own-data/"
        elif scale != "default":
            base = f"outputs/{scale}/"
        else:
            base = ""
        self.results = f"{base}results"
        self.figures = f"{base}figures"
        self.work = f"{base}work"
        self.report = f"{base or 'outputs/'}report.html"
        self.is_committed = not base
        self.storing = "keep" if self.is_committed else "replace"

        stems = [f"{self.figures}/{name}{part}" for name in self.experiments for part in figure_parts(name)]
        self.figure_files = [f"{stem}.{extension}" for stem in stems for extension in ("png", "pdf")]
        # Jobs run side by side, so each keeps to one thread.
        self.step = f"OMP_NUM_THREADS=1 {shlex.quote(sys.executable)} -m perturbmax.pipeline"

    def settings(self, wildcards: _Wildcards) -> str:
        """The experiment's, as JSON."""
        return json.dumps(self._composed[wildcards.experiment].settings)

    def shard_count(self, wildcards: _Wildcards) -> int:
        """Into how many jobs the experiment is cut."""
        return self._composed[wildcards.experiment].shards

    def shards(self, wildcards: _Wildcards) -> list[str]:
        """The files that those jobs write."""
        return [f"{self.work}/{wildcards.experiment}/{shard}.json" for shard in range(self.shard_count(wildcards))]

    def is_timed(self, wildcards: _Wildcards) -> bool:
        """Whether its timings are its point. Others may record times while they share the machine."""
        return getattr(experiment_module(wildcards.experiment), "TIMED", False)

    def is_central(self, wildcards: _Wildcards) -> bool:
        """Whether its jobs go before all others."""
        return wildcards.experiment in _CENTRAL

    def experiment_sources(self, wildcards: _Wildcards) -> str:
        """A digest of the code and the data behind the experiment's table."""
        paths = _sources.experiment_sources(wildcards.experiment)
        fields = self._composed[wildcards.experiment].settings["experiment"]
        for key in _DATA_KEYS:
            if fields.get(key):
                paths += _sources.files_under(Path(fields[key]))
        return _sources.digest(paths)

    def figure_sources(self, wildcards: _Wildcards) -> str:
        """A digest of the code behind its figure."""
        return _sources.digest(_sources.figure_sources(wildcards.experiment))

    def claim_sources(self, wildcards: object) -> str:
        """A digest of the code behind the verdicts."""
        return _sources.digest(_sources.claim_sources())

    def report_sources(self, wildcards: object) -> str:
        """A digest of the code behind the report."""
        return _sources.digest(_sources.report_sources())

    def reference(self, wildcards: _Wildcards) -> str:
        """A digest of the accepted table and its record."""
        return _sources.digest(Path("results/reference").glob(f"{wildcards.experiment}.*"))


def _check_installed_from(root: Path) -> None:
    """Otherwise the tables would come from other code than the checkout's."""
    if root / "src" / "perturbmax" != PACKAGE:
        raise InvalidInputError(
            f"this Python imports perturbmax from {PACKAGE}, not from the checkout at {root}; "
            "run `make`, or install with `pip install --editable .`"
        )


def _compose_all(folder: Path, scale: str, data: dict[str, Path]) -> dict[str, Composed]:
    """The experiments that read some of the user's `data` or, if there is none, those that need none."""
    composed = {}
    names = [path.stem for path in (folder / "experiment").glob("*.yaml")]
    for name in [*(name for name in _CENTRAL if name in names), *sorted(set(names) - set(_CENTRAL))]:
        fields = {field.name for field in dataclasses.fields(experiment_module(name).Config)}
        data_overrides = [f"experiment.{key}={_quoted(path)}" for key, path in data.items() if key in fields]
        is_wanted = bool(data_overrides) if data else name not in _NEED_DATA
        if is_wanted:
            composed[name] = compose(folder, [f"experiment={name}", f"scale={scale}", *data_overrides])
    return composed


def _quoted(path: Path) -> str:
    """For Hydra's override grammar, which stumbles on brackets, commas and letters beyond ASCII."""
    escaped = str(path).replace("'", "\\'").replace("${", "\\${")
    return f"'{escaped}'"
