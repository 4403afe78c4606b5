import json

import numpy as np
import pytest
from hypothesis import given, settings
from support import generators

from perturbmax.learning import PseudoMaxClassifier, load_classifier, save_classifier


@pytest.fixture
def fitted(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [f"{size},{size % 3},{'=big' if size > 20 else 'small'},-1" for size in (*range(15), *range(26, 41))]
    (tmp_path / "d.csv").write_text("\n".join(["size,other,@class,same", *rows]))
    status, _, error = cli("fit", "d.csv", "--labels", "@class,same", "--out", "m.json")
    assert (status, "'same' has one class" in error) == (0, True)
    return tmp_path


def test_predict_matches_columns_by_name_and_writes_no_formula(cli, fitted):
    (fitted / "new.csv").write_text("id;other;size\nx;1;2,5\ny;0;39\n")
    assert cli("predict", "m.json", "new.csv")[1] == "'@class,same\nsmall,-1\n'=big,-1\n"
    assert "exact match 1.0000" in cli("predict", "m.json", "d.csv", "--out", "p.csv")[2]


def test_mistakes_exit_2_and_lose_nothing(cli, fitted):
    (fitted / "few.csv").write_text("size\n3\n")
    saved = json.loads((fitted / "m.json").read_text())
    (fitted / "newer.json").write_text(json.dumps(saved | {"format_version": 99}))
    (fitted / "broken.json").write_text(json.dumps(saved | {"coef": [1]}))
    for words, cause in [
        (["predict", "m.json", "few.csv"], "lacks the column 'other'"),
        (["predict", "newer.json", "d.csv"], "format version 99"),
        (["predict", "broken.json", "d.csv"], "damaged"),
        (["predict", "d.csv", "m.json"], "not a perturbmax-classifier file"),
        (["fit", "d.csv", "--labels", "klass", "--out", "m.json"], "no column matches 'klass'"),
        (["fit", "d.csv", "--labels", "last:2", "--out", "d.csv"], "will not be overwritten"),
    ]:
        status, _, error = cli(*words)
        assert (status, error.count("\n"), cause in error) == (2, 1, True), error
    assert json.loads((fitted / "m.json").read_text()) == saved


def test_the_saved_classifier_has_the_penalties_that_were_chosen(cli, fitted):
    summary = json.loads(cli("fit", "d.csv", "--labels", "@class", "--penalty", 0.25, "--out", "m.json", "--json")[1])
    saved = load_classifier("m.json")
    assert (saved.penalty, saved.pair_penalty) == (0.25, summary["pair_penalty"])


@settings(max_examples=25)
@given(rng=generators)
def test_a_saved_classifier_is_the_same_classifier(tmp_path, rng):
    X, Y = (
        rng.normal(size=(20, 3)),
        rng.integers(rng.integers(1, 4, rng.integers(1, 4)), size=None) + rng.integers(2, size=(20, 1)),
    )
    original = PseudoMaxClassifier(graph=str(rng.choice(["complete", "empty"]))).fit(X, Y)
    save_classifier(original, tmp_path / "m")
    again = load_classifier(tmp_path / "m")
    for name in ("coef_", "intercept_", "pair_coef_", "edges_"):
        np.testing.assert_array_equal(getattr(again, name), getattr(original, name))
    np.testing.assert_array_equal(again.predict(X), original.predict(X))


def test_the_reading_options_overrule_and_decisions_go_to_standard_error(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sizes = [*range(1, 10), *range(21, 30)]
    rows = [f"{size},000:{'gap' if size % 5 == 0 else 1}:{int(size > 10)}" for size in sizes]
    (tmp_path / "d.txt").write_text("\n".join(["1:2:3", *rows]))
    reading = ["--separator", ":", "--decimal", ".", "--header", "yes"]
    status, _, error = cli("fit", "d.txt", "--labels", "last:1", *reading, "--missing", "gap", "--out", "m.json")
    assert (status, "18 rows" in error, "with an indicator: 2 (2 rows)" in error) == (0, True, True), error
    (tmp_path / "new.txt").write_text("1:2\n27:gap\n27000:gap\n")
    assert cli("predict", "m.json", "new.txt", *reading)[1] == "3\n0\n1\n"


def test_arff_weights_decide_between_rows_that_disagree(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    head = "@relation 'r: -C -1'\n@attribute x numeric\n@attribute y {0,1}\n@data\n"
    for heavy in "01":
        rows = [f"1,{label}" + ",{9}" * (label == heavy) for label in "01" * 6]
        (tmp_path / "d.arff").write_text(head + "\n".join(rows))
        assert cli("fit", "d.arff", "--penalty", 0.01, "--out", "m.json")[0] == 0
        assert set(cli("predict", "m.json", "d.arff")[1].split()[1:]) == {heavy}


@pytest.mark.parametrize("damage", [{"imputing": {"fills": {"stranger": 1}, "indicated": []}}, {"reading": []}])
def test_damaged_metadata_is_one_error(cli, fitted, damage):
    saved = json.loads((fitted / "m.json").read_text())
    (fitted / "m.json").write_text(json.dumps(saved | {"metadata": saved["metadata"] | damage}))
    status, _, error = cli("predict", "m.json", "d.csv")
    assert (status, error.count("\n"), "damaged" in error) == (2, 1, True), error
