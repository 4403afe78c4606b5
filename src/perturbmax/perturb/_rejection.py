"""The sequential rejection sampler of Hazan, Maji and Jaakkola (2013).

W(prefix) is the expected perturbed maximum with the prefix held and noise on the rest. A pass extends its
prefix by a label with probability exp(W(longer) - W(prefix)), and otherwise starts again. The product
telescopes to exp(score - W(empty)) for any fixed W, so estimates do no harm unless a step's sum passes 1.
"""

import math
import warnings
from typing import NamedTuple

import numpy as np

from perturbmax._core import (
    AccuracyWarning,
    Floats,
    InfeasibleError,
    Integers,
    Limits,
    Progress,
    RejectionSamples,
    TooLargeError,
    UnsupportedModelError,
)
from perturbmax.perturb._sampler import PerturbMax

DEFAULT_SECONDS = 120.0
_SLACK = 2.0  # added to W for each variable left, in units of 1 / sqrt(samples), against overflows
_PROBES = 3
_SECONDS_PER_VALUE = 12e-9
_MOST_PASSES_AT_ONCE = 10**15


class _Step(NamedTuple):
    chances: Floats  # of each label
    values: Floats  # W of each longer prefix


class _Prefixes:
    """Estimates of W, each made once. All share one draw of noise, so their errors mostly cancel in a step."""

    def __init__(self, sampler: PerturbMax, samples: int, generator: np.random.Generator, limits: Limits) -> None:
        self._sampler, self._limits, model = sampler, limits, sampler.model
        shape = (samples, model.num_variables, model.max_cardinality)
        limits.check_memory(8 * 5 * math.prod(shape), "the rejection sampler")
        # A Latin hypercube: each coordinate covers its distribution evenly.
        strata = generator.permuted(np.broadcast_to(np.arange(samples)[:, None, None], shape), axis=0)
        self._noise = -np.log(-np.log((strata + generator.uniform(1e-9, 1, shape)) / samples))
        self._noise -= self._noise.mean(axis=0)
        ranges = (np.ptp(table[table > -np.inf]) for _, table in model.factors if table.max() > -np.inf)
        self._hold = 1.0 + sum(ranges) + float(np.ptp(self._noise, axis=2).sum(axis=1).max())
        self._slack = _SLACK / math.sqrt(samples)
        per_solve = getattr(sampler.solver, "seconds_per_solve", 1e-4) + math.prod(shape[1:]) * _SECONDS_PER_VALUE
        self.seconds_per_step = samples * per_solve * model.max_cardinality + 3e-4
        self.steps: dict[tuple[int, ...], _Step] = {}
        self.overflows = 0
        self.root = self._value(())
        if self.root == -np.inf:
            raise InfeasibleError

    def _value(self, prefix: tuple[int, ...]) -> float:
        model, held = self._sampler.model, len(prefix)
        if held >= model.num_variables - 1:  # the last step is exact
            ends = [prefix] if held == model.num_variables else [(*prefix, s) for s in range(model.cardinalities[-1])]
            return float(np.logaddexp.reduce(model._score_rows(np.array(ends))))
        self._limits.check_time("the rejection sampler")
        offsets = self._noise.copy()
        offsets[:, :held] = np.where(np.arange(model.max_cardinality) == np.array(prefix, int)[:, None], 0, -self._hold)
        answer = self._sampler._solve(offsets)
        if not np.all(answer.optimal):
            raise UnsupportedModelError(
                "the rejection sampler needs exact maximisers, and the solver did not prove them"
            )
        if tuple(answer.labels[0, :held].tolist()) != prefix:
            return -np.inf
        chosen = np.take_along_axis(offsets, answer.labels[..., None], axis=2).sum(axis=(1, 2))
        return float((model._score_rows(answer.labels) + chosen).mean()) + self._slack * (
            model.num_variables - 1 - held
        )

    def step(self, prefix: tuple[int, ...]) -> _Step:
        if prefix not in self.steps:
            own = self.steps[prefix[:-1]].values[prefix[-1]] if prefix else self.root
            values = np.array(
                [self._value((*prefix, s)) for s in range(self._sampler.model.cardinalities[len(prefix)])]
            )
            chances = np.exp(values - own)
            self.overflows += bool(chances.sum() > 1 + 1e-9)
            self.steps[prefix] = _Step(chances / max(1.0, chances.sum()), values)
        return self.steps[prefix]


