"""Solving each row of offsets as a new model, with a new solver. It is slow, but any solver can do it.

It serves offsets to whole tables, as block and tree noise have, and offsets so huge that they are penalties.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from perturbmax._core import Cost, Floats, Integers, Limits, Price, Rank, UnsupportedModelError
from perturbmax.model import Model, score_rows, with_factors, with_offsets
from perturbmax.solvers._protocol import Solutions, bounds_of, concatenated, flags_of
from perturbmax.solvers.engine import Engine, Job

# Prepares the chosen solver for a model, and solves it under some unary offsets.
SolveAnew: TypeAlias = Callable[[Model, Floats, Limits], Solutions]

_WORK = "solving a model with added factors"
_BYTES_PER_SCOPE = 700
_PROBE_NOISE = (3.0, 30.0, 1000.0)
_PROBE_MARGIN = 10.0
_REMEMBERED_LABELLINGS = 16
_FORGIVEN = 0.25  # in score. A solver that rounds its input errs by less, and one that ignores the noise by more


def table_entries(model: Model, scopes: tuple[tuple[int, ...], ...]) -> int:
    """Of the largest table on these scopes. Each scope's offsets are padded to that many."""
    return max(math.prod(model.cardinalities[list(scope)].tolist()) for scope in scopes)


class Rebuilding(Engine):
    """Offsets have shape (size, n, k) or, if the job has scopes, (size, scopes, entries)."""

    rank = Rank.CONVERGENT
    seconds_per_solve = Price.REBUILT_SOLVE
    takes_huge_offsets = True

    def __init__(self, model: Model, job: Job, name: str, solve_anew: SolveAnew) -> None:
        self.name = name
        self._model = model
        self._job = job
        self._solve_anew = solve_anew
        self._shapes = [tuple(model.cardinalities[list(scope)].tolist()) for scope in job.scopes]

    def cost(self) -> Cost:
        """The new solvers take what room is left, and are refused when their turn comes."""
        labels = self._model.num_variables * self._model.max_cardinality
        added = 3 * sum(map(math.prod, self._shapes)) if self._shapes else 3 * labels
        memory = 8 * (labels + added) + _BYTES_PER_SCOPE * len(self._shapes)
        return Cost(self.rank, self._job.solves * self.seconds_per_solve, memory)

    def solve(self, offsets: Floats, limits: Limits) -> Solutions:
        solve_row = self._solve_tables if self._job.scopes else self._solve_unary
        return concatenated([solve_row(row, limits) for row in offsets])

    def _solve_unary(self, offsets: Floats, limits: Limits) -> Solutions:
        """Taking off each variable's largest offset turns a huge reward into penalties for the other labels."""
        has_label = np.arange(offsets.shape[1]) < self._model.cardinalities[:, None]
        tops = offsets.max(axis=1, where=has_label, initial=-np.inf, keepdims=True)
        answer = self._maximize(with_offsets(self._model, offsets - tops), limits)
        return Solutions(answer.labels, answer.optimal, bounds_of(answer) + tops.sum())

    def _solve_tables(self, offsets: Floats, limits: Limits) -> Solutions:
        return self._maximize(self._with_tables(offsets), limits)

    def _with_tables(self, offsets: Floats) -> Model:
        parts = zip(self._job.scopes, self._shapes, offsets, strict=True)
        return with_factors(
            self._model, ((scope, flat[: math.prod(shape)].reshape(shape)) for scope, shape, flat in parts)
        )

    def _maximize(self, model: Model, limits: Limits) -> Solutions:
        return self._solve_anew(model, np.zeros((1, model.num_variables, model.max_cardinality)), limits)


class CheckedRebuilding(Rebuilding):
    """For a user's solver, which may never look at its model's factors, as one for matchings need not.

    Its bounds would then be false. So it is first given factors that reward labellings which it has itself
    returned, and each later claim is held against its recent answers.
    """

    def __init__(self, model: Model, job: Job, name: str, solve_anew: SolveAnew) -> None:
        super().__init__(model, job, name, solve_anew)
        self._known: deque[Integers] = deque(maxlen=_REMEMBERED_LABELLINGS)

    def _solve_tables(self, offsets: Floats, limits: Limits) -> Solutions:
        if not self._known:
            try:
                self._probe(offsets.shape, limits)
            except BaseException:
                self._known.clear()  # so that a later call does not pass for tested
                raise
        return self._checked(self._with_tables(offsets), limits)

    def _probe(self, shape: tuple[int, ...], limits: Limits) -> None:
        model = self._model
        noise = np.random.default_rng(0).gumbel(size=(model.num_variables, model.max_cardinality))
        for scale in (0.0, *_PROBE_NOISE):
            limits.check_time(_WORK)
            self._known.append(self._solve_anew(model, scale * noise[None], limits).labels[0])
        plain, *others = self._known
        # A solver may read the factors of one arity only.
        for arity in sorted(set(map(len, self._job.scopes))):
            responses = [
                self._responds(rewards, plain, limits) for rewards in self._rewards(shape, arity, plain, others)
            ]
            if responses and not any(responses):
                raise self._refusal()

    def _rewards(self, shape: tuple[int, ...], arity: int, plain: Integers, others: list[Integers]) -> Iterator[Floats]:
        """Tables on the scopes of one arity, each of which makes one of `others` far better than `plain`."""
        scopes = [(number, list(scope)) for number, scope in enumerate(self._job.scopes) if len(scope) == arity]
        for target in others:
            plain_score, target_score = score_rows(self._model, np.stack([plain, target]))
            differs = any((plain[scope] != target[scope]).any() for _, scope in scopes)
            if differs and min(plain_score, target_score) > -np.inf:
                tables = np.zeros(shape)
                for number, scope in scopes:
                    entry = np.ravel_multi_index(tuple(target[scope]), self._shapes[number])
                    tables[number, entry] = 2 * abs(plain_score - target_score) + _PROBE_MARGIN
                yield tables

    def _responds(self, rewards: Floats, plain: Integers, limits: Limits) -> bool:
        limits.check_time(_WORK)
        model = self._with_tables(rewards)
        found, before = score_rows(model, np.stack([self._checked(model, limits).labels[0], plain]))
        return bool(found > before + _FORGIVEN)

    def _checked(self, model: Model, limits: Limits) -> Solutions:
        answer = self._maximize(model, limits)
        self._known.append(answer.labels[0])
        scores = score_rows(model, np.stack(self._known))
        claimed = scores[-1] if flags_of(answer)[0] else bounds_of(answer)[0]
        if claimed < scores.max() - _FORGIVEN - 1e-9 * abs(scores.max()):
            raise self._refusal()
        return answer

    def _refusal(self) -> UnsupportedModelError:
        return UnsupportedModelError(
            f"the solver {self.name} does not maximise over the factors that block and tree noise add to its model; "
            "make it read all of model.factors, or use noise on single variables"
        )
