"""Proposition 2.1 of Sontag et al.'s supplement: a few examples pin down every canonical parameter."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from perturbmax._core import Floats, Integers, InvalidInputError, UnsupportedModelError, as_positive, check_choice
from perturbmax.model._canonical import canonical_form
from perturbmax.model._model import Model, check_model, pairwise_model
from perturbmax.perturb import PerturbMax
from perturbmax.solvers._highs import linear_program, maximize_linear


@dataclass(frozen=True)
class Examples:
    """Inputs x, with the labels argmax_y [score(y) + sum_i x_i(y_i)].

    Attributes:
        inputs: shape (count, n, k).
        labels: shape (count, n), from exact MAP.
        intended: shape (count, n): the label that the construction aims at, or -1 where it has no aim.
    """

    inputs: Floats
    labels: Integers
    intended: Integers

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Any) -> "Examples":
        return Examples(self.inputs[rows], self.labels[rows], self.intended[rows])


@dataclass(frozen=True)
class ParameterRanges:
    """For each free canonical parameter, the lowest and highest value that some examples allow."""

    scopes: tuple[tuple[int, ...], ...]
    states: tuple[tuple[int, ...], ...]
    true: Floats
    lowest: Floats
    highest: Floats

    @property
    def errors(self) -> Floats:
        """How far each parameter can be from its true value; inf where it is unbounded."""
        return np.maximum(self.true - self.lowest, self.highest - self.true)


class _Pairwise:
    """A pairwise model in canonical form for the reference label 0."""

    def __init__(self, model: Model) -> None:
        check_model(model)
        for scope, table in model.factors:
            if len(scope) > 2 or not np.isfinite(table).all():
                raise UnsupportedModelError(
                    f"identifiability is about pairwise models with finite scores; the factor on {scope} is not one"
                )
        self.model = canonical_form(model, 0)
        self.factors = self.model.factors
        self.unary = [table for scope, table in self.factors if len(scope) == 1]
        # For each variable, its edges' tables by neighbour, with its own label on the first axis.
        self.edges: list[dict[int, Floats]] = [{} for _ in self.unary]
        for (first, second), table in self.factors[len(self.unary) :]:
            self.edges[first][second], self.edges[second][first] = table, table.T

    def parameters(self) -> Iterator[tuple[tuple[int, ...], tuple[int, ...], float]]:
        for scope, table in self.factors:
            for states in itertools.product(*(range(1, size) for size in table.shape)):
                yield scope, states, float(table[states])

    def reach(self, variable: int) -> float:
        """The supplement's Max_i: no label's local score is further from zero."""
        pulls = sum(np.abs(table).max(axis=1) for table in self.edges[variable].values())
        return float((np.abs(self.unary[variable]) + pulls).max())


def identifying_examples(
    model: Model, epsilon: float = 0.01, *, clamp: Literal["corrected", "printed"] = "corrected"
) -> Examples:
    """Two examples for each free canonical parameter: 2|V|(k-1) + 2|E|(k-1)^2 in all.

    Each pair holds the neighbours still and puts one variable just either side of a tie. Any canonical
    parameters that satisfy the pseudo-max constraints are then within epsilon/2 (unary) and epsilon
    (pairs) of the model's. The reference label is 0.

    Args:
        clamp: the supplement prints Max_j + 1 as the input that forces a label. That fails for labels
            other than the reference when k >= 3; "corrected" uses 2 Max_j + 1.
    """
    epsilon = as_positive(epsilon, "epsilon")
    check_choice(clamp, ("corrected", "printed"), "clamp")
    truth = _Pairwise(model)
    reach = [truth.reach(variable) for variable in range(model.num_variables)]
    parameters = list(truth.parameters())
    inputs: Floats = np.zeros((len(parameters), 2, model.num_variables, model.max_cardinality))
    intended = np.full(inputs.shape[:3], -1)
    for pair, aims, (scope, states, value) in zip(inputs, intended, parameters, strict=True):
        variable, label = scope[0], states[0]
        held = dict.fromkeys(truth.edges[variable], 0) | dict(zip(scope[1:], states[1:], strict=True))
        for neighbour, state in held.items():
            # A label other than the reference can trail its rival by twice the reach.
            pair[:, neighbour, state] = (2 if state and clamp == "corrected" else 1) * reach[neighbour] + 1
            aims[:, neighbour] = state
        tie = -value - (truth.unary[variable][label] if len(scope) == 2 else 0.0)
        pair[:, variable, 1 : model.cardinalities[variable]] = -2 * reach[variable] - 1
        pair[:, variable, label] = tie + epsilon / 2, tie - epsilon / 2
        aims[:, variable] = label, 0
    inputs = inputs.reshape(-1, *inputs.shape[2:])
    labels = PerturbMax(truth.model, "exact").solve(inputs.reshape(-1, *model.shape, model.max_cardinality))
    return Examples(inputs, labels.reshape(inputs.shape[:2]), intended.reshape(inputs.shape[:2]))


def parameter_ranges(model: Model, examples: Examples) -> ParameterRanges:
    """Minimise and maximise each canonical parameter under the supplement's constraints (7).

    They say that no single variable of an example would rather take another label. `model` gives the
    graph and the true values; the linear programs see only the examples.
    """
    truth = _Pairwise(model)
    scopes, states, values = zip(*truth.parameters(), strict=True)
    matrix, limits = _constraints(truth, dict(zip(zip(scopes, states, strict=True), itertools.count())), examples)
    free = np.full(len(values), np.inf)
    highs = linear_program(matrix, (np.full(len(limits), -np.inf), limits), (-free, free))
    highs.setOptionValue("presolve", "off")  # it cannot always tell unbounded from infeasible
    highest, minus_lowest = (
        np.array([_maximum(highs, sign * axis) for axis in np.eye(len(values))]) for sign in (1, -1)
    )
    return ParameterRanges(scopes, states, np.array(values), -minus_lowest, highest)


def recover_model(examples: Examples, edges: ArrayLike) -> Model:
    """The canonical model that satisfies the constraints (7) with the most room to spare.

    The inputs are fixed offsets, so no margin is needed to rule out zero. Every variable has k labels.
    """
    from scipy.sparse import hstack

    count, states = examples.inputs.shape[1:]
    blank = _Pairwise(pairwise_model(np.zeros((count, states)), edges, np.zeros((states, states))))
    columns = {(scope, labels): column for column, (scope, labels, _) in enumerate(blank.parameters())}
    matrix, limits = _constraints(blank, columns, examples)
    free = np.full(len(columns), np.inf)
    with_room = hstack([matrix, np.ones((len(limits), 1))])
    highs = linear_program(with_room, (limits - np.inf, limits), (np.append(-free, -1e-9), np.append(free, 1.0)))
    _maximum(highs, np.append(np.zeros(len(columns)), 1.0))
    tables = {scope: np.zeros_like(table) for scope, table in blank.factors}
    for (scope, labels), value in zip(columns, highs.getSolution().col_value, strict=False):
        tables[scope][labels] = value
    return Model([states] * count, tables.items())


def _constraints(truth: _Pairwise, column_of: dict[Any, int], examples: Examples) -> tuple[Any, Floats]:
    """Rows of matrix @ parameters <= limits. Of rows that differ only in their limit, the tightest stays."""
    from scipy.sparse import lil_array

    tightest: dict[tuple[Any, ...], float] = {}
    for inputs, labels in zip(examples.inputs, examples.labels.tolist(), strict=True):
        for variable, edges in enumerate(truth.edges):
            context = tuple((neighbour, labels[neighbour]) for neighbour in edges)
            own = labels[variable]
            for rival in set(range(len(truth.unary[variable]))) - {own}:
                key, limit = (variable, own, rival, context), inputs[variable, own] - inputs[variable, rival]
                tightest[key] = min(limit, tightest.get(key, np.inf))
    matrix = lil_array((len(tightest), len(column_of)))
    for row, (variable, own, rival, context) in enumerate(tightest):
        for label, sign in ((rival, 1.0), (own, -1.0)):
            terms: list[Any] = [((variable,), (label,))]
            for neighbour, state in context:
                terms += [((variable, neighbour), (label, state)), ((neighbour, variable), (state, label))]
            for term in column_of.keys() & terms:
                matrix[row, column_of[term]] = sign
    return matrix.tocsc(), np.array(list(tightest.values()))


def _maximum(highs: Any, objective: Floats) -> float:
    status = maximize_linear(highs, objective)
    if status not in ("Optimal", "Unbounded"):  # a basis left by an unbounded program can mislead the next
        highs.clearSolver()
        status = maximize_linear(highs, objective)
    if status == "Infeasible":
        raise InvalidInputError("no parameters satisfy these examples")
    if status not in ("Optimal", "Unbounded"):
        raise UnsupportedModelError(f"the linear program ended with the status {status}")
    return float(highs.getObjectiveValue()) if status == "Optimal" else np.inf
