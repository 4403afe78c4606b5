"""UAI evidence files: `count variable label ...`, with or without a leading number of samples."""

import numpy as np

from perturbmax.io._files import PathLike
from perturbmax.io._numbers import NumberFile
from perturbmax.model._model import Model, unknown_state_error


def read_evidence(path: PathLike, model: Model) -> dict[int, int]:
    file = NumberFile(path)
    numbers = file.counts(np.arange(len(file)), "each entry of an evidence file").tolist()
    evidence: dict[int, int] = {}
    for index in range(_first_pair(file, numbers), len(numbers), 2):
        variable, label = numbers[index : index + 2]
        if variable >= model.num_variables:
            raise file.error(
                index, f"evidence names variable {variable}; there are only {model.num_variables}, numbered from 0"
            )
        if label >= model.cardinalities[variable]:
            raise file.error(index + 1, str(unknown_state_error(variable, model.cardinalities[variable], label)))
        if evidence.setdefault(variable, label) != label:
            raise file.error(index, f"variable {variable} is observed as both {evidence[variable]} and {label}")
    return evidence


def _first_pair(file: NumberFile, numbers: list[int]) -> int:
    """One sample is an odd count of numbers without the leading 1 and an even count with it."""
    if not numbers or len(numbers) == 1 + 2 * numbers[0]:
        return 1
    if numbers[0] > 1 and _holds_samples(numbers):
        raise file.error(0, f"holds {numbers[0]} evidence samples; give a file with one")
    start = 2 if numbers[0] == 1 and len(numbers) > 1 else 1
    announced = numbers[start - 1]
    if len(numbers) != start + 2 * announced:
        raise file.error(
            start - 1,
            f"announces {announced} observed variables, which take {2 * announced} numbers, "
            f"but {len(numbers) - start} follow",
        )
    return start


def _holds_samples(numbers: list[int]) -> bool:
    index, samples = 1, 0
    while index < len(numbers):
        index += 1 + 2 * numbers[index]
        samples += 1
    return index == len(numbers) and samples == numbers[0]
