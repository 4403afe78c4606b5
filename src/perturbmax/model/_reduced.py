"""The form that methods and solvers work on. `_reduction` makes it."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from perturbmax._core import Floats, Integers, Limits
from perturbmax.model._factors import Census, Factor, FactorGroup, score_groups, used_entries

T = TypeVar("T")
_Element = TypeVar("_Element", bound=np.generic)
_LISTED_AT_ONCE = 256


@dataclass(frozen=True, eq=False)
class ReducedModel:
    """A model without its impossible labels, decided variables and constant factors.

    So evidence and hard zeros make a model narrower, and never wider. Variables keep their numbers. State s
    of variable i stands for the label `labels[i, s]`. Where dropping labels would expand a large shared
    table, they stay as states, with a unary score of -inf.

    Attributes:
        cardinalities: shape (n,). A decided variable has one state, and no group names it.
        labels: shape (n, k).
        is_renumbered: whether any state differs from its label.
        unary: shape (n, k), by state, and padded with -inf.
        groups: the factors on two or more variables, with ascending scopes.
        memory: the bytes that it holds beyond its model's own.
    """

    cardinalities: Integers
    labels: Integers
    is_renumbered: bool
    unary: Floats
    groups: tuple[FactorGroup, ...]
    constant: float
    memory: int
    _derived: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    @cached_property
    def census(self) -> Census:
        return Census.of(self.groups)

    def derived(self, key: Hashable, compute: Callable[[], T]) -> T:
        """What `compute` gives, worked out once for these groups. It must not depend on the unary scores."""
        if key not in self._derived:
            self._derived[key] = compute()
        return self._derived[key]

    def factors(self) -> Iterator[Factor]:
        for group in self.groups:
            yield from group.factors()

    def scopes(self) -> Iterator[list[int]]:
        """Of the factors, in their order."""
        for group in self.groups:
            for start in range(0, group.size, _LISTED_AT_ONCE):
                yield from group.scopes[start : start + _LISTED_AT_ONCE].tolist()

    def to_labels(self, states: Integers) -> Integers:
        """For an array of shape (..., n). The result may be that very array."""
        if not self.is_renumbered:
            return states.astype(self.labels.dtype, copy=False)
        return self.labels[np.arange(len(self.labels)), states]

    def to_states(self, labels: Integers) -> Integers:
        """For one labelling, of shape (n,). An impossible label gives some possible state."""
        states = (self.labels == labels[:, None]).argmax(axis=1)
        is_possible = self.unary[np.arange(len(states)), states] > -np.inf
        return np.where(is_possible, states, self.unary.argmax(axis=1))

    def by_state(self, by_label: Floats) -> Floats:
        """Reorder the last axis of an array of shape (..., n, k). The result may be that very array."""
        if not self.is_renumbered:
            return by_label
        return by_label[..., np.arange(len(self.labels))[:, None], self.labels]

    def by_label(self, by_state: Floats) -> Floats:
        """The inverse of `by_state`."""
        if not self.is_renumbered:
            return by_state
        result = np.empty_like(by_state)
        result[..., np.arange(len(self.labels))[:, None], self.labels] = by_state
        return result

    def score(self, states: Integers) -> Floats:
        """For states of shape (size, n)."""
        own = self.unary[np.arange(len(self.unary)), states].sum(axis=1)
        return own + self.constant + score_groups(self.groups, states)

    def score_of(self, states: Integers) -> float:
        """For states of shape (n,)."""
        return float(self.score(states[None])[0])

    def magnitude_of(self, states: Integers) -> float:
        """The summed sizes of the terms of that score, which is what its rounding error depends on."""
        own = np.abs(self.unary[np.arange(len(self.unary)), states]).sum()
        couplings = sum(np.abs(entries).sum() for _, entries in used_entries(self.groups, states[None]))
        return float(own + couplings + abs(self.constant))

    def restrict(self, scope: tuple[int, ...], table: NDArray[_Element]) -> tuple[tuple[int, ...], NDArray[_Element]]:
        """A table over labels, as one over the states of the variables that are still free."""
        labels = [self.labels[variable, : self.cardinalities[variable]] for variable in scope]
        free = tuple(variable for variable in scope if self.cardinalities[variable] > 1)
        return free, table[np.ix_(*labels)].squeeze()

    def with_scopes(self, scopes: Iterable[tuple[int, ...]], limits: Limits) -> "ReducedModel":
        """With a last, zero factor on each scope's free variables, so that orders keep them together."""
        by_shape: dict[tuple[int, ...], list[list[int]]] = {}
        for scope in scopes:
            limits.check_time("preparing the model")
            free = [variable for variable in scope if self.cardinalities[variable] > 1]
            if len(free) > 1:
                by_shape.setdefault(tuple(self.cardinalities[free].tolist()), []).append(free)
        zeros = [
            FactorGroup.sharing(np.array(members), np.broadcast_to(0.0, shape), np.arange(len(members)))
            for shape, members in by_shape.items()
        ]
        return replace(self, groups=(*self.groups, *zeros), _derived={}) if zeros else self

    def with_offsets(self, offsets: Floats) -> "ReducedModel":
        """With scores of shape (n, k), by label, added to the unary ones."""
        return replace(self, unary=self.unary + self.by_state(offsets)) if offsets.any() else self
