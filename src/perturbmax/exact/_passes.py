"""Running a plan: forwards for its value, then backwards for states or for beliefs."""

from collections.abc import Callable, Container, Iterator
from functools import partial
from typing import TypeAlias

import numpy as np

from perturbmax._core import Floats, InfeasibleError, Integers, Limits, Progress
from perturbmax.exact._algebra import Algebra, Table, Values
from perturbmax.exact._contraction import WORK, contract
from perturbmax.exact._leaves import Leaves
from perturbmax.exact._plan import Plan, Step
from perturbmax.model import ReducedModel

# From states of shape (n, rows), each row's log scores for the next variable, up to a constant: shape (rows, k).
Conditional: TypeAlias = Callable[[Integers], Floats]


class Pass:
    """One run of a plan in one arithmetic.

    Attributes:
        roots: once the forward part has run, the value of each connected component.
    """

    def __init__(self, model: ReducedModel, plan: Plan, algebra: Algebra, limits: Limits) -> None:
        self._model = model
        self._plan = plan
        self._algebra = algebra
        self._limits = limits
        self.leaves = Leaves(model, algebra, limits)
        self.roots: list[Table] = []

    @property
    def total(self) -> float:
        """The reduction over all coupled variables, less the leaves' offset."""
        return sum(float(self._algebra.logs(root, root.values)) for root in self.roots)

    def forward(self) -> None:
        """Find the roots, and keep nothing else."""
        steps = range(len(self._plan.steps))
        tables: dict[int, Table] = {}
        with self._progress([steps]) as progress:
            self._run(steps, tables, progress, keep=False)
        self._take_roots(tables)

    def decode(self, segments: list[range], decide: Callable[[int, Conditional], None]) -> None:
        """Call `decide` for each free variable. Its conditional reads only the variables that came before."""
        for _, step, first, second in self._backward(segments):
            if step.reduced:
                decide(step.reduced[0], partial(self._conditional, first, second, step.reduced[0]))
            del first, second  # or they would outlive their segment
        for variable in self._plan.isolated:
            self._limits.check_time(WORK)
            decide(variable, partial(self._own_scores, variable))

    def beliefs(self, segments: list[range], wanted: Container[int]) -> Iterator[tuple[int, Floats, Table]]:
        """For each wanted leaf of a coupled variable: its number, its probabilities and its table."""
        algebra = self._algebra
        outside: dict[int, Table] = {}  # for each table, the sum over everything that it does not cover
        for result, step, first, second in self._backward(segments):
            above = outside.pop(result, None) or next(algebra.lift([[]], np.zeros(1)))
            for number, table, sibling in ((step.first, first, second), (step.second, second, first)):
                is_leaf = number < len(self.leaves)
                if is_leaf and number not in wanted:
                    continue
                rest = contract(algebra, above, sibling, set(sibling.scope).difference(table.scope), self._limits)
                if is_leaf:
                    aligned = rest.values.transpose([rest.scope.index(variable) for variable in table.scope])
                    yield number, softmax(algebra.joint_logs((table, table.values), (rest, aligned), None), None), table
                else:
                    outside[number] = rest

    def _run(self, steps: range, tables: dict[int, Table], progress: Progress, *, keep: bool) -> None:
        """Add the results of some steps to `tables`, and unless `keep`, drop the ones that they use."""
        leaves, count = self.leaves, len(self.leaves)
        fetch = tables.__getitem__ if keep else tables.pop
        for number in steps:
            first, second, reduced = self._plan.steps[number]
            tables[count + number] = result = contract(
                self._algebra,
                leaves[first] if first < count else fetch(first),
                leaves[second] if second < count else fetch(second),
                reduced,
                self._limits,
            )
            progress.advance(result.values.size)
            self._limits.check_time(WORK)

    def _progress(self, segments: list[range]) -> Progress:
        results = self._plan.entries[self._plan.leaves :]
        recomputed = results[: segments[-1].start]
        return Progress(sum(results) + sum(recomputed), "elimination", unit="entry")

    def _take_roots(self, tables: dict[int, Table]) -> None:
        self.roots = [table for table in tables.values() if not table.scope]
        if self.total == -np.inf:
            raise InfeasibleError

    def _backward(self, segments: list[range]) -> Iterator[tuple[int, Step, Table, Table]]:
        """Each step with its result's number and its two inputs, last first. The roots are found beforehand."""
        count = len(self.leaves)
        tables: dict[int, Table] = {}
        checkpoints = []
        with self._progress(segments) as progress:
            for segment in segments[:-1]:
                checkpoints.append(dict(tables))
                self._run(segment, tables, progress, keep=False)
            checkpoints.append(tables)
            for segment in reversed(segments):
                tables = checkpoints.pop()
                self._run(segment, tables, progress, keep=True)
                if segment is segments[-1]:
                    self._take_roots(tables)
                for number in reversed(segment):
                    self._limits.check_time(WORK)
                    step = self._plan.steps[number]
                    tables.pop(count + number, None)
                    first = self.leaves[step.first] if step.first < count else tables[step.first]
                    second = self.leaves[step.second] if step.second < count else tables[step.second]
                    yield count + number, step, first, second
                    del first, second

    def _conditional(self, first: Table, second: Table, variable: int, states: Integers) -> Floats:
        left, right = ((table, _given(table, variable, states)) for table in (first, second))
        return self._algebra.joint_logs(left, right, 1)

    def _own_scores(self, variable: int, states: Integers) -> Floats:
        scores = self._model.unary[variable, None]
        return scores - scores.max()


def _given(table: Table, variable: int, states: Integers) -> Values:
    """The table's values along one variable, at the others' states: one row for each column of `states`, or one."""
    decided = [other for other in table.scope if other != variable]
    values = table.values.transpose([table.scope.index(axis) for axis in (*decided, variable)])
    return values[tuple(states[decided])] if decided else values[None]


def softmax(scores: Floats, axis: int | None) -> Floats:
    """Log scores as probabilities."""
    weights = np.exp(scores - scores.max(axis=axis, keepdims=True))
    return weights / weights.sum(axis=axis, keepdims=True)
