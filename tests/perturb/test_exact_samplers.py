"""One test for every sampler that calls itself exact."""

import numpy as np
import pytest
from support import CASES, FALSE_ALARM, BruteForce, sigmas

import perturbmax as pm

RNG = np.random.default_rng(0)
SHAPES = {(1, 0): (3, 2), (1, 2): (3, 2), (3, 1): (4, 3), (4,): (2,)}
FOREST = pm.Model([2, 3, 2, 4, 2], [(scope, 1.5 * RNG.normal(size=shape)) for scope, shape in SHAPES.items()])
MODELS = {
    "forest": FOREST,
    "forest with evidence": FOREST.condition({0: 1}),
    "hard zeros": pm.read_uai(CASES / "hard_zeros.uai"),
    "loopy": pm.spin_glass((2, 3), coupling=1.5, attractive=False, rng=0),
}
SIZE = 40_000


def draw(model, method, size=SIZE, **options):
    if method == "one block":
        return pm.PerturbMax(model, blocks=[range(model.num_variables)], **options).sample(size, rng=0)
    samples = pm.sample(model, size, method, rng=0, **options)
    assert (samples.kind, samples.distribution) == ("exact", "gibbs")
    return samples.labels


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("method", ["exact", "gumbel-max", "tree", "rejection", "one block"])
def test_samples_follow_the_enumerated_distribution(method, name):
    if (method, name) == ("tree", "loopy"):
        with pytest.raises(pm.UnsupportedModelError, match="closes a cycle"):
            draw(MODELS[name], method)
    else:
        assert BruteForce.of(MODELS[name]).p_value(draw(MODELS[name], method)) > FALSE_ALARM


@pytest.mark.parametrize("name", ["forest", "loopy"])
def test_the_same_test_rejects_unary_perturb_max(name):
    assert BruteForce.of(MODELS[name]).p_value(pm.PerturbMax(MODELS[name]).sample(SIZE, rng=0)) < 1e-12


@pytest.mark.parametrize("method", ["tree", "one block"])
def test_table_noise_reaches_any_solver_as_added_factors(method):
    np.testing.assert_array_equal(
        draw(FOREST, method, 40, solver="max-product" if method == "tree" else "branch-and-cut"),
        draw(FOREST, method, 40),
    )


def test_top_k_is_a_sample_without_replacement():
    model = pm.Model([2, 3], [((0, 1), [[0, 1, -np.inf], [0.5, -1, 2]])])
    truth, generator = BruteForce.of(model), np.random.default_rng(0)
    pairs = np.array([truth.index(pm.sample(model, 2, "top-k", rng=generator).labels) for _ in range(4000)])
    chances = truth.probabilities
    ordered = np.outer(chances / (1 - chances), chances) * (1 - np.eye(6))
    with np.errstate(divide="ignore"):
        assert BruteForce([6, 6], [((0, 1), np.log(ordered))]).p_value(pairs) > FALSE_ALARM
    every_one = pm.sample(model, 5, "top-k")
    assert sorted(truth.index(every_one.labels)) == [0, 1, 3, 4, 5]
    assert every_one.distribution == "gibbs-without-replacement"
    with pytest.raises(pm.UnsupportedModelError, match="only 5"):
        pm.sample(model, 6, "top-k")


def test_top_k_needs_no_enumeration():
    labels = pm.sample(pm.spin_glass((8, 8), coupling=4.0, rng=0), 500, "top-k", rng=0).labels
    assert len(np.unique(labels, axis=0)) == 500


def test_the_acceptance_rate_estimates_log_z():
    run = pm.sample(MODELS["loopy"], SIZE, "rejection", rng=0)
    estimate = run.log_z_bound + np.log(run.acceptance_rate)
    assert estimate == pytest.approx(BruteForce.of(MODELS["loopy"]).log_z, abs=sigmas() / np.sqrt(SIZE))


def test_rejection_reports_overflows_and_refuses_a_hopeless_run(monkeypatch):
    with pytest.raises(pm.TooLargeError, match="hopeless"):
        pm.sample(pm.spin_glass((10, 10), coupling=2.0, rng=0), 100, "rejection", rng=0)
    monkeypatch.setattr("perturbmax.perturb._prefixes._SLACK", -1.0)
    with pytest.warns(pm.AccuracyWarning, match="past 1"):
        run = pm.sample(FOREST, 100, "rejection", samples=20, rng=0)
    assert run.overflows > 0
    assert run.kind == "approximation"
