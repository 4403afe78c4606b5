"""The memory and the time that a call may take."""

import math
import time
from dataclasses import dataclass, replace

from perturbmax.model._checks import as_positive
from perturbmax.model._errors import TooLargeError

DEFAULT_MEMORY_LIMIT = 4e9


@dataclass(frozen=True)
class Limits:
    memory: float = DEFAULT_MEMORY_LIMIT  # in bytes
    deadline: float = math.inf  # on the monotonic clock
    patience: float = math.inf  # with no deadline, the modelled seconds past which exact work is refused

    @classmethod
    def starting_now(cls, memory_limit: float, time_limit: float | None) -> "Limits":
        seconds = math.inf if time_limit is None else as_positive(time_limit, "time_limit")
        return cls(as_positive(memory_limit, "memory_limit"), time.monotonic() + seconds)

    @property
    def seconds_left(self) -> float:
        return max(0.0, self.deadline - time.monotonic())

    def share(self, fraction: float) -> "Limits":
        """The same, with a fraction of the time that is left."""
        return replace(self, deadline=time.monotonic() + fraction * self.seconds_left)

    def check_time(self, work: str) -> None:
        if time.monotonic() > self.deadline:
            raise TooLargeError(f"{work} did not finish within the time limit")

    def check_expected_time(self, seconds: float, work: str) -> None:
        allowed = self.patience if self.deadline == math.inf else self.seconds_left
        if seconds > allowed:
            raise TooLargeError(f"{work} would take about {seconds:.3g} s, and {allowed:.3g} s are allowed for it")

    def check_memory(self, size: float, work: str) -> None:
        if size > self.memory:
            raise TooLargeError(f"{work} needs {gigabytes(size)} of memory, and the limit is {gigabytes(self.memory)}")


def gigabytes(size: float) -> str:
    return f"{size / 1e9:,.0f} GB" if 1e11 <= size < 1e18 else f"{size / 1e9:.3g} GB"
