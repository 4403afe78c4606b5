"""Answers in the formats of the UAI competitions: PR, MAR and MPE."""

import math

import numpy as np

from perturbmax._core import Estimate, InvalidInputError, MapResult, check_choice, check_shape
from perturbmax.io._files import PathLike, write_text
from perturbmax.model._model import Model


def format_answer(task: str, model: Model, result: Estimate | MapResult) -> str:
    check_choice(task, ("PR", "MAR", "MPE"), "task")
    if not isinstance(result, MapResult if task == "MPE" else Estimate):
        raise InvalidInputError(f"a {type(result).__name__} does not answer the task {task}")
    numbers: list[float] = [model.num_variables]
    if isinstance(result, MapResult):
        numbers += result.labels.ravel().tolist()
    elif task == "PR":
        check_shape(np.asarray(result.value), (), "the value of a PR answer")
        numbers = [float(result.value) / math.log(10)]
    else:
        check_shape(np.asarray(result.value), (*model.shape, model.max_cardinality), "the value of a MAR answer")
        for row, states in zip(
            result.value.reshape(model.num_variables, -1), model.cardinalities.tolist(), strict=True
        ):
            numbers += [states, *row[:states].tolist()]
    return f"{task}\n{' '.join(map(repr, numbers))}\n"


def write_answer(task: str, model: Model, result: Estimate | MapResult, path: PathLike) -> None:
    """Write `log_partition`'s result as "PR" (which holds log10 Z), `marginals`' as "MAR" or `maximize`'s as "MPE"."""
    write_text(path, format_answer(task, model, result))
