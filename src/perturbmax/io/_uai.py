"""Models in the format of the UAI inference competitions."""

import gzip
import math
import os
from collections.abc import Iterator, Mapping

import numpy as np

from perturbmax._core import Floats, Integers, InvalidInputError, TooLargeError, split_by_row
from perturbmax.io._evidence import read_evidence
from perturbmax.io._files import PathLike, atomic_writer
from perturbmax.io._numbers import NumberFile
from perturbmax.model import FactorGroup
from perturbmax.model._model import Model, model_from_groups

MAX_ARITY = 50  # NumPy's einsum has 52 axis names
MAX_VARIABLES = 20_000_000
MAX_PADDED_STATES = 2**27  # variables times the largest cardinality: the size of the marginals
_LARGEST_PLAIN_LOG = 700.0
_LARGEST_WRITABLE_LOG = 1e17


def read_uai(path: PathLike, evidence: PathLike | Mapping[int, int] | None = None) -> Model:
    """Read a MARKOV or BAYES file, plain or gzipped. Its entries are weights; the model holds their logs.

    Args:
        evidence: an evidence file, or a {variable: label} mapping. None is applied unless given.

    Raises:
        InvalidInputError: naming the file, the line and the cause.
    """
    file = NumberFile(path, keywords=("MARKOV", "BAYES"))
    cardinalities = _read_cardinalities(file)
    arity_at, tables_start = _locate_scopes(file, len(cardinalities) + 1)
    scopes = list(_read_scopes(file, arity_at, len(cardinalities)))
    sizes = np.zeros(len(arity_at))
    for positions, variables in scopes:
        sizes[positions] = np.minimum(cardinalities[variables].prod(axis=1, dtype=np.longdouble), 1e300)
    entries_at = _locate_tables(file, tables_start, sizes)
    logs = _read_logs(file, entries_at)
    groups = []
    for positions, variables in scopes:
        for shape, rows in split_by_row(cardinalities[variables]):
            tables = logs[entries_at[positions[rows], None] + np.arange(math.prod(shape))]
            groups.append(FactorGroup(variables[rows], tables.reshape(-1, *shape), positions[rows]))
    model = model_from_groups(cardinalities, groups)
    if isinstance(evidence, str | os.PathLike):
        evidence = read_evidence(evidence, model)
    return model if evidence is None else model.condition(evidence)


def _read_cardinalities(file: NumberFile) -> Integers:
    count = file.count(0, "the number of variables")
    if count == 0:
        raise file.error(0, "the model has no variables")
    if count > MAX_VARIABLES:
        raise TooLargeError(str(file.error(0, f"declares {count} variables; the limit is {MAX_VARIABLES}")))
    file.require(count + 1, f"the cardinalities of all {count} variables")
    cardinalities = file.counts(np.arange(1, count + 1), "a cardinality")
    smallest, largest = int(cardinalities.argmin()), int(cardinalities.argmax())
    if cardinalities[smallest] == 0:
        raise file.error(1 + smallest, f"variable {smallest} has 0 states; it needs at least 1")
    if count * int(cardinalities[largest]) > MAX_PADDED_STATES:
        cause = f"{count} variables of up to {cardinalities[largest]} states pass the limit of 2^27 in all"
        raise TooLargeError(str(file.error(1 + largest, cause)))
    return cardinalities


def _locate_scopes(file: NumberFile, index: int) -> tuple[Integers, int]:
    """Where each factor's arity stands, and where the tables begin."""
    count = file.count(index, "the number of factors")
    index += 1
    starts = []
    values, end = file.values, len(file)
    for factor in range(count):
        arity = values.item(index) if index < end else -1.0
        if not (0 <= arity <= MAX_ARITY and arity.is_integer()):
            arity = file.count(index, f"the scope size of factor {factor}")
            raise file.error(index, f"factor {factor} has {arity} variables; the limit is {MAX_ARITY}")
        starts.append(index)
        index += 1 + int(arity)
    file.require(index, f"the end of the scope of factor {count - 1}")
    return np.array(starts, np.int64), index


