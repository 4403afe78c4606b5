"""The commands fit and predict."""

import argparse
import csv
import io
import json
from contextlib import suppress
from typing import Any

import numpy as np

from perturbmax._core import InvalidInputError
from perturbmax.cli import _arguments
from perturbmax.cli._output import note
from perturbmax.io import refuse_to_overwrite, write_text
from perturbmax.io.tables import defused, describe_features, feature_matrix, label_cells, read_data, select_columns

_MOST_CLASSES = 256


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("fit", help="train a pseudo-max classifier on a CSV or ARFF file")
    parser.set_defaults(handler=_fit)
    add = parser.add_argument
    add("data", metavar="DATA")
    add(
        "--labels",
        nargs="+",
        required=True,
        metavar="COLUMN",
        help="names, patterns such as 'tag_*', first:N or last:N",
    )
    add("--ignore", nargs="+", default=[], metavar="COLUMN", help="columns that are neither labels nor features")
    add("--out", required=True, metavar="MODEL", help="the file to write")
    add("--graph", choices=("complete", "chain", "chow-liu", "empty"), default="complete")
    add("--penalty", type=_arguments.positive, help="on the features (default: cross-validated)")
    add("--pair-penalty", type=_arguments.positive, help="on the pairs of labels (default: cross-validated)")
    add("--scoring", choices=("auto", "hamming", "exact_match"), default="auto", help="what cross-validation seeks")
    add("--seed", type=_arguments.seed, default=0, metavar="S")
    add("--json", action="store_true", help="print one JSON object")

    parser = commands.add_parser("predict", help="label the rows of a CSV or ARFF file, as CSV")
    parser.set_defaults(handler=_predict)
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("data", metavar="DATA")
    parser.add_argument("--out", metavar="FILE", help="write here instead of printing")
    parser.add_argument("--json", action="store_true", help="one JSON object instead of CSV")


def _fit(arguments: argparse.Namespace) -> None:
    refuse_to_overwrite(arguments.out, [arguments.data])
    table = read_data(arguments.data)
    names = select_columns(table, arguments.labels)
    if not names or len(table.rows) < 2:
        raise InvalidInputError(f"{arguments.data}: training needs a label column and at least two rows")
    columns = describe_features(table, [*names, *select_columns(table, arguments.ignore)])
    features, labels = feature_matrix(table, columns), label_cells(table, names)
    for name, column in zip(names, labels.T, strict=True):
        if len(classes := set(column.tolist())) > _MOST_CLASSES:
            raise InvalidInputError(
                f"{arguments.data}: label column {name!r} has {len(classes)} classes; the limit is {_MOST_CLASSES}"
            )
        if len(classes) == 1:
            note(f"label column {name!r} has one class, so it will always be predicted")
    if text := [name for name, categories in columns.items() if categories]:
        note(f"read as categories: {', '.join(text)} (--ignore leaves columns out)")
    from perturbmax.learning import save_classifier

    classifier = _classifier(arguments).fit(features, labels)
    save_classifier(classifier, arguments.out, metadata={"features": columns, "labels": names})
    summary = {"model": arguments.out, "rows": len(labels), "features": len(columns), "labels": names}
    summary |= {
        name: getattr(classifier, f"{name}_", None) or getattr(arguments, name) for name in ("penalty", "pair_penalty")
    }
    summary["duality_gap"] = classifier.duality_gap_
    print(json.dumps(summary) if arguments.json else "\n".join(f"{name}: {value}" for name, value in summary.items()))


def _classifier(arguments: argparse.Namespace) -> Any:
    from perturbmax.learning import PseudoMaxClassifier, PseudoMaxClassifierCV

    options = {"graph": arguments.graph, "random_state": arguments.seed % 2**32}
    if arguments.penalty and arguments.pair_penalty:
        return PseudoMaxClassifier(arguments.penalty, arguments.pair_penalty, **options)
    given: dict[str, Any] = {"penalties": [arguments.penalty], "pair_penalties": [arguments.pair_penalty]}
    return PseudoMaxClassifierCV(
        scoring=arguments.scoring, **options, **{name: own for name, own in given.items() if own[0]}
    )


def _predict(arguments: argparse.Namespace) -> None:
    from perturbmax.learning import load_classifier

    if arguments.out:
        refuse_to_overwrite(arguments.out, [arguments.data, arguments.model])
    classifier, table = load_classifier(arguments.model), read_data(arguments.data)
    known = classifier.metadata_ if isinstance(classifier.metadata_, dict) else {}
    columns = known.get("features") or dict.fromkeys(getattr(classifier, "feature_names_in_", table.names))
    features = feature_matrix(table, columns)
    if features.shape[1] != classifier.n_features_in_:
        raise InvalidInputError(
            f"{arguments.data}: has {features.shape[1]} columns, but the model takes {classifier.n_features_in_}"
        )
    classifier.__dict__.pop("feature_names_in_", None)  # the columns have been matched by name already
    predicted = classifier.predict(features).reshape(len(features), -1)
    names = known.get("labels") or [f"label{number + 1}" for number in range(predicted.shape[1])]
    text = io.StringIO()
    if arguments.json:
        print(json.dumps({"columns": names, "labels": predicted.tolist()}), file=text)
    else:
        csv.writer(text, lineterminator="\n").writerows(map(defused, row) for row in [names, *predicted.tolist()])
    write_text(arguments.out, text.getvalue()) if arguments.out else print(text.getvalue(), end="")
    with suppress(InvalidInputError):  # the file need not hold the true labels
        if set(names) <= set(table.names):
            wrong = label_cells(table, names) != predicted
            note(f"Hamming loss {wrong.mean():.4f}, exact match {np.mean(~wrong.any(axis=1)):.4f}")
