"""Markov chains, and the single-site sweeps that annealing and sequential Monte Carlo are built on too."""

from perturbmax.mcmc._annealing import RESTARTS, anneal, annealing_bytes, polish
from perturbmax.mcmc._landscape import Landscape, Scores
from perturbmax.mcmc._particles import Particles
from perturbmax.mcmc._single_site import Gibbs, Metropolis
from perturbmax.mcmc._swendsen_wang import SwendsenWang

__all__ = [
    "RESTARTS",
    "Gibbs",
    "Landscape",
    "Metropolis",
    "Particles",
    "Scores",
    "SwendsenWang",
    "anneal",
    "annealing_bytes",
    "polish",
]