def _read_scopes(file: NumberFile, arity_at: Integers, count: int) -> Iterator[tuple[Integers, Integers]]:
    """For each arity, its factors' positions and their variables."""
    for (arity,), positions in split_by_row(file.values[arity_at, None].astype(np.int64)):
        indices = arity_at[positions, None] + 1 + np.arange(arity)
        variables = file.counts(indices, "a variable's number")
        for row, axis in np.argwhere(variables >= count)[:1]:
            raise file.error(
                indices[row, axis],
                f"factor {positions[row]} names variable {variables[row, axis]}; "
                f"there are only {count}, numbered from 0",
            )
        yield positions, variables


def _locate_tables(file: NumberFile, start: int, sizes: Floats) -> Integers:
    """Where each table's entries begin. Sizes are checked against the file before anything is allocated."""
    bounds = start + np.concatenate([[0], np.cumsum(np.minimum(sizes, len(file)).astype(np.int64) + 1)])
    size_at = bounds[:-1][bounds[:-1] < len(file)]
    for factor in np.flatnonzero(file.values[size_at] != sizes[: len(size_at)])[:1]:
        earlier = f" (or the table of factor {factor - 1} has too few or too many entries)" if factor else ""
        raise file.error(
            size_at[factor],
            f"factor {factor} needs {sizes[factor]:.15g} entries, "
            f"but its table size is {file.spelling(size_at[factor])}{earlier}",
        )
    for factor in np.flatnonzero(bounds[1:] > len(file))[:1]:
        found = max(0, len(file) - bounds[factor] - 1)
        raise file.error(
            len(file), f"the file is truncated: factor {factor} needs {sizes[factor]:.15g} entries, has {found}"
        )
    if bounds[-1] < len(file):
        raise file.error(
            bounds[-1], f"{file.spelling(bounds[-1])} follows the last of the {len(sizes)} declared tables"
        )
    return size_at + 1


def _read_logs(file: NumberFile, entries_at: Integers) -> Floats:
    logs = file.logs()
    for index in np.flatnonzero(~(logs < np.inf))[:1]:
        factor = np.searchsorted(entries_at, index, side="right") - 1
        value, spelling = file.values[index], file.spelling(index)
        if value < 0:
            cause = f"a negative entry, {spelling}; entries are weights, so does this file hold their logs?"
        else:
            cause = "a NaN entry" if math.isnan(value) else f"an infinite entry, {spelling}"
        raise file.error(index, f"factor {factor} has {cause}")
    return logs


def write_uai(model: Model, path: PathLike) -> None:
    """Write a MARKOV file atomically, gzipped if `path` ends in .gz.

    Reading it back gives the same factors in the same order, to rounding. Weights beyond float range
    are written with their true exponent. Evidence is written as factors, and a grid as a flat model.
    """
    factors = model.factors
    lines = ["MARKOV", str(model.num_variables), " ".join(map(str, model.cardinalities.tolist()))]
    lines.append(str(len(factors)))
    lines.extend(" ".join(map(str, (len(scope), *scope))) for scope, _ in factors)
    for number, (_, table) in enumerate(factors):
        try:
            lines.append(f"\n{table.size}\n{' '.join(map(_spell_weight, table.ravel().tolist()))}")
        except OverflowError as error:
            raise InvalidInputError(f"{path}: factor {number} {error}") from None
    data = ("\n".join(lines) + "\n").encode()
    with atomic_writer(path) as file:
        file.write(gzip.compress(data, mtime=0) if os.fspath(path).lower().endswith(".gz") else data)


def _spell_weight(score: float) -> str:
    if score == -math.inf:
        return "0"
    if abs(score) <= _LARGEST_PLAIN_LOG:
        return repr(math.exp(score))
    if abs(score) > _LARGEST_WRITABLE_LOG:
        raise OverflowError(f"holds the score {score:g}, too large to write as a weight; -inf forbids a state")
    exponent, rest = divmod(score, math.log(10))
    return f"{math.exp(rest)!r}e{int(exponent):+d}"
