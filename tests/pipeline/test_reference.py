"""The check against the reference, on the committed tables. Each regression is made in either of the two in turn."""

import json
import shutil

import numpy as np
import pytest
from support import ROOT

import perturbmax as pm
from perturbmax.pipeline import _steps
from perturbmax.pipeline._reference import ReferenceMismatchError, compare
from perturbmax.pipeline._tables import copy_table, read_record, read_table

REFERENCE = ROOT / "results" / "reference"
MAP_IOU = "quantity == 'iou' and method == 'MAP'"


@pytest.fixture(params=["table", "reference"])
def check(request, tmp_path):
    """Compare two copies of an accepted table, after `edit(rows, record)` has been at one of them."""

    def compared(name, edit):
        paths = {side: tmp_path / side / f"{name}.csv" for side in ("table", "reference")}
        for path in paths.values():
            copy_table(REFERENCE / path.name, path)
        edited = paths[request.param]
        record = read_record(edited)
        edit(read_table(edited), record).to_csv(edited, index=False)
        edited.with_suffix(".json").write_text(json.dumps(record))
        return compare(paths["table"], paths["reference"])

    return compared


def changing(rows, value, column="value"):
    def edit(table, record):
        assert table.eval(rows).any()
        return table.assign(**{column: table[column].mask(table.eval(rows), table.eval(value))})

    return edit


@pytest.mark.parametrize(
    ("name", "rows", "value", "place"),
    [
        ("segmentation", MAP_IOU, "value * 0.6", "method = MAP"),
        ("segmentation", MAP_IOU, "value - 0.02", "method = MAP"),
        ("segmentation", MAP_IOU, "0.54", "method = MAP"),
        ("segmentation", f"{MAP_IOU} and photograph == 'rocket-brick'", "0", "method = MAP"),
        ("segmentation", "quantity == 'iou' and method != 'average of samples'", "1.23 - value", "method = MAP"),
        ("segmentation", "quantity == 'auroc'", "value - 0.02", "quantity = auroc"),
        ("active_annotation", "rule == 'distance_alone' and budget == 50", "value * 2", "budget = 50"),
        ("sampler_accuracy", "panel == 'by_coupling' and method == 'smc' and coupling == 1", "value * 3", "smc"),
        ("learning_curves", "method == 'exact' and size == 2000 and quantity == 'test_error'", "value + 0.01", "2000"),
        ("multilabel", "method == 'pseudo-max' and quantity == 'hamming_loss'", "value + 0.02", "pseudo-max"),
        ("multilabel", "method == 'pseudo-max' and quantity == 'share_of_labels_wrong'", "value * 1.02", "pseudo-max"),
        ("multilabel", "method == 'pseudo-max' and quantity == 'penalty'", "value * 3", "penalty"),
        ("moment_matching", "source == 'model' and item == '0 and 1'", "value + 0.01", "source = model"),
        ("marginal_accuracy", "family == 'digits' and method == 'perturb-max'", "value * 1.05", "digits"),
        ("marginal_accuracy", "family == 'digits' and instance == 3", "value * inf", "digits"),
        ("partition_bounds", "quantity == 'gap' and instance == 'mixed-1.00'", "value * 1.0001", "value is"),
    ],
)
def test_a_regression_in_one_method_or_setting_fails(check, name, rows, value, place):
    with pytest.raises(ReferenceMismatchError, match=rf"{name}.csv, line \d+: .*{place}"):
        check(name, changing(rows, value))


def test_a_table_cannot_widen_its_own_tolerance(check):
    rows = "method == 'pseudo-max' and quantity == 'hamming_loss'"
    worse, vaguer = changing(rows, "value + 0.05"), changing(rows, "1", "stderr")
    with pytest.raises(ReferenceMismatchError):
        check("multilabel", lambda table, record: vaguer(worse(table, record), record))


@pytest.mark.parametrize(
    "edit",
    [
        lambda table, record: table.iloc[:-1],
        lambda table, record: table.replace("grabCut", "another"),
        lambda table, record: table.assign(value=table["value"].mask(table.index == 0)),
    ],
    ids=["a row less", "another label", "an empty cell"],
)
def test_other_rows_fail(check, edit):
    with pytest.raises(ReferenceMismatchError):
        check("segmentation", edit)


