"""The stereo experiment on a pair whose disparities are known, saved in the ways that data sets save them."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.metrics import roc_auc_score

import perturbmax as pm
from perturbmax.experiments import find_experiment
from perturbmax.experiments._stereo.experiment import _auroc, _errors_among_the_surest
from perturbmax.experiments._stereo.views import read_views

TRUTH = np.where(np.arange(24)[:, None] < 12, 2.0, 5.0) * np.ones(40)


@pytest.fixture
def views(tmp_path):
    right = np.random.default_rng(0).integers(256, size=(24, 40, 3), dtype=np.uint8)
    left = right[np.arange(24)[:, None], np.arange(40) - TRUTH.astype(int)]
    for name, pixels in {"left": left, "right": right}.items():
        Image.fromarray(pixels).save(tmp_path / f"{name}.png")
    return {name: str(tmp_path / f"{name}.png") for name in ("left", "right")}


def run(**settings):
    experiment = find_experiment("stereo")
    usual = {"truth_scale": 1, "shrink": 1, "labels": 8, "smoothing": 2, "samples": 2, "tolerance": 0.5, "tiles": 1}
    config = experiment.config(experiment.checked(usual | settings))
    (task,), notes = experiment.tasks(config)
    return pd.DataFrame(experiment.run(task, config, 0)[0]), notes


@pytest.mark.parametrize(("labels", "error_rate", "noted"), [(8, 0.0, False), (4, 0.5, True)])
def test_it_finds_the_disparities_that_its_labels_reach(views, tmp_path, labels, error_rate, noted):
    np.save(tmp_path / "truth.npy", TRUTH)
    table, notes = run(**views, truth=str(tmp_path / "truth.npy"), labels=labels)
    assert table.query("quantity == 'error_rate'")["value"].tolist() == [error_rate]
    assert ["50.0% of the pixels" in note for note in notes] == [True] * noted


@pytest.mark.parametrize(
    ("name", "scale", "stored"),
    [
        ("kitti.png", 256, lambda values: np.nan_to_num(values).astype(np.uint16)),
        ("grey as colour.png", 4, lambda values: np.nan_to_num(values).astype(np.uint8)[..., None].repeat(3, axis=2)),
        ("middlebury.pfm", 1, lambda values: np.nan_to_num(values, nan=np.inf).astype(np.float32)),
        ("floats.TIF", 1, lambda values: values.astype(np.float32)),
    ],
)
def test_true_disparities_as_they_are_saved(views, tmp_path, name, scale, stored):
    truth = TRUTH.copy()
    truth[3, 4] = np.nan
    Image.fromarray(stored(scale * truth)).save(tmp_path / name)
    np.testing.assert_array_equal(read_views(*views.values(), str(tmp_path / name), scale).truth, truth)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TRUTH[:, :30], r"truth.npy: is 30x24, but .*left.png is 40x24"),
        (0 * TRUTH, "truth.npy: holds no disparity above 0"),
        (TRUTH[..., None] * [1, 2, 3], "truth.npy: must hold one disparity for each pixel"),
        (np.array(["near", "far"]), "truth.npy: not an array of numbers"),
    ],
)
def test_a_bad_truth_is_named(views, tmp_path, content, message):
    np.save(tmp_path / "truth.npy", content)
    with pytest.raises(pm.InvalidInputError, match=message):
        run(**views, truth=str(tmp_path / "truth.npy"))


def test_the_three_files_go_together(views):
    with pytest.raises(pm.InvalidInputError, match="go together"):
        run(**views, truth="")


def test_ties_in_a_map_earn_nothing():
    rng = np.random.default_rng(0)
    doubt, is_wrong = rng.integers(4, size=200).astype(float), np.arange(200) < 50
    assert _auroc(doubt + is_wrong, is_wrong) == pytest.approx(roc_auc_score(is_wrong, doubt + is_wrong))
    assert _errors_among_the_surest(0 * doubt, is_wrong) == pytest.approx([0.25] * 5)
    assert _errors_among_the_surest(1.0 * is_wrong, is_wrong) == pytest.approx([0, 0, 0, 30 / 180, 0.25])
