import numpy as np
import pytest
from scipy import signal, stats
from support import CASES, FALSE_ALARM, BruteForce, random_factors

import perturbmax as pm
from perturbmax.mcmc._diagnostics import effective_samples

RNG = np.random.default_rng(0)
POTTS = pm.grid_model(RNG.normal(size=(2, 3, 3)), RNG.random((2, 2)), RNG.random((1, 3))).condition({0: 2})
MIXED = pm.pairwise_model(RNG.normal(size=(4, 2)), [(0, 1), (2, 1), (2, 3), (3, 0)], 0.7 * RNG.normal(size=(4, 2, 2)))
GENERAL = pm.Model(
    [2, 3, 2], [((2, 0, 1), np.where(np.arange(12).reshape(2, 2, 3) == 4, -np.inf, RNG.normal(size=(2, 2, 3))))]
)
CHAINS = ["gibbs", "metropolis", "swendsen-wang"]


@pytest.mark.parametrize(
    ("method", "model"),
    [(method, model) for method in CHAINS for model in (POTTS, MIXED)] + [("gibbs", GENERAL), ("metropolis", GENERAL)],
)
def test_a_mixed_chain_follows_the_gibbs_distribution(method, model):
    truth = BruteForce.of(model)
    run = pm.sample(model, 30_000, method, thin=60, rng=0)
    assert (run.mixed, run.kind, run.labels.shape) == (True, "estimate", (30_000, *model.shape))
    assert truth.p_value(run.labels) > FALSE_ALARM
    estimate = pm.marginals(model, method, samples=100_000, rng=0)
    margin = stats.t.isf(FALSE_ALARM / 2 / truth.marginals.size, 15) * estimate.stderr + 1e-12
    assert (np.abs(estimate.value - truth.marginals.reshape(margin.shape)) <= margin).all()


def test_a_sticky_model_warns_for_gibbs_and_not_for_clusters():
    model = pm.read_uai(CASES / "sticky_chain.uai")
    with pytest.warns(pm.AccuracyWarning, match="have not mixed"):
        assert pm.marginals(model, "gibbs", samples=3200, rng=0).r_hat > 1.05
    assert pm.marginals(model, "swendsen-wang", rng=0).mixed


def test_swendsen_wang_refuses_other_edges():
    for model in (pm.grid_model(np.zeros((1, 2, 3)), -1.0, 0.0), pm.Model(*random_factors(RNG, count=20))):
        with pytest.raises(pm.UnsupportedModelError, match="Swendsen-Wang needs"):
            pm.marginals(model, "swendsen-wang")


@pytest.mark.parametrize("correlation", [0.0, 0.5, 0.9])
def test_effective_sample_size_of_an_autoregression(correlation):
    trace = signal.lfilter([1], [1, -correlation], np.random.default_rng(0).normal(size=(50_000, 16)), axis=0)
    assert effective_samples(trace) == pytest.approx(trace.size * (1 - correlation) / (1 + correlation), rel=0.1)
