import math

import numpy as np
import pytest
from hypothesis import given
from scipy import special
from support import BruteForce, factor_lists, sigmas

import perturbmax as pm
from perturbmax import perturb
from perturbmax.experiments._balog import read_instance

GRID = pm.spin_glass((4, 4), coupling=2.0, rng=0)


@given(factor_lists)
def test_no_bound_is_on_the_wrong_side_by_four_standard_errors(spec):
    truth, model = BruteForce(*spec), pm.Model(*spec)
    if truth.feasible:
        for options in ({}, {"alpha": 0.3}, {"alpha": -0.05}, {"blocks": [range(min(3, len(spec[0])))]}):
            bound = pm.log_partition(model, "perturb-max", samples=2000, rng=0, **options)
            assert bound.kind == "upper_bound"
            assert bound.value >= truth.log_z - 4 * bound.stderr
        lower = pm.log_partition(model, "lower-bound", samples=2000, rng=0)
        assert lower.kind == "lower_bound"
        # The noise has mean zero, so the best labelling alone gives its score in expectation.
        assert truth.scores.max() - 4 * lower.stderr <= lower.value <= truth.log_z + 4 * lower.stderr


def test_the_lower_bound_of_independent_variables_has_a_closed_form():
    unary = np.random.default_rng(0).normal(size=(3, 4))
    lower = pm.log_partition(pm.pairwise_model(unary, [], np.zeros((4, 4))), "lower-bound", samples=100_000, rng=0)
    assert lower.value == pytest.approx(special.logsumexp(3 * unary, axis=1).sum() / 3, abs=sigmas() * lower.stderr)


def test_a_relaxation_only_loosens_the_bound():
    model = pm.spin_glass((4, 4), coupling=4.0, attractive=False, rng=0)
    exact, *others = (
        pm.log_partition(model, "perturb-max", samples=30, rng=0, solver=solver).value
        for solver in ("exact", "lp", "annealing")
    )
    assert min(others) > exact


def test_merging_blocks_tightens_the_bound_until_it_is_exact():
    bounds = [
        pm.log_partition(GRID, "perturb-max", blocks=shape, samples=count, rng=0)
        for shape, count in (((1, 1), 20_000), ((2, 2), 20_000), ((4, 4), 500))
    ]
    assert bounds[0].value > bounds[1].value + sigmas() * math.hypot(bounds[0].stderr, bounds[1].stderr)
    assert bounds[2].value == pytest.approx(pm.log_partition(GRID).value, abs=sigmas() * bounds[2].stderr)


@pytest.mark.parametrize("name", ["attractive-1.00", "attractive-1.67", "attractive-2.33", "attractive-3.00"])
def test_blocks_of_2x5_at_least_halve_the_gap(name):
    model, _ = read_instance(name)
    log_z, tiles = pm.log_partition(model).value, perturb.grid_blocks((10, 10), (2, 5))
    unary, block = (
        pm.log_partition(model, "perturb-max", samples=m, rng=0, blocks=b).value - log_z
        for m, b in ((20_000, None), (2000, tiles))
    )
    assert 0 < block < unary / 2


@pytest.mark.parametrize("alpha", [-0.1, 0.2, 1.0])
def test_every_alpha_is_tight_for_independent_variables(alpha):
    model = pm.Model([3, 2], [((0,), [0, 1, 2]), ((1,), [0.5, 0])])
    bound = pm.log_partition(model, "perturb-max", alpha=alpha, samples=100_000, rng=0)
    assert bound.kind == "upper_bound"
    assert bound.value == pytest.approx(BruteForce.of(model).log_z, abs=sigmas() * bound.stderr)


def test_at_a_very_negative_alpha_the_value_falls_below_log_z_and_is_not_called_a_bound():
    coins = pm.grid_model(np.zeros((8, 8, 2)), 0.0, 0.0)
    with pytest.warns(pm.AccuracyWarning, match="may fall below ln Z"):
        estimate = pm.log_partition(coins, "perturb-max", alpha=-0.7, rng=0)
    assert estimate.kind == "approximation"
    assert estimate.value < 64 * math.log(2) - 4 * estimate.stderr


@pytest.mark.parametrize(("side", "kind"), [(2, "upper_bound"), (12, "approximation")])
def test_a_mildly_negative_alpha_is_trusted_only_where_the_samples_suffice(side, kind, recwarn):
    coins = pm.grid_model(np.zeros((side, side, 2)), 0.0, 0.0)
    assert pm.log_partition(coins, "perturb-max", alpha=-0.2, rng=0).kind == kind
    assert bool(recwarn) == (kind == "approximation")


def test_full_noise_has_mean_log_z_and_variance_pi_squared_over_6():
    model, count = pm.spin_glass((2, 3), coupling=2.0, rng=0), 50_000
    estimate = pm.log_partition(model, "gumbel-max", samples=count, rng=0)
    assert estimate.value == pytest.approx(BruteForce.of(model).log_z, abs=sigmas() * estimate.stderr)
    gumbel_kurtosis = 5.4
    assert estimate.stderr**2 * count == pytest.approx(
        math.pi**2 / 6, rel=sigmas() * math.sqrt((gumbel_kurtosis - 1) / count)
    )


def test_pair_marginals_are_the_gradient_of_the_expected_maximum():
    rng, edges, count, step = np.random.default_rng(0), [(0, 1), (2, 1), (0, 2)], 100_000, 0.01
    unary, tables = rng.normal(size=(3, 3)), rng.normal(size=(3, 3, 3))
    joint = pm.pair_marginals(pm.pairwise_model(unary, edges, tables), "perturb-max", samples=count, rng=1)
    for entry in np.ndindex(tables.shape):
        nudge = np.zeros_like(tables)
        nudge[entry] = step
        up, down = (
            pm.log_partition(
                pm.pairwise_model(unary, edges, tables + change), "perturb-max", samples=count, rng=2
            ).value
            for change in (nudge, -nudge)
        )
        margin = sigmas(tables.size) * math.sqrt(2) * joint.stderr[entry] + step**2
        assert (up - down) / (2 * step) == pytest.approx(joint.value[entry], abs=margin)
