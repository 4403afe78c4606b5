"""Chains that change one variable at a time."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from perturbmax._core import Integers, Limits
from perturbmax.mcmc._chains import ChainMethod, Mover
from perturbmax.mcmc._particles import Particles
from perturbmax.method import Run
from perturbmax.model import Model


@dataclass(frozen=True, kw_only=True)
class Gibbs(ChainMethod):
    """Sixteen chains that redraw each variable in turn from its conditional. They mix at weak coupling.

    Args:
        samples: draws from all chains together. By default 16,000, or as many as `sample` asks for.
        thin: sweeps between a chain's draws.
    """

    name: ClassVar[str] = "gibbs"

    def _mover(self, model: Model, start: Particles, generator: "np.random.Generator", run: Run) -> Mover:
        return _Sweeps(start, metropolis=False)


@dataclass(frozen=True, kw_only=True)
class Metropolis(ChainMethod):
    """Sixteen chains that propose a uniform state for each variable in turn, and accept it by its odds.

    Args:
        samples: draws from all chains together. By default 16,000, or as many as `sample` asks for.
        thin: sweeps between a chain's draws.
    """

    name: ClassVar[str] = "metropolis"

    def _mover(self, model: Model, start: Particles, generator: "np.random.Generator", run: Run) -> Mover:
        return _Sweeps(start, metropolis=True)


class _Sweeps:
    def __init__(self, start: Particles, *, metropolis: bool) -> None:
        self._particles = start
        self._metropolis = metropolis
        self._scores = start.landscape.tempered(1.0, math.inf)

    def advance(self, draws: int, thin: int, limits: Limits) -> Integers:
        return self._particles.trace(self._scores, draws, thin, metropolis=self._metropolis, stop=limits.is_expired)
