"""What each column is taken for, what the user is told of it, and how a later file is read to match."""

import numpy as np
import pytest
import scipy.sparse

import perturbmax as pm
from perturbmax.io.tables import ReadingOptions, Schema, describe_features, feature_matrix, label_cells, read_data


@pytest.fixture
def read(tmp_path):
    """The features of a training file whose last column is the label, or of a later file, and what was said."""

    def features_and_report(text, later=None, ignored=(), categorical=(), **options):
        (tmp_path / "train").write_text(text)
        table = read_data(tmp_path / "train", ReadingOptions(**options))
        labels = table.names[-1:]
        encoding = describe_features(table, [*labels, *ignored], categorical)
        if later is not None:
            (tmp_path / "later").write_text(later)
            table, encoding = Schema.of(table, encoding, labels).read(tmp_path / "later", ReadingOptions())
        features = feature_matrix(table, encoding)
        return features if scipy.sparse.issparse(features) else features.tolist(), "\n".join(table.decisions.lines())

    return features_and_report


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("note", ['"1,5"', '"red, green"', '"1.000,25"'])
def test_an_ignored_column_has_no_say_in_the_numbers(read, separator, note):
    rows = [("note", "x", "y"), (note, "1.250", "0"), (note, "2.500", "1")]
    assert read("\n".join(map(separator.join, rows)), ignored=["note"])[0] == [[1.25], [2.5]]


def test_each_column_has_its_own_decimal_mark(read):
    features, report = read("a;b;y\n1,5;1.5;0\n1.250,5;1.250;1\n")
    assert (features, "read with a decimal comma: a " in report) == ([[1.5, 1.5], [1250.5, 1.25]], True)


def test_a_doubtful_mark_is_reported_and_can_be_overruled(read):
    text = "a;y\n1,250;0\n2,500;1\n"
    features, report = read(text)
    assert (features, "a (1,250 is 1.25)" in report) == ([[1.25], [2.5]], True)
    assert read(text, decimal=".")[0] == [[1250], [2500]]


@pytest.mark.parametrize(("seen", "expected"), [("1,5", 1.25), ("1.5", 1250)])
def test_a_doubtful_mark_is_read_as_in_training(read, seen, expected):
    assert read(f"a;b;y\n{seen};1;0\n2;1;1\n", later="a;b\n1,250;1\n")[0] == [[expected, 1]]


@pytest.mark.parametrize("mark", [";", "|", "\t"])
def test_other_marks_in_the_cells_are_no_separators(read, mark):
    text = f"tags,x,y\na{mark}b{mark}c{mark}d,1,0\ne{mark}f{mark}g{mark}h,2,1\n"
    assert read(text)[0] == [[1, 0, 1], [0, 1, 2]]


def test_the_separator_can_be_named(read):
    assert read("a:b:y\n1,5:2:0\n3,5:4:1\n", separator=":")[0] == [[1.5, 2], [3.5, 4]]


@pytest.mark.parametrize("last_name", ["class", "2021"])
def test_a_header_of_wavelengths_is_not_data(read, last_name):
    rows = np.random.default_rng(0).random((8, 3)).round(3).tolist()
    body = "".join(f"{a},{b},{c},{number % 2}\n" for number, (a, b, c) in enumerate(rows))
    assert read(f"400,410.5,420,{last_name}\n{body}")[0] == rows
    assert read(body)[0] == rows


@pytest.mark.parametrize(("header", "rows"), [(True, 2), (False, 3), (2, 1)])
def test_the_header_can_be_overruled(read, header, rows):
    assert read("1,2,0\n3,4,1\n5,6,0\n", header=header)[0] == [[1, 2], [3, 4], [5, 6]][-rows:]


def test_a_later_file_without_a_header_is_read_by_position(read):
    features, report = read("a,b,y\n1,x,0\n2,z,1\n", later="7,z\n8,x\n")
    assert (features, "took the columns, in order, for a, b" in report) == ([[7, 0, 1], [8, 1, 0]], True)


@pytest.mark.parametrize("blank", ["", "NA", "NaN", "n/a", "?", "null", "#N/A"])
def test_a_missing_number_is_the_training_mean_with_an_indicator(read, blank):
    text = f"a,b,y\n1,5,0\n{blank},6,1\n4,7,0\n"
    features, report = read(text)
    assert features == [[1, 5, 0], [2.5, 6, 1], [4, 7, 0]]
    assert "filled with the training mean, with an indicator: a (1 row)" in report
    features, report = read(text, later=f"a,b\n{blank},100\n100,{blank}\n")
    assert features == [[2.5, 100, 1], [100, 6, 0]]
    assert "with no indicator, since training had none missing: b (1 row)" in report


