"""The local polytope of a model, as the constraints of a linear program."""

import math

import numpy as np

from perturbmax._core import NO_LIMITS, Floats, Integers, LazyModule, Limits, joined, starts_of
from perturbmax.model import Model, ReducedModel, reduce_model
from perturbmax.solvers.linear._highs import Highs, linear_program

_sparse = LazyModule("scipy.sparse")

_WORK = "building the linear program"
_COST_SIZE = 2.0**10  # HiGHS's tolerances are absolute, so the costs are scaled to about this


def nonzeros_of(model: ReducedModel) -> int:
    """At least as many as the program's matrix has, apart from a few for each row."""
    return sum(group.size * group.entries * group.arity for group in model.groups) + model.unary.size


class LocalPolytope:
    """One column for each state of each variable, then one for each allowed entry of each factor.

    Attributes:
        state_columns: how many of the columns are states.
    """

    def __init__(self, model: ReducedModel, limits: Limits) -> None:
        self._has_state = np.arange(model.unary.shape[1]) < model.cardinalities[:, None]
        self._first_column = starts_of(model.cardinalities)
        self.state_columns = int(self._first_column[-1])
        # The first rows make each variable's states sum to 1.
        rows = [np.nonzero(self._has_state)[0]]
        columns = [np.arange(self.state_columns)]
        values = [np.ones(self.state_columns)]
        height, width = len(model.cardinalities), self.state_columns
        costs = []
        for group in model.groups:
            tables = group.expanded()
            factors, *states = np.nonzero(tables > -np.inf)
            costs.append(tables[factors, *states])
            for axis, size in enumerate(group.shape):  # a factor's marginal, less its variable's, is 0
                limits.check_time(_WORK)
                rows.append(height + factors * size + states[axis])
                columns.append(width + np.arange(len(factors)))
                values.append(np.ones(len(factors)))
                rows.append(height + np.arange(group.size * size))
                columns.append(self._first_column[group.scopes[:, [axis]]] + np.arange(size))
                values.append(-np.ones(group.size * size))
                height += group.size * size
            width += len(factors)
        self._factor_costs = joined(costs, float)
        entries = (joined(values, float), (joined(rows), joined(columns)))
        self._matrix = _sparse.coo_array(entries, (height, width)).tocsc()
        self._row_totals = np.where(np.arange(height) < len(model.cardinalities), 1.0, 0.0)
        self._ceilings = np.ones(width)
        self._ceilings[: self.state_columns] = model.unary[self._has_state] > -np.inf

    def program(self) -> Highs:
        """A new one, with no objective yet."""
        totals = self._row_totals
        highs = linear_program(self._matrix, (totals, totals), (np.zeros(len(self._ceilings)), self._ceilings))
        highs.setOptionValue("dual_feasibility_tolerance", 1e-9)
        return highs

    def costs(self, model: ReducedModel) -> tuple[Floats, float]:
        """The scaled costs, and the power of two that they were multiplied by."""
        costs = np.concatenate([model.unary[self._has_state], self._factor_costs])
        costs[self._ceilings == 0] = 0.0
        _, exponent = math.frexp(max(np.abs(costs).max(), 1e-200))
        scale = _COST_SIZE / 2.0**exponent
        return costs * scale, scale

    def bound(self, costs: Floats, duals: Floats) -> float:
        """Weak duality makes this an upper bound for any duals, so it owes nothing to a solver's tolerances."""
        gains = (costs - self._matrix.T @ duals) * self._ceilings
        return math.fsum(duals[self._row_totals > 0]) + math.fsum(gains[gains > 0])

    def marginals(self, point: Floats) -> Floats:
        """Shape (n, k), padded with -1."""
        marginals = np.full(self._has_state.shape, -1.0)
        marginals[self._has_state] = point[: self.state_columns]
        return marginals

    def columns_of(self, states: Integers) -> Integers:
        return (self._first_column[:-1] + states).astype(np.int32)


def local_polytope_program(model: Model) -> Highs:
    """For a pairwise model with k labels throughout, ascending edges, and no table that is constant or forbids.

    Its columns are the labels of each variable in turn, then the entries of each edge's table.
    """
    return LocalPolytope(*reduce_model(model, NO_LIMITS)).program()
