import math

import numpy as np
import pytest
from scipy import special, stats
from support import FALSE_ALARM, BruteForce, random_factors, sigmas

import perturbmax as pm
from perturbmax import perturb
from perturbmax._core import RunningMean
from perturbmax.experiments._balog import PUBLISHED, read_instance

MODELS = {
    "grid": pm.spin_glass((2, 3), coupling=1.5, rng=0),
    "mixed cardinalities": pm.Model(*random_factors(np.random.default_rng(3))).condition({0: 1}),
}
INDEPENDENT = pm.pairwise_model(np.random.default_rng(0).normal(size=(5, 3)), [], np.zeros((3, 3)))


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_estimates_match_brute_force_on_numpys_noise(model):
    truth, count = BruteForce.of(model), 40_000
    noise = np.random.default_rng(1).gumbel(-np.euler_gamma, size=(count, model.num_variables, model.max_cardinality))
    scores = truth.perturbed(noise)
    best = scores.argmax(axis=1)
    chosen = np.eye(model.max_cardinality)[truth.labels[best]]
    sampler = pm.PerturbMax(model)
    for estimator, values in [
        (perturb.log_partition_bound, scores.max(axis=1)),
        (perturb.entropy_bound, scores.max(axis=1) - truth.scores[best]),
        (perturb.perturbed_marginals, chosen),
        (perturb.uncertainty, (chosen * noise).sum(axis=2)),
    ]:
        ours, theirs = estimator(sampler, samples=count, rng=2), values.mean(axis=0)
        margin = sigmas(theirs.size) * np.hypot(np.ravel(ours.stderr), np.ravel(stats.sem(values)))
        assert (np.abs(np.ravel(ours.value) - theirs.ravel()) <= margin).all(), estimator


def test_everything_is_exact_for_independent_variables():
    truth, sampler = BruteForce.of(INDEPENDENT), pm.PerturbMax(INDEPENDENT)
    assert truth.p_value(sampler.sample(100_000, rng=0)) > FALSE_ALARM
    for estimator, value in [
        (perturb.log_partition_bound, truth.log_z),
        (perturb.entropy_bound, truth.entropy),
        (perturb.independence_bound, truth.entropy),
    ]:
        estimate = estimator(sampler, samples=200_000, rng=1)
        assert estimate.value == pytest.approx(value, abs=sigmas() * estimate.stderr)


def test_the_entropy_bound_lies_between_the_entropy_and_the_independence_bound():
    sampler = pm.PerturbMax(MODELS["grid"])
    frequencies = np.bincount(BruteForce.of(sampler.model).index(sampler.sample(500_000, rng=0))) / 500_000
    ours, classical = (f(sampler, samples=100_000, rng=1) for f in (perturb.entropy_bound, perturb.independence_bound))
    margin = sigmas() * math.hypot(ours.stderr, classical.stderr)
    assert special.entr(frequencies).sum() + margin < ours.value < classical.value - margin


def test_the_plug_in_reads_low_so_it_is_not_called_a_bound():
    fair_coins = pm.PerturbMax(pm.grid_model(np.zeros((30, 30, 2)), 0.0, 0.0))
    estimate = perturb.independence_bound(fair_coins, samples=20, rng=0)
    assert estimate.kind == "approximation"
    expected = 900 * 2 * stats.binom(20, 0.5).expect(lambda heads: special.entr(heads / 20))
    assert expected < 900 * math.log(2) - sigmas() * estimate.stderr
    assert estimate.value == pytest.approx(expected, abs=sigmas() * estimate.stderr)


@pytest.mark.parametrize("estimator", [perturb.log_partition_bound, perturb.entropy_bound, perturb.independence_bound])
def test_standard_errors_match_the_spread_of_repeated_runs(estimator):
    sampler, repeats = pm.PerturbMax(MODELS["grid"]), 1000
    runs = [estimator(sampler, samples=400, rng=seed) for seed in range(repeats)]
    ratio = np.var([run.value for run in runs], ddof=1) / np.mean([run.stderr**2 for run in runs])
    assert ratio == pytest.approx(1, abs=sigmas() * math.sqrt(2 / repeats))


@pytest.mark.parametrize("samples", [1, 2, 5])
@pytest.mark.parametrize("batch_seconds", [1e-12, 1.0])
def test_the_centred_estimator_is_unbiased_however_it_is_batched(monkeypatch, samples, batch_seconds):
    monkeypatch.setattr("perturbmax._core.Budget.BATCH", batch_seconds)
    model = pm.Model([2] * 4, [((v,), [0, v]) for v in range(4)])
    sampler = pm.PerturbMax(model, "graph-cut")
    values = [perturb.entropy_bound(sampler, samples=samples, rng=seed).value for seed in range(1500)]
    assert np.mean(values) == pytest.approx(BruteForce.of(model).entropy, abs=sigmas() * stats.sem(values))


