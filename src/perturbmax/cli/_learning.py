"""The commands fit and predict."""

import argparse
import io
import json
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from perturbmax._core import InvalidInputError, LazyModule
from perturbmax.cli import _arguments
from perturbmax.cli._output import note
from perturbmax.io import refuse_to_overwrite, write_text

if TYPE_CHECKING:
    from perturbmax.io.tables import Columns, DataTable
    from perturbmax.learning import PseudoMaxClassifier, PseudoMaxClassifierCV

_csv = LazyModule("csv")
_learning = LazyModule("perturbmax.learning")
_tables = LazyModule("perturbmax.io.tables")

_MOST_CLASSES = 256
_SEED_RANGE = 2**32  # scikit-learn takes no larger seed


def add_commands(commands: Any) -> None:
    """Add both to argparse's subparsers."""
    _add_fit(commands.add_parser("fit", help="train a pseudo-max classifier on a CSV or ARFF file"))
    _add_predict(commands.add_parser("predict", help="label the rows of a CSV or ARFF file, as CSV"))


def _add_fit(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(handler=_fit)
    add = parser.add_argument
    add("data", metavar="DATA")
    ways_to_name = "names, patterns such as 'tag_*', first:N, last:N or Mulan's XML (default: as the data declares)"
    add("--labels", nargs="+", default=[], metavar="COLUMN", help=ways_to_name)
    add("--ignore", nargs="+", default=[], metavar="COLUMN", help="columns that are neither labels nor features")
    add("--out", required=True, metavar="MODEL", help="the file to write")
    add("--graph", choices=("complete", "chain", "chow-liu", "empty"), default="complete")
    add("--penalty", type=_arguments.positive, help="on the features (default: cross-validated)")
    add("--pair-penalty", type=_arguments.positive, help="on the pairs of labels (default: cross-validated)")
    add("--scoring", choices=("auto", "hamming", "exact_match"), default="auto", help="what cross-validation seeks")
    add("--seed", type=_arguments.seed, default=0, metavar="S")
    add("--json", action="store_true", help="print one JSON object")


def _add_predict(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(handler=_predict)
    add = parser.add_argument
    add("model", metavar="MODEL")
    add("data", metavar="DATA")
    add("--out", metavar="FILE", help="write here instead of printing")
    add("--json", action="store_true", help="one JSON object instead of CSV")


def _fit(arguments: argparse.Namespace) -> None:
    refuse_to_overwrite(arguments.out, [arguments.data])
    table = _tables.read_data(arguments.data)
    declared = _tables.declared_labels(table, arguments.labels)
    if declared is None:
        raise InvalidInputError(f"{arguments.data}: does not declare its label columns; name them with --labels")
    if not arguments.labels:
        note(f"read {declared}")
    label_names = declared.names
    if not label_names or len(table.rows) < 2:
        raise InvalidInputError(f"{arguments.data}: training needs a label column and at least two rows")
    ignored = _tables.select_columns(table, arguments.ignore)
    columns = _tables.describe_features(table, label_names + ignored)
    features = _tables.feature_matrix(table, columns)
    labels = _tables.label_cells(table, label_names)
    _check_classes(arguments.data, label_names, labels)
    categorical = [name for name, categories in columns.items() if categories]
    if categorical:
        note(f"read as categories: {', '.join(categorical)} (--ignore leaves columns out)")

    classifier = _unfitted_classifier(arguments).fit(features, labels)
    _learning.save_classifier(classifier, arguments.out, metadata={"features": columns, "labels": label_names})
    summary = {
        "model": arguments.out,
        "rows": len(labels),
        "features": len(columns),
        "labels": label_names,
        "penalty": arguments.penalty or classifier.penalty_,
        "pair_penalty": arguments.pair_penalty or classifier.pair_penalty_,
        "duality_gap": classifier.duality_gap_,
    }
    if arguments.json:
        print(json.dumps(summary))
    else:
        for name, value in summary.items():
            print(f"{name}: {value}")


def _check_classes(path: str, names: list[str], labels: NDArray[np.str_]) -> None:
    for name, column in zip(names, labels.T, strict=True):
        count = len(set(column.tolist()))
        if count > _MOST_CLASSES:
            raise InvalidInputError(f"{path}: label column {name!r} has {count} classes; the limit is {_MOST_CLASSES}")
        if count == 1:
            note(f"label column {name!r} has one class, so it will always be predicted")


def _unfitted_classifier(arguments: argparse.Namespace) -> "PseudoMaxClassifier | PseudoMaxClassifierCV":
    """A penalty that was not given is cross-validated."""
    options = {"graph": arguments.graph, "random_state": arguments.seed % _SEED_RANGE}
    if arguments.penalty and arguments.pair_penalty:
        return _learning.PseudoMaxClassifier(arguments.penalty, arguments.pair_penalty, **options)
    penalties = [arguments.penalty] if arguments.penalty else None
    pair_penalties = [arguments.pair_penalty] if arguments.pair_penalty else None
    return _learning.PseudoMaxClassifierCV(penalties, pair_penalties, scoring=arguments.scoring, **options)


def _predict(arguments: argparse.Namespace) -> None:
    if arguments.out:
        refuse_to_overwrite(arguments.out, [arguments.data, arguments.model])
    classifier = _learning.load_classifier(arguments.model)
    table = _tables.read_data(arguments.data)
    # A classifier that was saved from Python has other metadata, or none.
    metadata = classifier.metadata_ if isinstance(classifier.metadata_, dict) else {}
    feature_names = vars(classifier).pop("feature_names_in_", table.names)  # we match them, so it must not ask again
    columns: Columns = metadata.get("features") or dict.fromkeys(feature_names)
    features = _tables.feature_matrix(table, columns)
    if features.shape[1] != classifier.n_features_in_:
        cause = f"has {features.shape[1]} columns, but the model takes {classifier.n_features_in_}"
        raise InvalidInputError(f"{arguments.data}: {cause}")

    predicted = classifier.predict(features).reshape(len(features), -1)
    names = metadata.get("labels") or [f"label{number + 1}" for number in range(predicted.shape[1])]
    if arguments.json:
        text = json.dumps({"columns": names, "labels": predicted.tolist()}) + "\n"
    else:
        text = _as_csv([names, *predicted.tolist()])
    if arguments.out:
        write_text(arguments.out, text)
    else:
        print(text, end="")
    _note_accuracy(table, names, predicted)


def _as_csv(rows: list[list[object]]) -> str:
    text = io.StringIO()
    writer = _csv.writer(text, lineterminator="\n")
    for row in rows:
        writer.writerow(map(_tables.defused, row))
    return text.getvalue()


def _note_accuracy(table: "DataTable", names: list[str], predicted: NDArray[np.generic]) -> None:
    """Only if the file holds the true labels of all its rows."""
    if not set(names) <= set(table.names):
        return
    try:
        is_wrong = _tables.label_cells(table, names) != predicted
    except InvalidInputError:
        return
    is_row_right = ~is_wrong.any(axis=1)
    note(f"Hamming loss {is_wrong.mean():.4f}, exact match {is_row_right.mean():.4f}")
