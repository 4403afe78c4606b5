"""Every error that the package raises on purpose. The command line prints each as one line."""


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
    """The work would pass a limit. Raised before the memory is allocated."""


class NotSubmodularError(UnsupportedModelError):
    """A graph cut was asked about a model that it cannot represent."""


class NotFoundError(UnsupportedModelError):
    """A search found no feasible assignment, and did not prove that there is none."""


class AccuracyWarning(UserWarning):
    """A result may be worse than its kind or its standard error suggests."""


class FallbackWarning(UserWarning):
    """The method "auto" could not give an exact answer, and says what it did instead."""


def describe(error: BaseException) -> str:
    """One line for a person at a terminal."""
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, MemoryError):
        return f"out of memory ({error})" if str(error) else "out of memory"
    return " ".join(str(error).splitlines())
