"""Running a plan: forwards for its value, then backwards for states or for beliefs."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from perturbmax._core import Floats, InfeasibleError, Integers, Limits, Progress
from perturbmax.exact._algebra import Algebra, Table
from perturbmax.exact._plan import Plan, Step
from perturbmax.model._factors import split_by_row
from perturbmax.model._reduction import ReducedModel


class Pass:
    """One run of a plan in one arithmetic."""

    def __init__(self, model: ReducedModel, plan: Plan, algebra: Algebra, limits: Limits) -> None:
        self._model, self._plan, self._algebra, self._limits = model, plan, algebra, limits
        # Each leaf is lowered to a maximum of zero; `offset` holds what was taken off.
        self.offset = model.constant + float(model.unary.max(axis=1).sum())
        self.unary = model.unary - model.unary.max(axis=1, keepdims=True)
        self._free = np.flatnonzero(model.cardinalities > 1)
        unaries: dict[int, Table] = {}
        for (states,), rows in split_by_row(model.cardinalities[self._free, None]):
            variables = self._free[rows]
            tables = algebra.lift(variables[:, None].tolist(), self.unary[variables, :states])
            unaries.update(zip(rows.tolist(), tables, strict=True))
        self.leaves = [unaries[row] for row in range(len(self._free))]
        for scopes, scores, _ in model.groups:
            tops = scores.max(axis=tuple(range(1, scores.ndim)), keepdims=True)
            self.offset += float(tops.sum())
            self.leaves.extend(algebra.lift(scopes.tolist(), scores - tops))

    def _run(self, steps: range, tables: dict[int, Table], progress: Progress, *, keep: bool) -> None:
        """Add the results of some steps to `tables`, and unless `keep`, drop the ones that they use."""
        leaves, count, contract = self.leaves, len(self.leaves), self._algebra.contract
        fetch = tables.__getitem__ if keep else tables.pop
        for number in steps:
            first, second, reduced = self._plan.steps[number]
            tables[count + number] = result = contract(
                leaves[first] if first < count else fetch(first),
                leaves[second] if second < count else fetch(second),
                reduced,
            )
            progress.advance(result.values.size)
            self._limits.check_time("exact elimination")

    def _progress(self, segments: list[range]) -> Progress:
        results = self._plan.entries[self._plan.leaves :]
        return Progress(sum(results) + sum(results[: segments[-1].start]), "elimination", unit="entry")

    def _total(self, tables: dict[int, Table]) -> float:
        roots = [table for table in tables.values() if not table.scope]
        total = sum(float(self._algebra.logs(root, root.values)) for root in roots)
        if total == -np.inf:
            raise InfeasibleError
        return total

    def forward(self) -> float:
        """The reduction over all coupled variables, less `offset`."""
        steps = range(len(self._plan.steps))
        tables: dict[int, Table] = {}
        with self._progress([steps]) as progress:
            self._run(steps, tables, progress, keep=False)
        return self._total(tables)

    def _backward(self) -> Iterator[tuple[int, Step, Table, Table]]:
        """Each step with its result's number and its two inputs, last first. Sets `total` beforehand."""
        segments = self._plan.segments()
        count = len(self.leaves)
        tables: dict[int, Table] = {}
        checkpoints = []
        with self._progress(segments) as progress:
            for segment in segments[:-1]:
                checkpoints.append(dict(tables))
                self._run(segment, tables, progress, keep=False)
            for segment in reversed(segments):
                tables = tables if segment is segments[-1] else checkpoints.pop()
                self._run(segment, tables, progress, keep=True)
                if segment is segments[-1]:
                    self.total = self._total(tables)
                for number in reversed(segment):
                    step = self._plan.steps[number]
                    tables.pop(count + number, None)
                    first, second = (self.leaves[at] if at < count else tables[at] for at in step[:2])
                    yield count + number, step, first, second
                    del first, second

    def decode(self, size: int, choose: Callable[[Floats], tuple[Any, Integers]]) -> Integers:
        """States of shape (rows, n), starting from `size` rows.

        `choose` gets each row's conditional log scores for a variable. It returns the rows that go on, and
        a state for each.
        """
        states = np.zeros((len(self._model.cardinalities), size), self._model.labels.dtype)

        def extend(variable: int, scores: Floats) -> Integers:
            rows, chosen = choose(np.broadcast_to(scores, (states.shape[1], scores.shape[-1])))
            longer = states[:, rows]
            longer[variable] = chosen
            return longer

        for _, (_, _, reduced), first, second in self._backward():
            if reduced:
                states = extend(reduced[0], self._given(first, reduced, states) + self._given(second, reduced, states))
            del first, second
        for variable in self._plan.isolated:
            states = extend(variable, self.unary[variable])
        return states.T

    def _given(self, table: Table, reduced: tuple[int, ...], states: Integers) -> Floats:
        """Log scores over the joint states of `reduced`, one row a sample, at the states decided so far."""
        decided = [variable for variable in table.scope if variable not in reduced]
        values = table.values.transpose([table.scope.index(variable) for variable in (*decided, *reduced)])
        values = values[tuple(states[decided])] if decided else values[None]
        return self._algebra.logs(table, values.reshape(len(values), math.prod(values.shape[1:])))

    def beliefs(self) -> Iterator[tuple[int, Floats, Floats]]:
        """For each leaf of a coupled variable: its number, its probabilities and its lowered scores."""
        algebra = self._algebra
        outside: dict[int, Table] = {}  # for each table, the sum over everything that it does not cover
        for result, step, first, second in self._backward():
            if result not in outside:
                outside[result] = next(algebra.lift([[]], np.zeros(1)))
            above = outside.pop(result)
            for number, table, sibling in ((step.first, first, second), (step.second, second, first)):
                rest = algebra.contract(above, sibling, set(sibling.scope).difference(table.scope))
                if number >= len(self.leaves):
                    outside[number] = rest
                    continue
                scores = algebra.logs(table, table.values)
                aligned = rest.values.transpose([rest.scope.index(variable) for variable in table.scope])
                yield number, softmax(scores + algebra.logs(rest, aligned), axis=None), scores


def softmax(scores: Floats, axis: int | None) -> Floats:
    weights = np.exp(scores - scores.max(axis=axis, keepdims=True))
    return weights / weights.sum(axis=axis, keepdims=True)
