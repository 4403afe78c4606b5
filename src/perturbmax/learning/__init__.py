"""Learning from local comparisons."""

from perturbmax.learning._identifiability import Examples, ParameterRanges, identifying_examples, parameter_ranges

__all__ = ["Examples", "ParameterRanges", "identifying_examples", "parameter_ranges"]
