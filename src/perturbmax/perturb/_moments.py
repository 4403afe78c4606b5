"""A mean and its standard error, accumulated as a stream."""

from typing import Any

import numpy as np

from perturbmax.model._checks import Floats


class RunningMean:
    """Merges batches by the update of Chan et al., which a large common offset does not disturb."""

    def __init__(self) -> None:
        self.count = 0
        self.mean: Any = 0.0
        self._squares: Any = 0.0

    def add(self, values: Floats) -> None:
        """Take in values stacked along the first axis."""
        size = len(values)
        mean = values.mean(axis=0)
        if size > 1:
            self._squares += np.square(values - mean).sum(axis=0)
        share = size / (self.count + size)
        mean -= self.mean
        if self.count:
            self._squares += np.square(mean) * (self.count * share)
        mean *= share
        self.mean += mean
        self.count += size

    @property
    def stderr(self) -> Any:
        if self.count < 2:
            return np.full_like(self.mean, np.inf)[()]
        return np.sqrt(self._squares / (self.count * (self.count - 1)))
