"""From Hydra's composed config to the plain, checked settings of one run."""

import dataclasses
import typing
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict

from perturbmax._core import InvalidInputError, LazyModule, PerturbMaxError, as_count
from perturbmax.experiments import check_settings, experiment_module

if TYPE_CHECKING:
    from hydra.errors import MissingConfigException
    from omegaconf import DictConfig

_hydra = LazyModule("hydra")
_hydra_errors = LazyModule("hydra.errors")
_omegaconf = LazyModule("omegaconf")
_omegaconf_errors = LazyModule("omegaconf.errors")
_yaml = LazyModule("yaml")

PACKAGE = Path(__file__).resolve().parents[1]


class Settings(TypedDict):
    """All that decides a table."""

    seed: int
    experiment: dict[str, Any]  # "name", and then the fields of that experiment's `Config`


class Composed(NamedTuple):
    """An experiment's settings, and how many shards their scale asks for."""

    settings: Settings
    shards: int


@dataclasses.dataclass
class _Scale:
    name: str
    shards: int


def config_folder() -> Path:
    """A wheel carries its own conf/; an editable install reads the checkout's."""
    packaged = PACKAGE / "conf"
    return packaged if packaged.is_dir() else PACKAGE.parents[1] / "conf"


def experiment_config(settings: Settings) -> object:
    """An instance of the experiment's own `Config`."""
    fields = dict(settings["experiment"])
    name = fields.pop("name")
    return experiment_module(name).Config(**fields)


def compose(folder: Path, overrides: Sequence[str]) -> Composed:
    """From the config files in `folder`, and overrides as Hydra's command line takes them."""
    with config_errors(), _hydra.initialize_config_dir(str(folder.resolve()), version_base="1.3"):
        composed = _hydra.compose("config", list(overrides))
        return Composed(resolve(composed), as_count(composed.scale.shards, "scale.shards"))


def resolve(composed: "DictConfig") -> Settings:
    """Merge into a fresh schema, which also catches a mistyped key that was added with `+`."""
    omegaconf = _omegaconf.OmegaConf
    config_class = experiment_module(str(composed.experiment.name)).Config
    plain = omegaconf.to_container(composed, resolve=True)
    _wrap_single_values(plain["experiment"], config_class)
    merged = omegaconf.merge(omegaconf.structured(_schema(config_class)), plain)
    checked = omegaconf.to_container(merged, throw_on_missing=True)
    settings = Settings(seed=as_count(checked["seed"], "seed", least=0), experiment=checked["experiment"])
    check_settings(experiment_config(settings))
    return settings


def _schema(config_class: type) -> type:
    """A dataclass for the whole config."""
    experiment = dataclasses.make_dataclass(config_class.__name__, [("name", str)], bases=(config_class,), kw_only=True)
    return dataclasses.make_dataclass("config", [("seed", int), ("scale", _Scale), ("experiment", experiment)])


def _wrap_single_values(values: dict[str, Any], config_class: type) -> None:
    """`-m experiment.couplings=1,2` gives each job one value where its config wants a list."""
    for field in dataclasses.fields(config_class):
        wants_list = typing.get_origin(field.type) is list
        if wants_list and field.name in values and not isinstance(values[field.name], list):
            values[field.name] = [values[field.name]]


@contextmanager
def config_errors() -> Iterator[None]:
    """Reduce Hydra's many-line errors to one, without its advice to add a mistyped key with `+`."""
    try:
        yield
    except PerturbMaxError:
        raise
    except _hydra_errors.MissingConfigException as error:
        raise InvalidInputError(_describe_missing(error)) from None
    except _yaml.YAMLError as error:
        raise InvalidInputError(" ".join(str(error).split())) from None
    except (_hydra_errors.HydraException, _omegaconf_errors.OmegaConfBaseException) as error:
        raise InvalidInputError(_describe_bad_key(error)) from None


def _describe_missing(error: "MissingConfigException") -> str:
    if "submitit" in str(error.missing_cfg_file):
        return 'the Slurm launcher is an extra; in a clone of perturbmax, run: pip install ".[slurm]"'
    known = f"; choose from {', '.join(error.options)}" if error.options else ""
    return f"there is no config {error.missing_cfg_file}{known}"


def _describe_bad_key(error: Exception) -> str:
    cause = str(error).strip().splitlines()[0].rstrip(".")
    if cause.startswith("Could not override"):
        cause += ": there is no such key (--cfg job lists them)"
    key = getattr(error, "full_key", None)  # only OmegaConf's errors have one
    return f"config key {key}: {cause}" if key else cause
