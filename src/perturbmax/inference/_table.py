"""The table of methods. One import here gives a method its name, its flags, and its turn under "auto"."""

# ruff: noqa: F401, I001
from perturbmax.exact import Exact
from perturbmax.smc import SMC
from perturbmax.perturb import Perturbed
from perturbmax.perturb import LowerBound
from perturbmax.perturb import GumbelMax
from perturbmax.exact import TopK
from perturbmax.perturb import TreeNoise
from perturbmax.perturb import Rejection
from perturbmax.mcmc import Gibbs
from perturbmax.mcmc import Metropolis
from perturbmax.mcmc import SwendsenWang