def _probe(prefixes: _Prefixes, count: int, size: int, seconds: float, generator: np.random.Generator) -> float:
    """Walk one path that is never rejected, and refuse as soon as it shows the run to be hopeless.

    The product of its steps' survival chances is an unbiased estimate of the acceptance rate, and a prefix
    of chance p is one of about 1 / p that are alike.
    """
    prefix: tuple[int, ...] = ()
    survival, chance, path = 1.0, 1.0, []
    for _ in range(count):
        path.append((survival, chance))
        chances = prefixes.step(prefix).chances
        label = int(generator.choice(len(chances), p=chances / chances.sum()))
        survival, chance, prefix = survival * chances.sum(), chance * chances[label] / chances.sum(), (*prefix, label)
        visited = sum(min(size * reached / survival, 1 / odds) for reached, odds in path)
        if (needed := (visited + count - len(path)) * prefixes.seconds_per_step) > seconds:
            raise TooLargeError(
                f"rejection sampling is hopeless here: after {len(path)} of {count} variables only {survival:.2g} "
                f"of the passes survive, and the run would take over {needed:.0f} s; raise the time limit, "
                'or use the method "exact" or "smc"'
            )
    return survival


def sample_by_rejection(
    sampler: PerturbMax, size: int, samples: int, generator: np.random.Generator, limits: Limits
) -> RejectionSamples:
    """`samples` is the number of solves behind each estimate of W."""
    model, count = sampler.model, sampler.model.num_variables
    seconds = limits.seconds_left if limits.deadline < math.inf else DEFAULT_SECONDS
    if count * samples * getattr(sampler.solver, "seconds_per_solve", 0.0) > seconds:
        raise TooLargeError(f"rejection sampling is hopeless here: one pass would take over {seconds:.0f} s")
    prefixes = _Prefixes(sampler, samples, generator, limits)
    rate = float(np.mean([_probe(prefixes, count, size, seconds, generator) for _ in range(_PROBES)]))
    accepted: list[Integers] = [sampler._empty_labels(0)]
    passes = total = 0
    with Progress(size, "rejection sampling") as progress:
        while total < size:
            batch = min(math.ceil((size - total + 1) / rate), _MOST_PASSES_AT_ONCE)
            accepted.append(_run_passes(prefixes, count, batch, generator).astype(accepted[0].dtype))
            passes, total = passes + batch, total + len(accepted[-1])
            rate = max(total, 1) / passes
            progress.advance(len(accepted[-1]))
    if prefixes.overflows:
        warnings.warn(
            f"{prefixes.overflows} of {len(prefixes.steps)} steps had probabilities that summed past 1, so the samples "
            "are not exact; raise samples",
            AccuracyWarning,
            stacklevel=2,
        )
    return RejectionSamples(
        labels=generator.permutation(np.concatenate(accepted))[:size].reshape(size, *model.shape),
        kind="approximation" if prefixes.overflows else "exact",
        method="rejection",
        passes=passes,
        acceptance_rate=total / passes if passes else rate,
        log_z_bound=prefixes.root,
        overflows=prefixes.overflows,
    )


def _run_passes(prefixes: _Prefixes, count: int, passes: int, generator: np.random.Generator) -> Integers:
    """Passes that share a prefix move together, so the cost is that of the prefixes visited."""
    level: dict[tuple[int, ...], int] = {(): passes}
    for _ in range(count):
        splits = {
            prefix: generator.multinomial(alive, [*prefixes.step(prefix).chances, 0]) for prefix, alive in level.items()
        }
        level = {
            (*prefix, label): alive
            for prefix, split in splits.items()
            for label, alive in enumerate(split[:-1])
            if alive
        }
    return np.repeat(np.array(list(level), int).reshape(-1, count), list(level.values()), axis=0)
