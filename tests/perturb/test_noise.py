import numpy as np
import pytest
from scipy import stats
from support import FALSE_ALARM, sigmas

from perturbmax._core import draw_noise, new_key
from perturbmax.perturb import gumbel_noise

LAWS = {False: stats.gumbel_r(-np.euler_gamma), True: stats.logistic()}
GOLDEN, MASK = 0x9E3779B97F4A7C15, 2**64 - 1


def splitmix(state):
    state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 & MASK
    state = (state ^ state >> 27) * 0x94D049BB133111EB & MASK
    return state ^ state >> 31


def key_whose_first_output_is(bits):
    def unshift(value, shift):
        return value ^ value >> shift ^ value >> 2 * shift

    state = unshift(bits, 31) * pow(0x94D049BB133111EB, -1, 2**64) & MASK
    state = unshift(state, 27) * pow(0xBF58476D1CE4E5B9, -1, 2**64) & MASK
    return (unshift(state, 30) - GOLDEN) & MASK


def quantile(bits, logistic):
    uniform = ((bits >> 12) + 0.5) / 2**52
    return np.log(uniform / (1 - uniform)) if logistic else -np.log(-np.log(uniform)) - np.euler_gamma


@pytest.mark.parametrize("logistic", LAWS)
def test_each_draw_is_the_exact_quantile_of_splitmix64(logistic):
    expected = [quantile(splitmix((77 + GOLDEN * number) & MASK), logistic) for number in range(6, 3006)]
    np.testing.assert_allclose(draw_noise(77, 5, (3000,), logistic=logistic), expected, rtol=1e-14, atol=2e-15)


@pytest.mark.parametrize("logistic", LAWS)
@pytest.mark.parametrize("bits", [0, 1 << 20, 1 << 40, MASK - (1 << 30), MASK])
def test_the_far_tails_are_not_truncated(logistic, bits):
    value = draw_noise(key_whose_first_output_is(bits), 0, (1,), logistic=logistic)[0]
    assert value == pytest.approx(quantile(bits, logistic), rel=1e-14)


@pytest.mark.parametrize("logistic", LAWS)
def test_the_law_and_both_its_tails(logistic):
    law, values = LAWS[logistic], draw_noise(new_key(0), 0, (20_000_000,), logistic=logistic)
    assert stats.kstest(values[:1_000_000], law.cdf).pvalue > FALSE_ALARM
    for share in (1e-3, 1e-5, 1e-6):
        for count in ((values < law.ppf(share)).sum(), (values > law.isf(share)).sum()):
            assert stats.binomtest(count, len(values), share).pvalue > FALSE_ALARM / 6
    for lag in (1, 16, 25):
        assert abs(np.corrcoef(values[lag:], values[:-lag])[0, 1]) < sigmas(3) / np.sqrt(len(values))


def test_our_noise_has_mean_zero_and_the_printed_law_does_not():
    count = 1_000_000
    margin = sigmas() * np.pi / np.sqrt(6 * count)
    assert gumbel_noise(count, rng=0).mean() == pytest.approx(0, abs=margin)
    assert stats.gumbel_r.rvs(size=count, random_state=0).mean() == pytest.approx(np.euler_gamma, abs=margin)
