"""Wall-clock time, which the engine never sees: how often to refresh, and how long it was quiet."""

from collections.abc import Callable
from datetime import timedelta
from time import monotonic


class Throttle:
    """Lets a job take at most a given share of the worker's time."""

    def __init__(self, share: float) -> None:
        self._share, self._next = share, 0.0

    def __call__(self, job: Callable[[], object]) -> None:
        if (start := monotonic()) >= self._next:
            job()
            self._next = start + (monotonic() - start) / self._share


class Silence:
    """How long a value has stayed the same."""

    def __init__(self) -> None:
        self._value: object = None
        self._since = monotonic()

    def __call__(self, value: object) -> timedelta:
        if value != self._value:
            self._value, self._since = value, monotonic()
        return timedelta(seconds=monotonic() - self._since)
