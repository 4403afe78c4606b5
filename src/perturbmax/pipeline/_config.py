"""From Hydra's composed config to the plain, checked settings of one run."""

import dataclasses
import importlib.util
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

from perturbmax._core import InvalidInputError, PerturbMaxError, as_count
from perturbmax.experiments._tasks import check_settings

PACKAGE = Path(__file__).resolve().parents[1]
Settings: TypeAlias = dict[str, Any]  # {"seed": ..., "experiment": {"name": ..., ...}}: all that decides a table


@dataclasses.dataclass
class _Scale:
    name: str
    shards: int


def config_folder() -> Path:
    """A wheel carries its own conf/; an editable install reads the checkout's."""
    return PACKAGE / "conf" if (PACKAGE / "conf").is_dir() else PACKAGE.parents[1] / "conf"


def experiment_module(name: str) -> Any:
    module = f"perturbmax.experiments._{name}"
    if not (name.isidentifier() and importlib.util.find_spec(module)):
        raise InvalidInputError(f"experiment.name is {name!r}, but there is no experiment of that name")
    return importlib.import_module(module)


def experiment_config(settings: Settings) -> Any:
    values = dict(settings["experiment"])
    return experiment_module(values.pop("name")).Config(**values)


@contextmanager
def config_errors() -> Iterator[None]:
    """Reduce Hydra's many-line errors to one, without its advice to add a mistyped key with `+`."""
    import yaml
    from hydra.errors import HydraException, MissingConfigException
    from omegaconf.errors import OmegaConfBaseException

    try:
        yield
    except PerturbMaxError:
        raise
    except MissingConfigException as error:
        if "submitit" in str(error.missing_cfg_file):
            raise InvalidInputError(
                'the Slurm launcher is an extra; in a clone of perturbmax, run: pip install ".[slurm]"'
            ) from None
        known = f"; choose from {', '.join(error.options)}" if error.options else ""
        raise InvalidInputError(f"there is no config {error.missing_cfg_file}{known}") from None
    except yaml.YAMLError as error:
        raise InvalidInputError(" ".join(str(error).split())) from None
    except (HydraException, OmegaConfBaseException) as error:
        cause = str(error).strip().splitlines()[0].rstrip(".")
        if cause.startswith("Could not override"):
            cause += ": there is no such key (--cfg job lists them)"
        key = getattr(error, "full_key", None)
        raise InvalidInputError(f"config key {key}: {cause}" if key else cause) from None


def resolve(composed: Any) -> Settings:
    """Merge into a fresh schema, which also catches a mistyped key that was added with `+`."""
    from omegaconf import OmegaConf

    own = experiment_module(str(composed.experiment.name)).Config
    named = dataclasses.make_dataclass(own.__name__, [("name", str)], bases=(own,))
    schema = dataclasses.make_dataclass("config", [("seed", int), ("scale", _Scale), ("experiment", named)])
    plain: Any = OmegaConf.to_container(composed, resolve=True)
    for field in dataclasses.fields(own):
        # `-m experiment.couplings=1,2` gives each job one value of a list.
        if getattr(field.type, "__origin__", None) is list and not isinstance(
            plain["experiment"].get(field.name, []), list
        ):
            plain["experiment"][field.name] = [plain["experiment"][field.name]]
    checked: Any = OmegaConf.to_container(OmegaConf.merge(OmegaConf.structured(schema), plain), throw_on_missing=True)
    settings = {"seed": as_count(checked["seed"], "seed", least=0), "experiment": checked["experiment"]}
    check_settings(experiment_config(settings))
    return settings


def compose(folder: Path, overrides: Sequence[str]) -> tuple[Settings, int]:
    """The settings, and how many shards their scale asks for."""
    import hydra

    with config_errors(), hydra.initialize_config_dir(str(folder.resolve()), version_base="1.3"):
        composed = hydra.compose("config", list(overrides))
        return resolve(composed), as_count(composed.scale.shards, "scale.shards")
