import dataclasses

import numpy as np
import pytest
from hypothesis import given
from support import BruteForce, factor_lists, sigmas

import perturbmax as pm


@given(factor_lists)
def test_score_is_the_sum_of_the_factors(spec):
    truth = BruteForce(*spec)
    model = pm.Model(*spec)
    np.testing.assert_allclose(model.score(truth.labels), truth.scores, atol=1e-9)
    np.testing.assert_allclose(BruteForce.of(model).scores, truth.scores, atol=1e-9)


def test_grid_weight_counts_where_neighbours_agree():
    unary = np.arange(8.0).reshape(2, 2, 2)
    model = pm.grid_model(unary, [[100], [200]], [[1000, 2000]], diagonal=[[10000]], antidiagonal=[[20000]])
    assert model.shape == (2, 2)
    assert model.score([[0, 0], [1, 0]]) == (0 + 2 + 5 + 6) + 100 + 2000 + 10000
    assert model.score([[0, 1], [1, 1]]) == (0 + 3 + 5 + 7) + 200 + 2000 + 20000


@pytest.mark.parametrize("shape", [(1, 1), (1, 4), (3, 1), (2, 3)])
def test_grid_agrees_with_its_own_factors(shape):
    rng = np.random.default_rng(0)
    rows, columns = shape
    unary = rng.normal(size=(*shape, 3))
    unary[0, 0, 1] = -np.inf
    model = pm.grid_model(unary, rng.normal(size=(rows, columns - 1)), 0.5, diagonal=0.25)
    truth = BruteForce.of(model)
    np.testing.assert_allclose(model.score(truth.labels.reshape(-1, *shape)), truth.scores)


def test_spin_glass_is_the_talks_score():
    model = pm.spin_glass((2, 3), coupling=2.0, attractive=False, rng=1)
    labels = np.array([[0, 1, 1], [1, 1, 0]])
    spins = 2 * labels - 1
    horizontal, vertical = model.weights["horizontal"] / 2, model.weights["vertical"] / 2
    pairs = (horizontal * spins[:, 1:] * spins[:, :-1]).sum() + (vertical * spins[1:] * spins[:-1]).sum()
    assert model.score(labels) == pytest.approx((model.unary[..., 1] * spins).sum() + pairs)


@pytest.mark.parametrize(("attractive", "lowest"), [(True, 0), (False, -3)])
def test_spin_glass_draws_the_stated_laws(attractive, lowest):
    model = pm.spin_glass((100, 100), coupling=3.0, attractive=attractive, rng=0)
    couplings = model.weights["horizontal"] / 2
    assert (couplings.min(), couplings.max()) == pytest.approx((lowest, 3), abs=0.01)
    assert model.unary[..., 1].var() == pytest.approx(1, abs=sigmas() * np.sqrt(2 / 100**2))


def test_pairwise_model_takes_shared_and_separate_tables():
    table = np.array([[0.0, 1.0], [2.0, 4.0]])
    for tables in (table, [table, table]):
        assert pm.pairwise_model(np.zeros((3, 2)), [(0, 1), (2, 1)], tables).score([1, 0, 1]) == 4
    assert pm.pairwise_model([[1.0, 5.0]], [], table).score([1]) == 5


@pytest.mark.parametrize("key", [4, (1, 1)])
def test_conditioning_keeps_numbering_and_scores(key):
    grid = pm.spin_glass((2, 3), rng=0)
    truth = BruteForce.of(grid)
    expected = np.where(truth.labels[:, 4] == 1, truth.scores, -np.inf)
    flat = pm.Model(grid.cardinalities, grid.factors)
    for conditioned in (grid.condition({key: 1}), flat.condition({4: 1})):
        np.testing.assert_allclose(BruteForce.of(conditioned).scores, expected)
    assert grid.condition({key: 1}).shape == (2, 3)


def test_models_and_results_are_frozen():
    unary = np.zeros((1, 2, 2))
    model = pm.grid_model(unary, 1.0, 1.0)
    unary += 7
    assert model.score([[0, 0]]) == 1
    with pytest.raises(ValueError, match="read-only"):
        model.unary[0, 0, 0] = 1
    with pytest.raises(dataclasses.FrozenInstanceError):
        pm.log_partition(model).value = 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pm.Model([], []), "at least one variable"),
        (lambda: pm.Model([2, 0], []), "variable 1 has 0 states"),
        (lambda: pm.Model([2.5], []), "whole numbers"),
        (lambda: pm.Model([2], [((-1,), [0, 0])]), "factor 0 names variable -1"),
        (lambda: pm.Model([2, 3], [((0, 1), np.zeros((3, 2)))]), r"shape \(2, 3\), not \(3, 2\)"),
        (lambda: pm.Model([2], [((0,), [0, 0]), ((0,), [0, np.nan])]), r"entry \[1\] of factor 1 is NaN"),
        (lambda: pm.Model([2], [((0,), [0, np.inf])]), "is inf"),
        (lambda: pm.Model([2], [((0,), ["a", "b"])]), "real numbers"),
        (lambda: pm.pairwise_model(np.zeros((2, 2)), [(0, 2)], np.eye(2)), "edge 0 names variable 2"),
        (lambda: pm.grid_model(np.zeros((2, 3, 2)), np.zeros((2, 3)), 0), r"horizontal must have shape \(2, 2\)"),
        (lambda: pm.grid_model(np.zeros((2, 2, 2)), 0, [[0, np.nan]]), r"vertical\[0, 1\] is NaN"),
        (lambda: pm.spin_glass((2, 2), coupling=-1), "coupling"),
        (lambda: pm.spin_glass((2, 2), rng=-1), "rng"),
        (lambda: pm.Model([2], []).score([2]), "state 2 does not exist"),
        (lambda: pm.Model([2], []).score([-1]), "state -1 does not exist"),
        (lambda: pm.Model([2], []).score([0, 0]), "shape"),
        (lambda: pm.Model([2], []).condition({1: 0}), "evidence names variable 1"),
        (lambda: pm.Model([2], []).condition({0: 2}), "state 2 does not exist"),
        (lambda: pm.spin_glass((2, 2)).condition({(2, 0): 0}), "outside shape"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(pm.InvalidInputError, match=message):
        call()
