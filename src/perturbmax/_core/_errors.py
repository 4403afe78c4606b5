"""Every error that the package raises on purpose. The command line prints each as one line."""

import sys
import warnings


class PerturbMaxError(ValueError):
    """Base of the package's errors."""


class InvalidInputError(PerturbMaxError):
    """An argument or a file is malformed."""


class InfeasibleError(PerturbMaxError):
    """The model forbids every assignment."""

    def __init__(self, message: str = "no assignment is feasible (Z = 0, ln Z = -inf)") -> None:
        super().__init__(message)


class UnsupportedModelError(PerturbMaxError):
    """The chosen method cannot answer for this model; another may."""


class TooLargeError(UnsupportedModelError):
    """The work would pass a limit. It is raised before the memory is allocated."""


class TimeLimitError(TooLargeError):
    """The time limit passed, or would have, before there was any answer."""


class NotSubmodularError(UnsupportedModelError):
    """A graph cut was asked about a model that it cannot represent."""


class NotFoundError(UnsupportedModelError):
    """A search found no feasible assignment, and did not prove that there is none."""


class MissingPackageError(PerturbMaxError, ImportError):
    """An optional package is needed, and is not installed."""


class AccuracyWarning(UserWarning):
    """A result may be worse than its kind or its standard error suggests."""


class FallbackWarning(UserWarning):
    """The method "auto" could not give an exact answer, and says what it did instead."""


class UnusedOptionWarning(UserWarning):
    """An option was given that the chosen method does not use."""


def warn(message: str, category: type[Warning]) -> None:
    """Issue a warning that points at the user's own line, however deep in the package it arises."""
    level = 1
    frame = sys._getframe()
    while frame.f_back is not None and frame.f_globals.get("__name__", "").startswith("perturbmax."):
        frame = frame.f_back
        level += 1
    warnings.warn(message, category, stacklevel=level)


def describe(error: BaseException) -> str:
    """One line for a person at a terminal."""
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, MemoryError):
        return f"out of memory ({error})" if str(error) else "out of memory"
    return " ".join(str(error).splitlines())
