"""Other noise than Gumbel's, against closed forms and brute force."""

import math
import pickle

import numpy as np
import pytest
from scipy import special, stats
from support import CASES, BruteForce, sigmas

import perturbmax as pm
from perturbmax import perturb

GLASS = pm.spin_glass((2, 3), labels=3, coupling=1.5, attractive=False, rng=0)
COIN = pm.Model([2], [((0,), [0.0, 0.7])])
ZERO_MEAN_GUMBEL = stats.gumbel_r(-np.euler_gamma)
LAWS = [("gumbel", ZERO_MEAN_GUMBEL), ("logistic", stats.logistic), ("normal", stats.norm), (stats.t(5), stats.t(5))]
SAMPLES = 40_000


@pytest.mark.parametrize(("noise", "law"), LAWS)
def test_the_noise_follows_its_law_and_the_labels_maximise_it(noise, law):
    (batch,) = pm.PerturbMax(GLASS, noise=noise, scale=2.5).batches(300, rng=0)
    assert stats.kstest(batch.noise.ravel() / 2.5, law.cdf).pvalue > 1e-4
    assert stats.kstest(batch.noise.ravel() / 2, law.cdf).pvalue < 1e-4
    labellings = np.indices([3] * 6).reshape(6, -1).T
    scores = GLASS.score(labellings.reshape(-1, 2, 3)) + batch.noise[:, np.arange(6), labellings].sum(axis=2)
    np.testing.assert_array_equal(batch.labels, labellings[scores.argmax(axis=1)])


@pytest.mark.parametrize("solver", ["auto", "grid-cut"])
@pytest.mark.parametrize(
    ("noise", "scale", "chance"),
    [("gumbel", 2, special.expit(0.35)), ("normal", 0.5, special.ndtr(0.7 / (0.5 * math.sqrt(2))))],
)
def test_independent_coins_have_their_closed_form(solver, noise, scale, chance):
    coins = pm.grid_model(np.broadcast_to([0.0, 0.7], (10, 10, 2)), 0.0, 0.0)
    sampler = pm.PerturbMax(coins, solver, noise=noise, scale=scale)
    tolerance = sigmas(2) * math.sqrt(chance * (1 - chance) / 100_000)
    assert abs(chance - special.expit(0.7)) > 2 * tolerance
    assert sampler.sample(1000, rng=0).mean() == pytest.approx(chance, abs=tolerance)
    marginals = perturb.perturbed_marginals(sampler, samples=1000, rng=1).value
    assert marginals[..., 1].mean() == pytest.approx(chance, abs=tolerance)


def test_the_expected_maximum_of_two_normal_variables():
    gap = 0.7 / math.sqrt(2)
    expected = 0.7 * special.ndtr(gap) + math.sqrt(2) * stats.norm.pdf(gap)
    found = pm.log_partition(COIN, pm.Perturbed(noise="normal", samples=SAMPLES), rng=0)
    assert found.value == pytest.approx(expected, abs=sigmas() * found.stderr)
    # Called a bound, it would be a false one.
    assert found.value + sigmas() * found.stderr < pm.log_partition(COIN).value
    assert (found.kind, found.interval, found.certificate) == ("approximation", (-math.inf, math.inf), math.inf)


@pytest.mark.parametrize("model", [COIN, GLASS], ids=["coin", "glass"])
@pytest.mark.parametrize(
    ("noise", "scale", "bounds"),
    [
        ("gumbel", 1, "upper alpha lower entropy"),
        ("gumbel", 2, "upper alpha entropy"),
        ("gumbel", 0.5, "lower entropy"),
        ("logistic", 1, "upper entropy"),
        ("logistic", 0.5, "entropy"),
        ("normal", 1, ""),
        (ZERO_MEAN_GUMBEL, 1, ""),
    ],
)
def test_only_a_proved_bound_is_called_one_and_it_holds(model, noise, scale, bounds):
    sampler = pm.PerturbMax(model, noise=noise, scale=scale)
    log_z = BruteForce.of(model).log_z
    _, counts = np.unique(sampler.sample(SAMPLES, rng=0).reshape(SAMPLES, -1), axis=0, return_counts=True)
    surprise = np.repeat(-np.log(counts / SAMPLES), counts)
    options = {"samples": SAMPLES, "rng": 1}
    results = {
        "upper": (perturb.log_partition_bound(sampler, **options), log_z, 0),
        "alpha": (perturb.alpha_bound(sampler, 0.1, **options), log_z, 0),
        "lower": (perturb.log_partition_lower_bound(sampler, **options), log_z, 0),
        "entropy": (perturb.entropy_bound(sampler, **options), surprise.mean(), stats.sem(surprise)),
    }
    assert [name for name, (result, *_) in results.items() if result.kind != "approximation"] == bounds.split()
    for name in bounds.split():
        result, truth, error = results[name]
        margin = truth - result.value if result.kind == "lower_bound" else result.value - truth
        assert margin > -sigmas(4) * math.hypot(result.stderr, error)


