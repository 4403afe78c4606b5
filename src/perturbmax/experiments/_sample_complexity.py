"""How fast sample means converge, and which of the talk's concentration statements hold."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

import perturbmax as pm
from perturbmax._core import Floats
from perturbmax.experiments._rows import UNKNOWN, Row, mean_row, row
from perturbmax.experiments._tasks import Seeds, Task, grid, setting
from perturbmax.perturb import deviation_radius, entropy_bound, gumbel_noise, independence_bound, tail_bound

# Mean absolute deviations by sample count, read off the figure of Orabona et al. 2014.
_ORABONA_FIGURE = {1: 88.0, 5: 39.0, 10: 26.0}
_ORABONA_SIDE = 100
_SPIKE_ROWS_AT_ONCE = 500


@dataclass
class Config:
    """The keys of conf/experiment/sample_complexity.yaml."""

    side: int = setting(least=1)
    coupling: float = setting(least=0)
    sample_counts: list[int] = setting(least=1)
    repeats: int = setting(least=2)
    sides: list[int] = setting(least=1)
    size_samples: int = setting(least=1)
    tail_sample_counts: list[int] = setting(least=1)
    tail_deviations: list[float] = setting(least=0)
    tail_repeats: int = setting(least=2)
    spike_variables: int = setting(least=1)
    spike_deviations: list[float] = setting(least=0)
    cost_couplings: list[float] = setting(least=0)
    cost_instances: int = setting(least=2)
    cost_repeats: int = setting(least=2)
    reference_samples: int = setting(least=2)
    large_side: int = setting(least=1)
    large_couplings: list[float] = setting(least=0)
    large_samples: int = setting(least=20)


class _Draws(NamedTuple):
    """Two estimators' values for single samples. The fields' names are those in the table."""

    maximum: Floats  # V
    entropy: Floats  # the talk's: the noise on the maximiser


def tasks(config: Config) -> Iterator[Task]:
    """Errors, tails and costs on spin glasses, and two models that are made to test one statement each."""
    yield from grid(large_grid, coupling=config.large_couplings)
    yield from grid(error_by_samples, samples=config.sample_counts)
    yield from grid(error_by_size, side=config.sides)
    yield from grid(tails, samples=config.tail_sample_counts)
    yield from grid(estimator_cost, coupling=config.cost_couplings, instance=range(config.cost_instances))
    yield from grid(spike_tails)
    yield from grid(one_variable)


def large_grid(config: Config, seeds: Seeds, coupling: float) -> Iterator[Row]:
    """The experiment of Orabona et al.: the plain average of V, with two Gumbel draws a variable."""
    model = seeds.spin_glass(config.large_side, "attractive", coupling, field_law="uniform")
    maxima = _draw(model, config.large_samples, seeds).maximum
    for samples, published in _ORABONA_FIGURE.items():
        labels = {"side": config.large_side, "samples": samples, "estimator": "maximum"}
        yield mean_row("mean_absolute_error", np.abs(_deviations(maxima, samples)), **labels)
        if config.large_side == _ORABONA_SIDE:
            yield row("published_error", "approximation", published, UNKNOWN, **labels)


def error_by_samples(config: Config, seeds: Seeds, samples: int) -> Iterator[Row]:
    """The error of a mean of so many samples, on one grid."""
    return _errors(config, seeds, config.side, samples)


def error_by_size(config: Config, seeds: Seeds, side: int) -> Iterator[Row]:
    """The error of a mean of a fixed number of samples, on a grid of this side."""
    return _errors(config, seeds, side, config.size_samples)


def tails(config: Config, seeds: Seeds, samples: int) -> Iterator[Row]:
    """How often a mean of so many samples strays far, on a spin glass."""
    model = seeds.spin_glass(config.side, "attractive", config.coupling)
    draws = _draw(model, samples * config.tail_repeats, seeds)
    deviations = [deviation / math.sqrt(samples) for deviation in config.tail_deviations]
    return _tails(draws, config.side**2, samples, deviations)


def estimator_cost(config: Config, seeds: Seeds, coupling: float, instance: int) -> Iterator[Row]:
    """Each estimator's bias and RMSE about its own limit, which a long run stands in for."""
    sampler = pm.PerturbMax(seeds.spin_glass(config.side, "attractive", coupling, instance))

    def plain(samples: int) -> float:
        total = sum(batch.chosen_noise().sum() for batch in sampler.batches(samples, rng=seeds.rng))
        return float(total / samples)

    def centred(samples: int) -> float:
        return float(entropy_bound(sampler, samples=samples, rng=seeds.rng).value)

    def independence(samples: int) -> float:
        return float(independence_bound(sampler, samples=samples, rng=seeds.rng).value)

    bound = centred(config.reference_samples)
    looser_bound = independence(config.reference_samples)
    for estimator, limit in ((plain, bound), (centred, bound), (independence, looser_bound)):
        for samples in config.sample_counts:
            labels = {"side": config.side, "samples": samples, "estimator": estimator.__name__}
            errors = np.array([estimator(samples) - limit for _ in range(config.cost_repeats)])
            yield mean_row("bias", errors, **labels)
            yield _rmse_row(errors, **labels)


