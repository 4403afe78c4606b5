"""The steps that Snakemake and `perturbmax run` share: configs, shards, tables, figures and checks.

Each job is a new process, so Hydra, pandas and matplotlib load only in the steps that use them.
"""

from perturbmax.pipeline._collect import collect as collect
from perturbmax.pipeline._config import (
    config_errors as config_errors,
    config_folder as config_folder,
    resolve as resolve,
)
from perturbmax.pipeline._liveness import mark_alive as mark_alive
from perturbmax.pipeline._progress import show_progress as show_progress
from perturbmax.pipeline._steps import run_whole as run_whole
from perturbmax.pipeline._workflow import Workflow as Workflow
