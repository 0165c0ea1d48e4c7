"""Wall-clock time, which the engine never sees: how often to refresh, and how long it was quiet."""

from collections.abc import Callable
from datetime import timedelta
from time import monotonic


class Throttle:
    """Lets a job take at most a given share of the worker's time."""

    def __init__(self) -> None:
        self._started = self._took = 0.0

    def __call__(self, share: float, job: Callable[[], object]) -> None:
        if (now := monotonic()) >= self._started + self._took / share:
            job()
            self._started, self._took = now, monotonic() - now


class Silence:
    """How long a value has stayed the same."""

    def __init__(self) -> None:
        self._value: object = None
        self._since = monotonic()

    def __call__(self, value: object) -> timedelta:
        if value != self._value:
            self._value, self._since = value, monotonic()
        return timedelta(seconds=monotonic() - self._since)
