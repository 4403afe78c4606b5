"""Multi-label data for the experiments."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from perturbmax._core import Floats, Integers, InvalidInputError
from perturbmax.experiments._optional import optional_package
from perturbmax.io.tables import (
    DataTable,
    Encoding,
    LabelColumns,
    Schema,
    as_known_classes,
    check_size,
    declared_labels,
    describe_features,
    feature_matrix,
    find_columns,
    guessed_labels,
    label_cells,
    read_data,
)

_YEAST_TEST_ROWS = 917  # river lists them first


class Split(NamedTuple):
    """A training set or a test set."""

    features: Floats
    labels: Integers  # zeros and ones, shape (rows, labels)


class Data(NamedTuple):
    """A user's two sets, which of their columns were taken for labels, and what else was decided in reading."""

    train: Split
    test: Split
    chosen: LabelColumns
    decisions: list[str]


def yeast() -> tuple[Split, Split]:
    """The usual training and test sets of Elisseeff and Weston (2001)."""
    examples = list(optional_package("river.datasets", "river").Yeast())
    features = np.array([list(x.values()) for x, _ in examples])
    labels = np.array([list(y.values()) for _, y in examples], int)
    cut = _YEAST_TEST_ROWS
    return Split(features[cut:], labels[cut:]), Split(features[:cut], labels[:cut])


def from_files(train: str, test: str, labels: str) -> Data:
    """The training and test sets in two CSV or ARFF files. `labels` is as for `perturbmax fit`, or empty."""
    if not train or not test:
        raise InvalidInputError("experiment.train and experiment.test must be given together")
    train_table = read_data(train)
    chosen = declared_labels(train_table, [labels] if labels else []) or guessed_labels(train_table)
    names = chosen.names
    if not 0 < len(names) < len(train_table.names):
        raise InvalidInputError(f"{train}: cannot tell which columns are labels; set experiment.labels, such as last:6")
    encoding = describe_features(train_table, names)
    test_table, test_encoding = Schema.of(train_table, encoding, names).read(test)
    found = find_columns(test_table, names)
    train_cells = label_cells(train_table, names)
    test_columns = []
    for name, seen in zip(names, train_cells.T.tolist(), strict=True):
        if name not in found:
            raise InvalidInputError(f"{test}: lacks the label column {name!r} of {train}")
        test_columns.append(as_known_classes(test_table, found[name], sorted(set(seen))))
        _check_two_classes(name, [(train_table, seen), (test_table, test_columns[-1])])
    positive = np.array([max(column) for column in train_cells.T])
    return Data(
        Split(_dense_features(train_table, encoding), (train_cells == positive).astype(int)),
        Split(_dense_features(test_table, test_encoding), (np.transpose(test_columns) == positive).astype(int)),
        chosen,
        [f"{Path(table.path).name}: {line}" for table in (train_table, test_table) for line in table.decisions.lines()],
    )


def _dense_features(table: DataTable, encoding: Encoding) -> Floats:
    """The learners that ours are compared with get standardised features, and no weights."""
    check_size(table.path, len(table.lines) * encoding.width)
    if table.weights is not None:
        table.decisions.add("this comparison leaves the weights out")
    features = feature_matrix(table, encoding)
    return features if isinstance(features, np.ndarray) else features.toarray()


def _check_two_classes(name: str, columns: list[tuple[DataTable, list[str]]]) -> None:
    """Over both files, so that one cannot say yes where the other says 1."""
    classes = set()
    for table, cells in columns:
        for row, cell in enumerate(cells):
            classes.add(cell)
            if len(classes) > 2:
                raise table.error(
                    row, name, f"{cell!r} is a third class; this comparison needs labels with two classes"
                )