def spike_tails(config: Config, seeds: Seeds) -> Iterator[Row]:
    """All zeros scores n ln 2 and every other labelling 0, so the maximiser is all zeros or each variable's best."""
    count = config.spike_variables
    parts_at_zeros = []
    parts_at_best = []
    for start in range(0, config.tail_repeats, _SPIKE_ROWS_AT_ONCE):
        rows = min(_SPIKE_ROWS_AT_ONCE, config.tail_repeats - start)
        noise = gumbel_noise((2, rows, count), rng=seeds.rng)
        parts_at_zeros.append(noise[0].sum(axis=1))
        parts_at_best.append(noise.max(axis=0).sum(axis=1))
    at_zeros = np.concatenate(parts_at_zeros)
    at_best = np.concatenate(parts_at_best)
    spike = at_zeros + count * math.log(2)
    draws = _Draws(maximum=np.maximum(spike, at_best), entropy=np.where(spike >= at_best, at_zeros, at_best))
    return _tails(draws, count, 1, [share * count for share in config.spike_deviations])


def one_variable(config: Config, seeds: Seeds) -> Iterator[Row]:
    """A fair coin, where the noise's mean and the steps of the variance argument can be checked alone."""
    count = config.reference_samples
    printed = -np.log(-np.log(seeds.rng.random((count, 2))))  # inverts the printed exp(-exp(-t))
    noise, fresh = gumbel_noise((2, count, 2), rng=seeds.rng)
    maxima = noise.max(axis=1)
    yield mean_row("maximum_less_log_z", printed.max(axis=1) - math.log(2), estimator="printed_law")
    yield mean_row("maximum_less_log_z", maxima - math.log(2), estimator="zero_mean_law")
    squares = (maxima - maxima.mean()) ** 2
    # A coordinate's variance is half the mean squared change when it alone is drawn again.
    with_one_redrawn = np.maximum(fresh, noise[:, ::-1])
    by_coordinate = ((maxima[:, None] - with_one_redrawn) ** 2).sum(axis=1) / 2
    yield mean_row("variance", squares, estimator="maximum", variables=1)
    yield mean_row("coordinate_variances", by_coordinate, estimator="maximum")
    yield mean_row("coordinate_variances_less_variance", by_coordinate - squares, estimator="maximum")


def _draw(model: pm.Model, count: int, seeds: Seeds) -> _Draws:
    maxima = []
    chosen_noise = []
    for batch in pm.PerturbMax(model).batches(count, rng=seeds.rng):
        maxima.append(batch.maxima())
        chosen_noise.append(batch.chosen_noise())
    return _Draws(np.concatenate(maxima), np.concatenate(chosen_noise))


def _deviations(values: Floats, samples: int) -> Floats:
    """Means of disjoint groups less the mean of all, rescaled for each group's part in that mean."""
    groups = len(values) // samples
    means = values[: groups * samples].reshape(groups, samples).mean(axis=1)
    return (means - means.mean()) * math.sqrt(groups / (groups - 1))


def _errors(config: Config, seeds: Seeds, side: int, samples: int) -> Iterator[Row]:
    labels = {"side": side, "samples": samples, "coupling": config.coupling}
    draws = _draw(seeds.spin_glass(side, "attractive", config.coupling), samples * config.repeats, seeds)
    for estimator, values in draws._asdict().items():
        yield mean_row("mean_absolute_error", np.abs(_deviations(values, samples)), estimator=estimator, **labels)
    radius = deviation_radius(variables=side**2, samples=samples)
    yield row("proved_95_percent_radius", "upper_bound", radius, estimator="maximum", **labels)
    yield mean_row("variance", _deviations(draws.maximum, 1) ** 2, estimator="maximum", **labels)


def _tails(draws: _Draws, variables: int, samples: int, deviations: list[float]) -> Iterator[Row]:
    errors = {estimator: _deviations(values, samples) for estimator, values in draws._asdict().items()}
    for deviation in deviations:
        labels = {"variables": variables, "samples": samples, "deviation": deviation}
        for estimator, error in errors.items():
            yield mean_row("upper_tail", error >= deviation, estimator=estimator, **labels)
        yield mean_row("printed_event", errors["maximum"] <= deviation, estimator="maximum", **labels)
        limit = tail_bound(deviation, variables=variables, samples=samples)
        yield row("proved_tail", "upper_bound", limit, estimator="maximum", **labels)


def _rmse_row(errors: Floats, **labels: object) -> Row:
    """Its standard error comes from that of the mean square, by the delta method."""
    mean_square = mean_row("mean_square", errors**2)
    rmse = math.sqrt(mean_square["value"])
    stderr = mean_square["stderr"] / (2 * rmse) if rmse > 0 else 0.0
    return row("rmse", "estimate", rmse, stderr, **labels)