def test_a_scale_is_a_temperature():
    halved = pm.grid_model(GLASS.unary / 2, GLASS.weights["horizontal"] / 2, GLASS.weights["vertical"] / 2)
    shift = GLASS.score(np.zeros((2, 3), int)) - 2 * halved.score(np.zeros((2, 3), int))
    hot, plain = pm.PerturbMax(GLASS, scale=2), pm.PerturbMax(halved)
    np.testing.assert_array_equal(hot.sample(500, rng=0), plain.sample(500, rng=0))
    for estimator in (perturb.entropy_bound, perturb.uncertainty):
        np.testing.assert_allclose(*(estimator(each, samples=500, rng=0).value for each in (hot, plain)))
    ours, theirs = (perturb.log_partition_bound(each, samples=500, rng=0) for each in (hot, plain))
    assert [*ours.interval, ours.certificate] == pytest.approx(
        2 * np.array([*theirs.interval, theirs.certificate]) + shift
    )
    ours, theirs = (perturb.alpha_bound(each, 0.2, samples=500, rng=0) for each in (hot, plain))
    assert (ours.value, ours.stderr) == pytest.approx((2 * theirs.value + shift, 2 * theirs.stderr))


@pytest.mark.parametrize("samples", [1, 100])
def test_the_entropy_estimate_ignores_where_the_noise_is_centred(samples):
    samplers = (pm.PerturbMax(GLASS, noise=stats.norm(centre), scale=3) for centre in (0, 5))
    first, second = (perturb.entropy_bound(sampler, samples=samples, rng=0).value for sampler in samplers)
    assert first == pytest.approx(second)


@pytest.mark.parametrize("noise", ["normal", stats.laplace, stats.cauchy()])
def test_threads_and_pickling_change_no_sample(noise):
    sampler = pm.PerturbMax(pm.spin_glass((12, 12), rng=0), noise=noise, scale=0.8)
    copy = pickle.loads(pickle.dumps(sampler))
    np.testing.assert_array_equal(sampler.sample(3000, rng=0), copy.sample(3000, rng=0, threads=2))


def test_huge_noise_outweighs_a_penalty():
    model = pm.Model([2, 2], [((0, 1), [[0, -1e20], [-1e20, 0]])])
    labels = pm.PerturbMax(model, scale=1e30).sample(200, rng=0)
    assert stats.binomtest(int((labels[:, 0] != labels[:, 1]).sum()), 200).pvalue > 1e-4


@pytest.mark.parametrize(
    "noise",
    ["gaussian", None, 3, np.random.normal, stats.t, stats.poisson(30), stats.norm([0, 1, 2]), stats.norm(0, -1)],
)
def test_what_is_no_law_is_refused(noise):
    with pytest.raises(pm.InvalidInputError, match="noise must be one of gumbel, logistic, normal"):
        pm.PerturbMax(COIN, noise=noise)


@pytest.mark.parametrize("scale", [0, -1, math.nan, math.inf, 1e200, "1"])
def test_a_bad_scale_is_refused(scale):
    with pytest.raises(pm.InvalidInputError, match="scale must be"):
        pm.PerturbMax(COIN, scale=scale)


@pytest.mark.parametrize("estimator", [perturb.log_partition_bound, perturb.entropy_bound])
def test_noise_with_no_mean_has_no_expected_maximum(estimator):
    with pytest.raises(pm.InvalidInputError, match="no finite mean"):
        estimator(pm.PerturbMax(COIN, noise=stats.cauchy), samples=10)


def test_the_command_line_claims_no_bound_for_normal_noise(cli):
    status, out, _ = cli(
        "logz", CASES / "table_order.uai", "--method", "perturb-max", "--noise", "normal", "--scale", 2
    )
    assert (status, "approximation" in out, "probability" in out) == (0, True, False)


def test_a_potts_glass_scores_its_fields_and_agreements():
    model = pm.spin_glass((40, 50), labels=4, field=2, coupling=3, rng=0)
    labels = np.random.default_rng(0).integers(4, size=(40, 50))
    across, down = (model.weights[direction] / 2 for direction in ("horizontal", "vertical"))
    expected = np.take_along_axis(model.unary, labels[..., None], 2).sum()
    expected += np.where(labels[:, 1:] == labels[:, :-1], across, -across).sum()
    expected += np.where(labels[1:] == labels[:-1], down, -down).sum()
    assert model.score(labels) == pytest.approx(expected)
    assert stats.kstest(model.unary.ravel(), stats.norm(0, 2).cdf).pvalue > 1e-4
    assert stats.kstest(across.ravel(), stats.uniform(0, 3).cdf).pvalue > 1e-4
    with pytest.raises(pm.InvalidInputError, match="labels must be"):
        pm.spin_glass((2, 2), labels=1)
