"""How far the bounds on ln Z are from it: by block size, by alpha, from below, and as rejections."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import perturbmax as pm
from perturbmax import perturb
from perturbmax.experiments import Row, Seeds, Task, grid, row, setting
from perturbmax.experiments._balog import PUBLISHED, SHAPE, read_instance

_LARGEST_BLOCK = 16
BLOCKS = tuple(
    f"{rows}x{columns}"
    for rows in range(1, SHAPE[0] + 1)
    for columns in range(1, SHAPE[1] + 1)
    if rows * columns <= _LARGEST_BLOCK
)


@dataclass
class Config:
    """The keys of conf/experiment/bound_tightness.yaml."""

    instances: list[str] = setting(choices=tuple(PUBLISHED))
    blocks: list[str] = setting(choices=BLOCKS)
    block_samples: int = setting(least=2)
    alphas: list[float] = setting(least=-0.99)
    samples: int = setting(least=2)
    rejection_side: int = setting(least=1, most=4)
    rejection_couplings: list[float] = setting(least=0)
    rejection_samples: int = setting(least=1)


def tasks(config: Config) -> Iterator[Task]:
    """The bounds on the published instances, and rejection on grids small enough for it."""
    yield from grid(blocks, block=config.blocks, instance=config.instances)
    yield from grid(alphas, instance=config.instances)
    yield from grid(rejection, coupling=config.rejection_couplings)


def blocks(config: Config, seeds: Seeds, block: str, instance: str) -> Iterator[Row]:
    """The upper bound when each tile of the grid is perturbed jointly."""
    model, labels = read_instance(instance)
    rows, columns = map(int, block.split("x"))
    tiles = perturb.grid_blocks(SHAPE, (rows, columns))
    bound = pm.log_partition(model, "perturb-max", blocks=tiles, samples=config.block_samples, rng=seeds.rng)
    yield _gap("gap", bound, model, block_size=rows * columns, **labels)


def alphas(config: Config, seeds: Seeds, instance: str) -> Iterator[Row]:
    """The bounds U(alpha) and the lower bound, all from the same seed."""
    model, labels = read_instance(instance)
    sampler = pm.PerturbMax(model)
    seed = int(seeds.rng.integers(2**62))
    for alpha in config.alphas:
        with warnings.catch_warnings(action="ignore", category=pm.AccuracyWarning):  # the row says so instead
            bound = perturb.alpha_bound(sampler, alpha, samples=config.samples, rng=seed)
        quantity = "gap" if bound.kind == "upper_bound" else "gap_of_approximation"
        yield _gap(quantity, bound, model, alpha=alpha, **labels)
    lower = perturb.log_partition_lower_bound(sampler, samples=config.samples, rng=seed)
    yield _gap("lower_gap", lower, model, **labels)


def rejection(config: Config, seeds: Seeds, coupling: float) -> Iterator[Row]:
    """The acceptance rate, beside exp(ln Z - bound) for the sampler's own bound and for the tightest."""
    model = seeds.spin_glass(config.rejection_side, "attractive", coupling)
    labels = {"side": config.rejection_side}
    log_z = pm.log_partition(model, "exact").value
    run = pm.sample(model, config.rejection_samples, "rejection", rng=seeds.rng)
    assert isinstance(run, pm.RejectionSamples)
    rate = run.acceptance_rate
    yield row("acceptance_rate", "estimate", rate, math.sqrt(rate * (1 - rate) / run.passes), **labels)
    yield row("predicted_rate", "exact", math.exp(log_z - run.log_z_bound), **labels)

    bound = pm.log_partition(model, "perturb-max", samples=config.samples, rng=seeds.rng)
    ideal = math.exp(log_z - bound.value)
    yield row("rate_without_slack", "estimate", ideal, ideal * bound.stderr, **labels)
    yield row("overflows", "exact", run.overflows, **labels)

    with_full_noise = pm.log_partition(model, "gumbel-max", samples=config.samples, rng=seeds.rng)
    yield _gap("full_noise_gap", with_full_noise, model, **labels)
    yield _gap("unary_noise_gap", bound, model, **labels)


def _gap(quantity: str, bound: pm.Estimate, model: pm.Model, **labels: object) -> Row:
    gap = bound.value - pm.log_partition(model, "exact").value
    return row(quantity, "estimate", gap, bound.stderr, samples=bound.samples, **labels)
