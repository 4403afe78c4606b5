import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

import perturbmax as pm
from perturbmax.io.tables import describe_features, feature_matrix, label_cells, read_data, select_columns

CSV = "size,kind,tag\n1.5,big cat,1\n-2.25,dog,0\n0,big cat,0\n"
HEAD = "% pets\n@RELATION pets\n@attribute size REAL\n@attribute 'kind' {'big cat', dog}\n@attribute tag {0,1}\n@data\n"


def read(tmp_path, text):
    (tmp_path / "d").write_bytes(text.encode())
    table = read_data(tmp_path / "d")
    return feature_matrix(table, describe_features(table, table.names[-1:])), label_cells(table, table.names[-1:])


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        "\ufeff" + CSV.replace("\n", "\r\n"),
        *(CSV.replace(",", separator) for separator in ("\t", ";", "|", " , ")),
        "sep=;\n" + CSV.replace(",", ";").replace(".", ","),
        CSV.replace(",", ";").replace(".", ","),
        "Pets,,\n\n" + CSV.replace("1\n", "1.0\n,,\n\n"),
        "Pets, as counted\nSource: the kennel\n" + CSV,
        "# saved by hand\n" + CSV.replace("1\n", "1\n# the second week\n"),
        CSV.replace("1\n", "1\nsize,kind,tag\n"),
        CSV.replace("\n", ",,\n"),
        "".join(f"{number or ''},{line}\n" for number, line in enumerate(CSV.splitlines())),
        CSV.partition("\n")[2],
        HEAD + "1.5,'big cat',1 % a comment\n\n-2.25, dog, 0\n0,\"big cat\",0\n",
        HEAD + "{0 1.5, 2 1}\n{0 -2.25,1 dog}\n{}\n",
    ],
)
def test_every_dialect_reads_alike(tmp_path, text):
    features, labels = read(tmp_path, text)
    assert (features.tolist(), labels.ravel().tolist()) == ([[1.5, 1, 0], [-2.25, 0, 1], [0, 1, 0]], ["1", "0", "0"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CSV.replace("dog,0", "dog,"), "line 3, column 'tag': the value is missing"),
        (CSV.replace("-2.25", "2.2x"), "line 3, column 'size': '2.2x' is not a finite number"),
        (CSV.replace("-2.25", '"2,250"'), "decimal or a thousands comma"),
        (CSV.replace("dog,0", "dog,0.5"), "column 'tag': '0.5' is not a class"),
        (CSV.replace("dog,", ""), "line 3: has 2 cells"),
        (CSV.replace("kind", "size"), "2 columns are called"),
        ("", "empty"),
        (HEAD + "1,dog,?", "line 7, column 'tag': the value is missing"),
        (HEAD + "1,cow,1", "line 7: 'cow' is not a declared value of 'kind'"),
        (HEAD + "{3 1}", "not an index below 3"),
        (HEAD + "1,'dog,1", "quote"),
    ],
)
def test_a_bad_file_names_the_place(tmp_path, text, message):
    with pytest.raises(pm.InvalidInputError, match=message):
        read(tmp_path, text)


@given(
    st.lists(st.tuples(*[st.floats(allow_nan=False, allow_infinity=False)] * 2, st.integers(0, 3)), min_size=1),
    st.sampled_from(",;\t"),
)
def test_numbers_round_trip(tmp_path, rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("a", "b", "y"), *rows])
    arff = "@relation r\n" + "".join(f"@attribute {name} numeric\n" for name in "aby") + "@data\n"
    for content in (text.getvalue(), arff + "\n".join(",".join(map(repr, row)) for row in rows)):
        np.testing.assert_array_equal(read(tmp_path, content)[0], np.array(rows)[:, :2])


def test_thousands_marks_beside_decimal_commas(tmp_path):
    features, _ = read(tmp_path, "a;b;y\n1.200,5;2.500;0\n1\xa0200,5;4;1\n")
    assert features.tolist() == [[1200.5, 2500], [1200.5, 4]]


def test_what_pandas_and_numpy_write_for_a_bare_array(tmp_path):
    rows = np.array([[1.5, -2, 1], [3, 4.25, 0], [5, 6, 1]])
    from_numpy = io.StringIO()
    np.savetxt(from_numpy, rows)
    for text in (pd.DataFrame(rows).to_csv(index=False), pd.DataFrame(rows).to_csv(), from_numpy.getvalue()):
        features, labels = read(tmp_path, text)
        assert (features.tolist(), labels.ravel().tolist()) == (rows[:, :2].tolist(), ["1", "0", "1"])


def test_true_and_false_are_one_class_each_however_they_are_spelt(tmp_path):
    _, labels = read(tmp_path, "x,y\n1,True\n2,TRUE\n3,false\n4,False\n")
    assert labels.ravel().tolist() == ["true", "true", "false", "false"]


@pytest.mark.parametrize(
    ("words", "names"),
    [
        (["first:2"], ["size", "kind"]),
        (["last:2"], ["kind", "tag"]),
        (["1"], ["tag"]),
        (["TAG, size", "tag"], ["tag", "size"]),
        (["?i*"], ["size", "kind"]),
    ],
)
def test_the_ways_to_name_columns(tmp_path, words, names):
    (tmp_path / "d").write_text(CSV)
    assert select_columns(read_data(tmp_path / "d"), words) == names
