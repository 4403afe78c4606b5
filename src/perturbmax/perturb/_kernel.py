"""Streaming sums over perturb-max samples, with no temporary arrays."""

from perturbmax._core import Floats, Integers
from perturbmax._core.compiled import kernel


@kernel
def sum_chosen(noise: Floats, labels: Integers, totals: Floats) -> None:
    """The noise on each sample's labels, added up."""
    for sample in range(labels.shape[0]):
        total = 0.0
        for variable in range(labels.shape[1]):
            total += noise[sample, variable, labels[sample, variable]]
        totals[sample] = total


@kernel
def centre_chosen(noise: Floats, labels: Integers, counts: Floats, others: int, terms: Floats) -> None:
    """Each variable's chosen noise, less its noise averaged under the label frequencies of the other samples.

    `counts` covers `others` samples and the one at hand. With no others, nothing is taken off.
    """
    share = 1.0 / others if others else 0.0
    for sample in range(labels.shape[0]):
        for variable in range(labels.shape[1]):
            chosen = noise[sample, variable, labels[sample, variable]]
            spread = 0.0
            for label in range(counts.shape[1]):
                spread += counts[variable, label] * (chosen - noise[sample, variable, label])
            terms[sample, variable] = spread * share if others else chosen
