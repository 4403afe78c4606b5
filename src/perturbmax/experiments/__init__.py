"""The interface of an experiment, for ours and for yours alike. `perturbmax new NAME` writes one to start from.

An experiment is a file NAME.py, or a folder NAME with experiment.py and, if it has them, figure.py and claims.py.
Ours are the folders `_NAME` here, with their settings in conf/. docs/experiments.md lists what the files may define.
"""

from perturbmax.experiments._experiment import (
    Experiment as Experiment,
    find_experiment as find_experiment,
    judge as judge,
    own_experiment as own_experiment,
    own_experiments_in as own_experiments_in,
)
from perturbmax.experiments._own_code import parsed as parsed
from perturbmax.experiments._rows import (
    UNKNOWN,
    Note,
    Row,
    best_time,
    estimate_row,
    mean_row,
    row,
    timed,
    timing_row,
)
from perturbmax.experiments._settings import refuse_unknown_keys as refuse_unknown_keys, setting
from perturbmax.experiments._tasks import Seeds, Task, grid
from perturbmax.experiments._template import write_template as write_template

__all__ = [
    "UNKNOWN",
    "Note",
    "Row",
    "Seeds",
    "Task",
    "best_time",
    "estimate_row",
    "grid",
    "mean_row",
    "row",
    "setting",
    "timed",
    "timing_row",
]
