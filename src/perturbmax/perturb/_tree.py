"""Exact samples of a tree from one MAP solve each, under the edge noise of Gane, Hazan and Jaakkola (2014)."""

import numpy as np

from perturbmax._core import Integers, Limits, UnsupportedModelError, draw_noise, label_dtype, run_batches
from perturbmax.exact._elimination import Elimination
from perturbmax.model._model import Model
from perturbmax.model._reduction import reduce_model
from perturbmax.solvers._factor_noise import FactorNoiseSolver
from perturbmax.solvers._protocol import SolverChoice

_VALUES_AT_ONCE = 2**18


def _directed_forest(model: Model) -> tuple[list[tuple[int, ...]], list[bool]]:
    """Edges that point away from each tree's root, then lone variables; and which of them opens a tree."""
    neighbours: list[list[int]] = [[] for _ in range(model.num_variables)]
    for scope in reduce_model(model).scopes():
        if len(scope) > 2:
            raise UnsupportedModelError(
                f"the tree sampler needs pairwise factors, but one has the scope {tuple(scope)}"
            )
        neighbours[scope[0]].append(scope[1])
        neighbours[scope[1]].append(scope[0])
    parents: dict[int, int] = {}
    scopes: list[tuple[int, ...]] = []
    opens = []
    for root in range(model.num_variables):
        if root in parents:
            continue
        parents[root], visited, first = -1, [root], len(scopes)
        for variable in visited:
            for other in neighbours[variable]:
                if other not in parents:
                    parents[other] = variable
                    visited.append(other)
                    scopes.append((variable, other))
                elif other != parents[variable]:
                    raise UnsupportedModelError(
                        f"the tree sampler needs a tree, but edge ({variable}, {other}) closes a cycle"
                    )
        scopes += [(root,)] * (len(visited) == 1)
        opens += [number == first for number in range(first, len(scopes))]
    return scopes, opens


def sample_tree(model: Model, size: int, key: int, solver: SolverChoice, threads: int, limits: Limits) -> Integers:
    scopes, opens = _directed_forest(model)
    noisy = FactorNoiseSolver(model, scopes, solver, limits)
    conditionals = {}
    for number, joint in enumerate(Elimination(model, limits, watched=scopes).watched_marginals()):
        if not opens[number]:
            totals = joint.sum(axis=1, keepdims=True)
            with np.errstate(divide="ignore"):  # a row that cannot occur may have any law
                conditionals[number] = np.log(np.divide(joint, totals, out=np.ones_like(joint), where=totals > 0))
    labels = np.empty((size, model.num_variables), label_dtype(model.max_cardinality))

    def work(start: int, stop: int) -> None:
        limits.check_time("the tree sampler")
        noise = draw_noise(key, start, (stop - start, len(scopes), noisy.entries))
        for number, conditional in conditionals.items():
            # Taking off each row's maximum stops a child's noise from swaying its parent.
            table = noise[:, number, : conditional.size].reshape(-1, *conditional.shape)
            table = table - (table + conditional).max(axis=2, keepdims=True)
            noise[:, number, : conditional.size] = table.reshape(len(noise), -1)
        answer = noisy.solve(noise)
        if not np.all(answer.optimal):
            raise UnsupportedModelError("the tree sampler needs exact maximisers, and the solver did not prove them")
        labels[start:stop] = answer.labels

    batch = max(16, _VALUES_AT_ONCE // (len(scopes) * noisy.entries))
    for _ in run_batches(work, size, batch, threads if noisy.thread_safe else 1, "sampling"):
        pass
    return labels