def test_text_for_a_number_is_one_error(check):
    with pytest.raises(pm.InvalidInputError, match=r"segmentation.csv, line 2: the value 'high' is not a number"):
        check(
            "segmentation", lambda table, record: table.astype({"value": str}).replace(str(table["value"][0]), "high")
        )


def test_noise_passes_only_in_an_iterative_experiment_and_says_so(check):
    def jittered(table, record):
        factors = 1 + 1e-3 * np.random.default_rng(0).normal(size=len(table))
        return table.assign(value=table["value"] * factors)

    assert "within their noise" in check("segmentation", jittered).report
    with pytest.raises(ReferenceMismatchError):
        check("entropy_bounds", jittered)


def test_timings_are_never_compared(check):
    assert "rows match" in check("scaling", changing("kind == 'timing'", "value * 9")).report


def with_verdict_flipped(table):
    return table.assign(verdict=table["verdict"].mask(table["claim"].str.startswith("ln Z is at most"), "refuted"))


@pytest.mark.parametrize("config", [{"a_new_experiment": {"seed": 0}}, {"scaling": {"seed": 1}}])
def test_a_new_or_changed_experiment_leaves_the_other_claims_checked(check, config):
    def with_config(table, record):
        record["config"] |= config
        return table

    assert "rows match" in check("claims", with_config).report
    with pytest.raises(ReferenceMismatchError, match="ln Z is at most"):
        check("claims", lambda table, record: with_verdict_flipped(with_config(table, record)))


def test_a_claim_cannot_vanish(check):
    with pytest.raises(ReferenceMismatchError, match="Printed: exp"):
        check("claims", lambda table, record: table[~table["claim"].str.startswith("Printed: exp")])


@pytest.mark.parametrize("edited", ["table", "measured"])
def test_both_the_stored_and_the_measured_table_are_checked(tmp_path, edited):
    paths = [tmp_path / side / "segmentation.csv" for side in ("table", "measured")]
    for path in paths:
        copy_table(REFERENCE / path.name, path)
    path = tmp_path / edited / "segmentation.csv"
    changing(MAP_IOU, "0.54")(read_table(path), {}).to_csv(path, index=False)
    with pytest.raises(ReferenceMismatchError):
        _steps.verify(*paths, REFERENCE / path.name, tmp_path / "verified")


@pytest.mark.parametrize("damage", ["values", "pictures", "record"])
def test_a_stored_table_that_is_damaged_is_replaced(tmp_path, damage):
    stored = tmp_path / "segmentation.csv"
    copy_table(REFERENCE / stored.name, stored)
    if damage == "values":
        changing(MAP_IOU, "0.54")(read_table(stored), {}).to_csv(stored, index=False)
    else:
        stored.with_suffix(".zip" if damage == "pictures" else ".json").write_text("{")
    _steps.store(REFERENCE / stored.name, stored, keep_if_same=True)
    assert all(file.read_bytes() == (REFERENCE / file.name).read_bytes() for file in tmp_path.iterdir())


def test_a_reference_without_values_is_one_error(tmp_path):
    shutil.copy(REFERENCE / "scaling.json", tmp_path)
    (tmp_path / "scaling.csv").write_text("panel;kind;value\ncost;timing;1\n")
    with pytest.raises(pm.InvalidInputError, match=r"scaling.csv, line 1: .* no column kind"):
        compare(REFERENCE / "scaling.csv", tmp_path / "scaling.csv")


def test_the_committed_tables_are_the_accepted_ones():
    assert all(file.read_bytes() == (ROOT / "results" / file.name).read_bytes() for file in REFERENCE.iterdir())


def test_the_default_run_fits_its_budget():
    """`make` has 11 minutes on two cores. Set-up, compilation and the small jobs take about 3 of them."""
    records = {path.stem: read_record(path) for path in REFERENCE.glob("*.csv") if path.stem != "claims"}
    seconds = sum(record["processor_seconds"] for record in records.values())
    assert seconds + records["scaling"]["processor_seconds"] < 2 * 8 * 60  # scaling keeps the other core idle