def test_a_row_with_no_value_is_reported_unless_it_is_a_margin(read):
    assert "skipped for holding no value: line 3" in read("a,b,y\n1,2,0\n,,\n3,4,1\n")[1]
    assert "skipped" not in read("a,b,y\n1,2,0\n\n3,4,1\n,,\n")[1]


def test_the_users_words_for_missing_hold_at_prediction_too(read):
    text = "a,kind,y\n1,none,0\n-999,cat,1\n3,dog,0\n"
    options = {"missing": ["-999", "none"]}
    assert read(text, **options)[0] == [[1, 0, 0, 0, 1], [2, 1, 0, 1, 0], [3, 0, 1, 0, 0]]
    assert read(text, later="a,kind\n-999.0,dog\n", **options)[0] == [[2, 0, 1, 1, 0]]


def test_na_among_words_is_a_category_and_is_reported(read):
    features, report = read("region,y\nEU,0\nNA,1\n")
    assert (features, "read as a value, not as missing: 'NA' in region" in report) == ([[1, 0], [0, 1]], True)


def test_only_a_question_mark_is_missing_in_arff(read):
    text = "@relation r\n@attribute region {NA,'?',none}\n@attribute y {0,1}\n@data\nNA,0\n'?',1\nnone,0\n?,1\n"
    assert read(text)[0] == [[0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]


@pytest.mark.parametrize("rows", ["1,0,{3}\n5,1\n?,0\n", "{0 1},{3}\n{0 5,1 1}\n{0 ?}\n"])
def test_arff_weights_count_in_the_mean(read, tmp_path, rows):
    features, _ = read("@relation r\n@attribute a real\n@attribute y {0,1}\n@data\n" + rows)
    assert (features[2], read_data(tmp_path / "train").weights.tolist()) == ([2, 1], [3, 1, 1])


def test_a_wide_sparse_file_stays_sparse(read):
    width = 20_000
    head = "@relation r\n" + "".join(f"@attribute w{number} numeric\n" for number in range(width))
    rows = "".join(f"{{{row * 7} {row + 1}}}\n" for row in range(100))
    features, _ = read(f"{head}@attribute y {{0,1}}\n@data\n{rows}")
    assert (features.shape, features.nnz, features[99, 693]) == ((100, width), 100, 100)


def test_spellings_that_differ_in_case_are_merged_unless_asked(read):
    text = "kind,y\nCat,0\ncat,1\ncat,1\ndog,0\n"
    features, report = read(text)
    assert (features, "merged spellings: cat/Cat in kind" in report) == ([[1, 0]] * 3 + [[0, 1]], True)
    features, report = read(text, categorical=["kind"])
    assert (features[:2], "differ only in case" in report) == ([[1, 0, 0], [0, 1, 0]], True)


@pytest.mark.parametrize("spelt", ["TRUE", "true", " True "])
def test_a_later_spelling_is_the_category_of_training(read, spelt):
    assert read("flag,x,y\nTrue,1,0\nFalse,1,1\n", later=f"flag,x\n{spelt},1\n")[0] == [[0, 1, 1]]


def test_an_unseen_category_is_reported(read):
    features, report = read("kind,x,y\ncat,1,0\ndog,1,1\n", later="kind,x\ncow,1\ncow,1\ndog,1\n")
    assert (features[1:], "'cow' in kind (2 rows)" in report) == ([[0, 0, 1], [0, 1, 1]], True)


def test_a_slip_among_numbers_is_no_category(read):
    text = "a,y\n" + "".join(f"{value},0\n" for value in (1.5, 2.5, "3.O", 4.5))
    with pytest.raises(pm.InvalidInputError, match=r"line 4, column 'a': '3.O' is not a finite number"):
        read(text)
    assert len(read(text, categorical=["a"])[0][0]) == 4


@pytest.mark.parametrize("name", ["", "Unnamed: 0"])
def test_saved_row_numbers_are_no_feature(read, name):
    features, report = read(f"{name},a,y\n0,1.5,0\n1,2.5,1\n")
    assert (features, "left out for having no name" in report) == ([[1.5], [2.5]], True)


def test_a_named_column_that_counts_the_rows_is_reported(read):
    assert "only counts the rows, but is used: id" in read("id,y\n" + "".join(f"{n},{n % 2}\n" for n in range(12)))[1]


def test_money_and_per_cent(read):
    assert read('price,share,y\n"$1,200.50",12.5%,0\n$3.00,50%,1\n')[0] == [[1200.5, 0.125], [3, 0.5]]


def test_labels_keep_a_class_that_is_called_none(tmp_path):
    (tmp_path / "d").write_text("x,y\n1,none\n2,some\n")
    assert label_cells(read_data(tmp_path / "d"), ["y"]).ravel().tolist() == ["none", "some"]
