"""Grids of any number of axes, with any table, against the same factors written out one by one."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from support import BruteForce, offset_edges, peak_bytes, table_grids

import perturbmax as pm

RAMP = np.array([[0.0, 1, 2], [10, 11, 12], [20, 21, 22]])


@given(table_grids())
def test_a_grid_is_its_factors(case):
    model, factors = case
    truth = BruteForce(model.cardinalities, factors)
    labellings = truth.labels.reshape(-1, *model.shape)
    np.testing.assert_allclose(model.score(labellings), truth.scores, atol=1e-9)
    np.testing.assert_allclose(BruteForce.of(model).scores, truth.scores, atol=1e-9)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).score(labellings), model.score(labellings))
    if truth.feasible:
        assert pm.log_partition(model, "exact").value == pytest.approx(truth.log_z)
        np.testing.assert_allclose(pm.marginals(model).value, truth.marginals.reshape(model.unary.shape), atol=1e-9)
        assert model.score(pm.maximize(model).labels) == pytest.approx(truth.scores.max())


def test_weights_go_axis_0_first_and_a_table_is_read_from_the_earlier_end():
    model = pm.grid_model(np.zeros((2, 2, 3)), weights=(1000, 1), table=RAMP)
    assert model.score([[0, 1], [2, 2]]) == 1000 * (2 + 12) + (1 + 22)
    backwards = pm.grid_model(np.zeros((2, 2, 3)), weights=(1000, 1), offsets=[(-1, 0), (0, -1)], table=RAMP)
    assert backwards.score([[0, 1], [2, 2]]) == model.score([[0, 1], [2, 2]])


def test_an_image_is_one_model_however_its_weights_are_given():
    rng = np.random.default_rng(0)
    unary, vertical, horizontal = rng.normal(size=(3, 4, 2)), rng.random((2, 4)), rng.random((3, 3))
    named = pm.grid_model(unary, horizontal, vertical)
    listed = pm.grid_model(unary, weights=[vertical, horizontal], table=np.eye(2))
    assert list(listed.weights) == ["horizontal", "vertical"]
    np.testing.assert_array_equal(listed.edges, named.edges)
    np.testing.assert_array_equal(pm.PerturbMax(listed).sample(9, rng=0), pm.PerturbMax(named).sample(9, rng=0))


@pytest.mark.parametrize("weights", [[1, 2, 3], [[1, 2, 3]], np.array([1.0, 2, 3]), (np.array([1, 2, 3]),)])
def test_a_chain_takes_its_weights_bare_or_listed(weights):
    assert pm.grid_model(np.zeros((4, 2)), weights=weights).score([0, 0, 1, 1]) == 4


def test_results_come_in_a_volumes_shape():
    model = pm.grid_model(np.random.default_rng(0).normal(size=(2, 3, 2, 3)), weights=0.5).condition({(1, 2, 0): 2})
    assert list(model.weights) == [(0, 0, 1), (0, 1, 0), (1, 0, 0)]
    assert len(model.edges) == sum(len(offset_edges(model.shape, step)) for step in np.eye(3, dtype=int))
    for sampler in (pm.PerturbMax(model), pm.PerturbMax(model, blocks=(1, 2, 2))):
        labels = sampler.sample(4, rng=0)
        assert labels.shape == (4, 2, 3, 2)
        assert (labels[:, 1, 2, 0] == 2).all()
    assert sampler.blocks[:2] == [(0, 1, 2, 3), (4, 5)]
    assert pm.perturb.uncertainty(pm.PerturbMax(model), samples=4, rng=0).value.shape == (2, 3, 2)
    with pytest.raises(pm.InvalidInputError, match="needs 3 sides"):
        pm.PerturbMax(model, blocks=(2, 2))


def test_a_table_is_never_copied_for_each_edge():
    unary, table = np.zeros((60, 60, 64)), np.random.default_rng(0).normal(size=(64, 64))
    assert peak_bytes(lambda: pm.grid_model(unary, table=table).score(np.zeros((60, 60), int))) < 2 * unary.nbytes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": [1, 2, 3]}, "each of the 2 axes; it has 3"),
        ({"weights": np.ones((3, 4))}, "each of the 2 axes; it has 3"),
        ({"weights": [np.ones((3, 3)), np.ones((2, 4))]}, r"weights\[1\] must have shape \(3, 3\), not \(2, 4\)"),
        ({"weights": [1, np.nan]}, r"weights\[1\].* is NaN"),
        ({"weights": "heavy"}, "weights must be a rectangular array"),
        ({"weights": 1, "horizontal": 1, "vertical": 1}, "not both"),
        ({"horizontal": 1}, "vertical is missing"),
        ({"table": np.eye(2)}, r"table must have shape \(3, 3\)"),
        ({"table": RAMP + np.inf}, r"table\[0, 0\] is inf"),
        ({"table": RAMP, "weights": (1, -np.inf)}, r"edge \(\(0, 0\), \(0, 1\)\) has the weight -inf"),
        ({"table": np.where(RAMP > 20, -np.inf, 0), "weights": (-1, 1)}, r"edge \(\(0, 0\), \(1, 0\)\)"),
        ({"table": 1e200 * RAMP, "weights": 1e200}, "must lie within"),
        ({"offsets": [(0, 1), (0, -1)]}, r"offsets\[1\] joins the same variables as offsets\[0\]"),
        ({"offsets": [(0, 0)]}, "all zeros"),
        ({"offsets": [(0, 0, 1)]}, r"shape \(directions, 2\)"),
        ({"offsets": [(0, 0.5)]}, "whole numbers"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(pm.InvalidInputError, match=message):
        pm.grid_model(np.zeros((3, 4, 3)), **options)