def test_a_point_mass_has_no_uncertainty():
    model = pm.spin_glass((2, 2), rng=0).condition(dict.fromkeys(range(4), 1))
    assert pm.entropy(model, "perturb-max", samples=10, rng=0).value == 0


@pytest.mark.parametrize("name", ["attractive-1.00", "attractive-3.00", "mixed-1.67"])
def test_the_gap_that_balog_et_al_published(name):
    model, _ = read_instance(name)
    bound = pm.log_partition(model, "perturb-max", samples=10_000, rng=0)
    gap = bound.value - pm.log_partition(model).value
    # Their error is not published; allow them as much as ours.
    assert gap == pytest.approx(float(PUBLISHED[name]["upper_bound_gap"]), abs=sigmas() * math.sqrt(2) * bound.stderr)


def test_interval_and_certificate_cover():
    """Independent variables make the bound tight, which is the hardest case for the certificate."""
    log_z, sampler, repeats = BruteForce.of(INDEPENDENT).log_z, pm.PerturbMax(INDEPENDENT), 2000
    runs = [perturb.log_partition_bound(sampler, samples=3, rng=seed, confidence=0.8) for seed in range(repeats)]
    misses = sum(run.certificate < log_z for run in runs)
    assert 0 < misses < stats.binom.isf(FALSE_ALARM, repeats, 0.2)
    assert sum(not run.interval[0] < log_z < run.interval[1] for run in runs) < 0.2 * repeats


def test_the_radii_and_the_tail_bound_agree_with_their_formulas():
    sizes = {"variables": 100, "samples": 50}
    radius = perturb.deviation_radius(**sizes)
    assert radius == pytest.approx(math.sqrt(20 * 100 / 50 * math.log(40)))
    assert 2 * perturb.tail_bound(radius, **sizes) == pytest.approx(0.05)
    assert perturb.tail_bound(300, variables=1000, samples=1) == pytest.approx(0.011, abs=5e-4)
    assert radius / perturb.certificate_radius(**sizes, confidence=0.975) == pytest.approx(2.47, abs=0.005)


@pytest.mark.parametrize("variables", [1, 25, 10**4, 10**8])
@pytest.mark.parametrize("samples", [1, 100, 10**9])
@pytest.mark.parametrize("confidence", [0.5, 0.95, 1 - 1e-12])
def test_the_sharp_radius_is_chernoffs_and_below_orabonas(variables, samples, confidence):
    sizes = {"variables": variables, "samples": samples}
    radius = perturb.sharp_radius(**sizes, confidence=confidence)
    tilts = special.expit(np.linspace(-25, 10, 20001))
    powers = np.arange(2, 40)[:, None]
    series = (special.zeta(powers) * tilts**powers / powers).sum(axis=0)
    cumulants = np.where(tilts < 0.3, series, special.gammaln(1 - tilts) - np.euler_gamma * tilts)
    on_a_grid = ((variables * samples * cumulants + math.log(2 / (1 - confidence))) / (samples * tilts)).min()
    assert radius == pytest.approx(on_a_grid, rel=1e-6)
    assert radius < perturb.deviation_radius(**sizes, confidence=confidence)
    assert 2 * perturb.sharp_tail_bound(radius, **sizes) == pytest.approx(1 - confidence, rel=1e-5)


@pytest.mark.parametrize("confidence", [0.5, 0.95, 0.999999])
def test_the_sharp_radius_covers_one_gumbel_variable_where_a_normal_one_need_not(confidence):
    law = stats.gumbel_r(-np.euler_gamma)
    radius = perturb.sharp_radius(variables=1, samples=1, confidence=confidence)
    assert max(law.sf(radius), law.cdf(-radius)) <= (1 - confidence) / 2
    normal_radius = math.sqrt(2 * law.var() * math.log(2 / (1 - confidence)))
    assert (law.sf(normal_radius) > (1 - confidence) / 2) == (confidence > 0.99)


def test_the_interval_has_the_sharp_radius():
    bound = perturb.log_partition_bound(pm.PerturbMax(pm.spin_glass((5, 5), rng=0)), samples=100, rng=0)
    assert np.subtract(bound.interval, bound.value) == pytest.approx([-1.76, 1.76], abs=0.005)


def test_running_mean_under_a_large_offset():
    values = 1e9 + np.random.default_rng(0).normal(size=100)
    running = RunningMean()
    for part in np.split(values, [1, 2, 50]):
        running.add(part)
    assert (running.mean, running.stderr) == pytest.approx((values.mean(), stats.sem(values)), abs=1e-6, rel=0)
