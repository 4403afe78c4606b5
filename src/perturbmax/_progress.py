"""A progress bar that appears only once a run has proved long."""

import os
import sys
import time
from types import TracebackType
from typing import Any, Self

QUIET_VARIABLE = "PERTURBMAX_QUIET"
_DELAY_SECONDS = 2.0
_LOG_FILE_INTERVAL_SECONDS = 10.0


class Progress:
    def __init__(self, total: float, description: str, *, unit: str = "sample") -> None:
        self._options = {"total": total, "desc": description, "unit": unit, "unit_scale": total >= 1e5}
        self._done = 0.0
        self._due = time.monotonic() + _DELAY_SECONDS
        self._bar: Any = None

    def advance(self, amount: float = 1) -> None:
        self._done += amount
        if self._bar is not None:
            self._bar.update(amount)
        elif time.monotonic() > self._due and not os.environ.get(QUIET_VARIABLE) and sys.stderr:
            from tqdm import tqdm  # slow to import, and most runs end before it is due

            interval = 0.2 if sys.stderr.isatty() else _LOG_FILE_INTERVAL_SECONDS
            options: dict[str, Any] = self._options
            self._bar = tqdm(initial=round(self._done), leave=False, mininterval=interval, **options)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if self._bar is not None:
            self._bar.close()
