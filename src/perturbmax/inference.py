"""The five verbs, and how "auto" chooses a method for each."""

from collections.abc import Callable, Mapping
from typing import TypeVar

import numpy as np

from perturbmax.exact._elimination import Elimination, exact_log_partition
from perturbmax.exact._plan import DEFAULT_MEMORY_LIMIT
from perturbmax.model._checks import RandomSource, as_count, as_generator, as_positive, check_choice
from perturbmax.model._errors import TooLargeError, UnsupportedModelError
from perturbmax.model._model import Model, check_model
from perturbmax.model._results import Estimate, MapResult, Samples
from perturbmax.perturb import PerturbMax, entropy_bound, log_partition_bound, perturbed_marginals
from perturbmax.solvers._choice import prepare_solver
from perturbmax.solvers._protocol import SolverChoice, checked_solutions, name_of

__all__ = ["entropy", "log_partition", "marginals", "maximize", "sample"]

T = TypeVar("T")
DEFAULT_SAMPLES = 1000


def maximize(model: Model, solver: SolverChoice = "auto", *, memory_limit: float = DEFAULT_MEMORY_LIMIT) -> MapResult:
    """The labels with the highest score."""
    prepared = prepare_solver(model, solver, solves=1, memory_limit=memory_limit)
    answer = checked_solutions(prepared, model, np.zeros((1, model.num_variables, model.max_cardinality)))
    score = float(model._score_rows(answer.labels)[0])
    optimal = bool(np.all(answer.optimal))
    bound = np.inf if answer.upper_bounds is None else max(score, float(answer.upper_bounds[0]))
    return MapResult(
        labels=answer.labels.reshape(model.shape),
        score=score,
        upper_bound=score if optimal else bound,
        optimal=optimal,
        kind="exact" if optimal else "lower_bound",
        method=name_of(prepared),
    )


def log_partition(
    model: Model,
    method: str = "auto",
    *,
    samples: int | None = None,
    rng: RandomSource = None,
    solver: SolverChoice = "auto",
    threads: int = 1,
    memory_limit: float = DEFAULT_MEMORY_LIMIT,
) -> Estimate:
    """ln Z: "exact", or the "perturb-max" upper bound. "auto" takes the first that can run."""
    ask = _Request(model, samples, rng, solver, threads, memory_limit)
    methods: dict[str, Callable[[], Estimate]] = {
        "exact": lambda: _exact(exact_log_partition(model, ask.memory_limit)),
        "perturb-max": lambda: ask.perturbed(log_partition_bound),
    }
    return _answer(method, methods, automatic=("exact", "perturb-max"))


def marginals(
    model: Model,
    method: str = "auto",
    *,
    samples: int | None = None,
    rng: RandomSource = None,
    solver: SolverChoice = "auto",
    threads: int = 1,
    memory_limit: float = DEFAULT_MEMORY_LIMIT,
) -> Estimate:
    """Each variable's label probabilities, shape (*shape, k), padded with zeros."""
    ask = _Request(model, samples, rng, solver, threads, memory_limit)
    methods: dict[str, Callable[[], Estimate]] = {
        "exact": lambda: _exact(ask.elimination().marginals_and_entropy()[0].reshape(*model.shape, -1)),
        "perturb-max": lambda: ask.perturbed(perturbed_marginals),
    }
    return _answer(method, methods, automatic=("exact", "perturb-max"))


def entropy(
    model: Model,
    method: str = "auto",
    *,
    samples: int | None = None,
    rng: RandomSource = None,
    solver: SolverChoice = "auto",
    threads: int = 1,
    memory_limit: float = DEFAULT_MEMORY_LIMIT,
) -> Estimate:
    """The entropy in nats. "perturb-max" bounds that of another distribution, so "auto" never takes it."""
    ask = _Request(model, samples, rng, solver, threads, memory_limit)
    methods: dict[str, Callable[[], Estimate]] = {
        "exact": lambda: _exact(ask.elimination().marginals_and_entropy()[1]),
        "perturb-max": lambda: ask.perturbed(entropy_bound),
    }
    return _answer(method, methods, automatic=("exact",))


def sample(
    model: Model,
    size: int,
    method: str = "auto",
    *,
    rng: RandomSource = None,
    solver: SolverChoice = "auto",
    threads: int = 1,
    memory_limit: float = DEFAULT_MEMORY_LIMIT,
) -> Samples:
    """`size` labellings, shape (size, *shape)."""
    size = as_count(size, "size", least=0)
    ask = _Request(model, size or None, rng, solver, threads, memory_limit)

    def exact() -> Samples:
        labels = ask.elimination().sample(size, ask.generator())
        return Samples(labels=labels.reshape(size, *model.shape), kind="exact", method="exact")

    def perturbed() -> Samples:
        labels = ask.sampler().sample(size, rng=rng, threads=threads)
        return Samples(labels=labels, kind="approximation", method="perturb-max", distribution="perturb-max")

    return _answer(method, {"exact": exact, "perturb-max": perturbed}, automatic=("exact", "perturb-max"))


class _Request:
    """A verb's checked options, and the engines that they configure."""

    def __init__(
        self, model: Model, samples: int | None, rng: RandomSource, solver: SolverChoice, threads: int, memory: float
    ) -> None:
        check_model(model)
        self.model, self.solver = model, solver
        self.samples = None if samples is None else as_count(samples, "samples")
        self.rng = None if rng is None else as_generator(rng)
        self.threads = as_count(threads, "threads")
        self.memory_limit = as_positive(memory, "memory_limit")

    def generator(self) -> "np.random.Generator":
        return as_generator(self.rng)

    def elimination(self) -> Elimination:
        return Elimination(self.model, memory_limit=self.memory_limit)

    def sampler(self) -> PerturbMax:
        solves = self.samples or DEFAULT_SAMPLES
        return PerturbMax(
            self.model, prepare_solver(self.model, self.solver, solves=solves, memory_limit=self.memory_limit)
        )

    def perturbed(self, estimator: Callable[..., Estimate]) -> Estimate:
        return estimator(self.sampler(), samples=self.samples or DEFAULT_SAMPLES, rng=self.rng, threads=self.threads)


def _exact(value: float | np.ndarray) -> Estimate:
    return Estimate(value=value, stderr=value * 0.0 + 0.0, kind="exact", method="exact")


def _answer(method: str, methods: Mapping[str, Callable[[], T]], *, automatic: tuple[str, ...]) -> T:
    check_choice(method, ("auto", *methods), "method")
    if method != "auto":
        return methods[method]()
    refusal = None
    for name in automatic:
        try:
            return methods[name]()
        except UnsupportedModelError as error:
            refusal = str(error)
    raise TooLargeError(refusal)
