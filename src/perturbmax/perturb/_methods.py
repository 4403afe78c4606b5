"""The methods "perturb-max" and "lower-bound"."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

from perturbmax._core import Cost, Estimate, Price, Rank, Samples
from perturbmax.method import Method, Run, count_option, option
from perturbmax.model import Model
from perturbmax.perturb._blocks import Blocks
from perturbmax.perturb._estimators import entropy_bound, perturbed_marginals, perturbed_pair_marginals
from perturbmax.perturb._laws import NOISES, Noise, as_law, as_scale, check_noise
from perturbmax.perturb._partition_bounds import alpha_bound, check_alpha, log_partition_lower_bound
from perturbmax.perturb._sampler import PerturbMax
from perturbmax.solvers import SOLVER_NAMES, SolverChoice

DEFAULT_SAMPLES = 1000


def solver_option() -> Any:
    """The field of a method that runs on a MAP solver."""
    return option("auto", f"the MAP solver: {', '.join(SOLVER_NAMES)}", parse=str)


def _finishing_seconds(run: Run) -> float:
    """Modelled, for turning counts into frequencies and their standard errors."""
    return 0.0 if run.verb == "sample" else run.result_bytes / 16 * Price.ARRAY_ENTRY


@dataclass(frozen=True, kw_only=True)
class _UnaryNoise(Method):
    """A method that reads its answer off one `PerturbMax`."""

    reads_penalties: ClassVar[bool] = True

    samples: int | None = count_option(
        None, "how many samples to draw", verbs=("log_partition", "marginals", "pair_marginals", "entropy")
    )
    solver: SolverChoice = solver_option()
    blocks: Blocks | None = option(None, "variables to perturb jointly")
    noise: Noise = option("gumbel", f"the noise: {', '.join(NOISES)}", parse=str, check=check_noise)
    scale: float = option(1.0, "multiplies the noise", parse=float, check=as_scale)

    def cost(self, model: Model, run: Run) -> Cost:
        sampler = self._sampler(model, run)
        solving = sampler.solver.cost
        noise_seconds = math.prod(sampler.noise_shape) * Price.ARRAY_ENTRY
        seconds = solving.seconds + self._solves(run) * noise_seconds
        least = solving.least_seconds + noise_seconds + _finishing_seconds(run)
        return Cost(Rank.APPROXIMATE, seconds, solving.memory, least)

    def _solves(self, run: Run) -> int:
        return run.size if run.verb == "sample" else self.samples or DEFAULT_SAMPLES

    def _sampler(self, model: Model, run: Run) -> PerturbMax:
        def prepare() -> PerturbMax:
            # The estimators take the room for their own results, and time to finish them.
            limits = run.limits.releasing(run.result_bytes).leaving(_finishing_seconds(run))
            spare = 8 * model.num_variables * model.max_cardinality if run.verb == "entropy" else run.result_bytes
            law = as_law(self.noise, self.scale)
            return PerturbMax._within(model, self.solver, self.blocks, law, self._solves(run), limits, spare)

        return run.once(PerturbMax, prepare)

    def _draws(self, run: Run) -> dict[str, Any]:
        """The estimators' keywords."""
        return {"samples": self._solves(run), "rng": run.rng, "threads": run.threads}


@dataclass(frozen=True, kw_only=True)
class Perturbed(_UnaryNoise):
    """Perturb-max: add noise to each label, and maximise. It needs nothing but a MAP solver.

    It bounds ln Z from above. Its marginals, samples and entropy bound are those of the perturb-max
    distribution, which is not the Gibbs distribution.

    Args:
        samples: how many to draw; by default 1,000.
        solver: a name, or your own solver; see `perturbmax.solvers.prepare_solver`.
        blocks: a tile shape such as (2, 5) on a grid, or lists of variables, to perturb jointly.
        noise, scale: as for `PerturbMax`. A result is called a bound only where a proof covers them.
        alpha: for ln Z, the member U(alpha) of the bounds of Balog et al. It is above -1.
    """

    name: ClassVar[str] = "perturb-max"

    alpha: float = option(0.0, "the bound U(alpha)", parse=float, check=check_alpha, verbs=("log_partition",))

    def log_partition(self, model: Model, run: Run) -> Estimate:
        return alpha_bound(self._sampler(model, run), self.alpha, **self._draws(run))

    def marginals(self, model: Model, run: Run) -> Estimate:
        return perturbed_marginals(self._sampler(model, run), **self._draws(run))

    def pair_marginals(self, model: Model, run: Run) -> Estimate:
        return perturbed_pair_marginals(self._sampler(model, run), run.pairs, **self._draws(run))

    def entropy(self, model: Model, run: Run) -> Estimate:
        return entropy_bound(self._sampler(model, run), **self._draws(run))

    def sample(self, model: Model, run: Run) -> Samples:
        labels = self._sampler(model, run).sample(run.size, rng=run.rng, threads=run.threads)
        return Samples(labels=labels, kind="approximation", method=self.name, distribution="perturb-max")


@dataclass(frozen=True, kw_only=True)
class LowerBound(_UnaryNoise):
    """A loose lower bound on ln Z, from maxima under noise that is divided by the number of its terms.

    Args:
        samples, solver, blocks, noise, scale: as for `Perturbed`. The solver need prove nothing.
    """

    name: ClassVar[str] = "lower-bound"

    def log_partition(self, model: Model, run: Run) -> Estimate:
        return log_partition_lower_bound(self._sampler(model, run), **self._draws(run))
