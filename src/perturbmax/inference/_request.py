"""A verb's checked options, the engines that they configure, and the choice among methods."""

import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar

from perturbmax._core import (
    FallbackWarning,
    InvalidInputError,
    Limits,
    RandomSource,
    TooLargeError,
    as_count,
    as_generator,
    check_choice,
)
from perturbmax.model._model import Model, check_model
from perturbmax.perturb import PerturbMax
from perturbmax.solvers._choice import prepare_within
from perturbmax.solvers._protocol import SolverChoice

if TYPE_CHECKING:
    import numpy as np

    from perturbmax.mcmc._chains import ChainRun
    from perturbmax.mcmc._smc import Population

T = TypeVar("T")
DEFAULT_SAMPLES = 1000
DEFAULT_CHAIN_SAMPLES = 16_000
CHAIN_METHODS = ("gibbs", "metropolis", "swendsen-wang")
_EXACT_SHARE = 0.7  # of a time limit: "auto" keeps the rest for its fallback
_PATIENCE_SECONDS = 45.0  # modelled: with no time limit, "auto" prefers an estimate to a longer elimination


@dataclass(frozen=True)
class Request:
    model: Model
    limits: Limits
    rng: RandomSource
    samples: int | None
    solver: SolverChoice
    threads: int
    steps: int | None
    blocks: Sequence[Any] | None = None
    thin: int = 1
    alpha: float = 0.0
    size: int = 0
    pairs: Any = None

    def __post_init__(self) -> None:
        check_model(self.model)
        as_count(self.threads, "threads")
        as_count(self.thin, "thin")
        as_count(self.size, "size", least=0)
        if self.samples is not None:
            as_count(self.samples, "samples")
        if self.steps is not None:
            as_count(self.steps, "steps")
        if self.rng is not None:
            as_generator(self.rng)

    def generator(self) -> "np.random.Generator":
        return as_generator(self.rng)

    def sampler(self, solves: int) -> PerturbMax:
        solver = (
            self.solver
            if self.blocks is not None
            else prepare_within(self.model, self.solver, max(solves, 1), self.limits)
        )
        seconds = None if self.limits.deadline == math.inf else max(self.limits.seconds_left, 1e-9)
        return PerturbMax(self.model, solver, blocks=self.blocks, memory_limit=self.limits.memory, time_limit=seconds)

    def perturbed(self, estimator: Callable[..., T], *arguments: Any) -> T:
        samples = self.samples or DEFAULT_SAMPLES
        return estimator(self.sampler(samples), *arguments, samples=samples, rng=self.rng, threads=self.threads)

    def population(self, particles: int | None = None) -> "Population":
        from perturbmax.mcmc._smc import run_smc

        return run_smc(self.model, self.samples or particles, self.steps, self.generator(), self.threads, self.limits)

    def chains(self, method: str, samples: int, *, keep: bool) -> "ChainRun":
        from perturbmax.mcmc._chains import run_chains

        return run_chains(self.model, method, samples, self.generator(), self.limits, thin=self.thin, keep=keep)

    def answer(self, method: str, methods: Mapping[str, Callable[["Request"], T]], *, last_resort: bool = True) -> T:
        """`last_resort` lets "auto" end on perturb-max, for a model too large even for SMC."""
        check_choice(method, ("auto", *methods), "method")
        if (self.blocks is not None or self.alpha) and method not in ("perturb-max", "lower-bound"):
            raise InvalidInputError(f'blocks and alpha belong to the method "perturb-max", not to "{method}"')
        if method != "auto":
            return methods[method](self)
        try:
            return methods["exact"](
                replace(self, limits=replace(self.limits.share(_EXACT_SHARE), patience=_PATIENCE_SECONDS))
            )
        except TooLargeError as error:
            refusal = str(error)
        try:
            result, instead = methods["smc"](self), "an estimate by sequential Monte Carlo"
        except TooLargeError:
            if not last_resort:
                raise
            result, instead = methods["perturb-max"](self), "from perturb-max, which is biased"
        warnings.warn(f"{refusal}; the answer is {instead}", FallbackWarning, stacklevel=3)
        return result
