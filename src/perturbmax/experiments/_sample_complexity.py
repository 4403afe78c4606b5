"""How fast sample means converge, and which of the talk's concentration statements hold."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

import perturbmax as pm
from perturbmax._core import Floats
from perturbmax.experiments._rows import UNKNOWN, Row, mean_row, row
from perturbmax.experiments._tasks import Seeds, Task, grid, setting
from perturbmax.perturb import (
    deviation_radius,
    entropy_bound,
    gumbel_noise,
    perturbed_marginals,
    sharp_radius,
    sharp_tail_bound,
    tail_bound,
)

# Mean absolute deviations by sample count, read off the figure of Orabona et al. 2014.
_ORABONA_FIGURE = {1: 88.0, 5: 39.0, 10: 26.0}
_ORABONA_SIDE = 100
_SPOKE_TABLE = [[math.log(2), -50.0], [0.0, 0.0]]  # by the hub's label, and then the leaf's
_ONE_VARIABLE_DEVIATIONS = [float(deviation) for deviation in range(11)]
_VARIANCE_SAMPLES_A_REPEAT = 20
_CONFIDENCE = 0.95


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
    variance_couplings: list[float] = setting(least=0, default=[0.0, 0.5, 1.0, 2.0, 4.0])


class _Draws(NamedTuple):
    """Two estimators' values for single samples. The fields' names are those in the table."""

    maximum: Floats  # V
    entropy: Floats  # the talk's: the noise on the maximiser


def tasks(config: Config) -> Iterator[Task]:
    """Errors, tails and costs on spin glasses, and models that are made to test one statement each."""
    yield from grid(large_grid, coupling=config.large_couplings)
    yield from grid(error_by_samples, samples=config.sample_counts)
    yield from grid(error_by_size, side=config.sides)
    yield from grid(tails, samples=config.tail_sample_counts)
    yield from grid(estimator_cost, coupling=config.cost_couplings, instance=range(config.cost_instances))
    yield from grid(spike_tails)
    yield from grid(one_variable)
    yield from grid(one_variable_tails)
    yield from grid(variance_by_coupling, coupling=config.variance_couplings, instance=range(config.cost_instances))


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

    def plain(samples: int, repeats: int) -> Floats:
        chosen = [batch.chosen_noise() for batch in sampler.batches(samples * repeats, rng=seeds.rng)]
        return np.concatenate(chosen).reshape(repeats, samples).mean(axis=1)

    def centred(samples: int, repeats: int) -> Floats:
        return np.array([entropy_bound(sampler, samples=samples, rng=seeds.rng).value for _ in range(repeats)])

    def independence(samples: int, repeats: int) -> Floats:
        """The value of `independence_bound`, without the second pass that its standard error takes."""
        marginals = [perturbed_marginals(sampler, samples=samples, rng=seeds.rng).value for _ in range(repeats)]
        return special.entr(marginals).reshape(repeats, -1).sum(axis=1)

    bound = centred(config.reference_samples, 1)
    looser_bound = independence(config.reference_samples, 1)
    for estimator, limit in ((plain, bound), (centred, bound), (independence, looser_bound)):
        for samples in config.sample_counts:
            labels = {"side": config.side, "samples": samples, "estimator": estimator.__name__}
            errors = estimator(samples, config.cost_repeats) - limit
            yield mean_row("bias", errors, **labels)
            yield _rmse_row(errors, **labels)


def spike_tails(config: Config, seeds: Seeds) -> Iterator[Row]:
    """An attractive star. The hub's label 0 pins every leaf, and is worth as much as their freedom under label 1.

    So about half of the samples have noise of about 0 on their maximiser, and the others of about n ln 2.
    """
    count = config.spike_variables
    spokes = [(0, leaf) for leaf in range(1, count)]
    model = pm.pairwise_model(np.zeros((count, 2)), spokes, _SPOKE_TABLE)
    draws = _draw(model, config.tail_repeats, seeds)
    return _tails(draws, count, 1, [share * count for share in config.spike_deviations])


def one_variable_tails(config: Config, seeds: Seeds) -> Iterator[Row]:
    """V is then one Gumbel variable, whose tail is the heaviest that the bounds must cover."""
    draws = _draw(pm.Model([2], []), config.reference_samples, seeds)
    return _tails(draws, 1, 1, _ONE_VARIABLE_DEVIATIONS)


def variance_by_coupling(config: Config, seeds: Seeds, coupling: float, instance: int) -> Iterator[Row]:
    """Var V on a mixed spin glass. Without couplings it is n pi^2/6, the most that it can be."""
    model = seeds.spin_glass(config.side, "mixed", coupling, instance)
    maxima = _draw(model, config.repeats * _VARIANCE_SAMPLES_A_REPEAT, seeds).maximum
    yield mean_row("variance", _deviations(maxima, 1) ** 2, estimator="maximum", side=config.side)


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
    errors = np.abs(_deviations(draws.maximum, samples))
    yield _quantile_row("measured_95_percent_radius", errors, estimator="maximum", **labels)
    for quantity, bound in (("proved_95_percent_radius", deviation_radius), ("sharp_95_percent_radius", sharp_radius)):
        radius = bound(variables=side**2, samples=samples, confidence=_CONFIDENCE)
        yield row(quantity, "upper_bound", radius, estimator="maximum", **labels)
    yield mean_row("variance", _deviations(draws.maximum, 1) ** 2, estimator="maximum", **labels)


def _tails(draws: _Draws, variables: int, samples: int, deviations: list[float]) -> Iterator[Row]:
    errors = {estimator: _deviations(values, samples) for estimator, values in draws._asdict().items()}
    for deviation in deviations:
        labels = {"variables": variables, "samples": samples, "deviation": deviation}
        for estimator, error in errors.items():
            yield mean_row("upper_tail", error >= deviation, estimator=estimator, **labels)
        yield mean_row("printed_event", errors["maximum"] <= deviation, estimator="maximum", **labels)
        for quantity, bound in (("proved_tail", tail_bound), ("sharp_tail", sharp_tail_bound)):
            limit = bound(deviation, variables=variables, samples=samples)
            yield row(quantity, "upper_bound", limit, estimator="maximum", **labels)
        # What the bound would be if V had a normal tail. It has not, so this is the tests' negative control.
        normal = math.exp(-3 * samples * deviation**2 / (math.pi**2 * variables))
        yield row("normal_tail", "approximation", normal, estimator="maximum", **labels)


def _quantile_row(quantity: str, errors: Floats, **labels: object) -> Row:
    """Its standard error comes from that of the share of errors below it."""
    spread = math.sqrt(_CONFIDENCE * (1 - _CONFIDENCE) / len(errors))
    low, middle, high = np.quantile(errors, [_CONFIDENCE - spread, _CONFIDENCE, min(_CONFIDENCE + spread, 1.0)])
    return row(quantity, "estimate", middle, (high - low) / 2, **labels)


def _rmse_row(errors: Floats, **labels: object) -> Row:
    """Its standard error comes from that of the mean square, by the delta method."""
    mean_square = mean_row("mean_square", errors**2)
    rmse = math.sqrt(mean_square["value"])
    stderr = mean_square["stderr"] / (2 * rmse) if rmse > 0 else 0.0
    return row("rmse", "estimate", rmse, stderr, **labels)
