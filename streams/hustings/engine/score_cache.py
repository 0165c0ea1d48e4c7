"""A cache of scores: a day stays in a history for a fortnight, and is scored once per model."""

import weakref
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from hustings_models.counts import Counts

T = TypeVar("T")


class ScoreCache(Generic[T]):
    """Remembers the latest result for some `Counts`, for as long as those objects all live."""

    def __init__(self) -> None:
        self._latest: dict[tuple[int, ...], tuple[object, T, list[weakref.ref[Counts]]]] = {}

    def get(self, model: object, days: Sequence[Counts], score: Callable[[], T]) -> T:
        """What `score` gave when it was last called for this model and these days."""
        key, latest = tuple(map(id, days)), self._latest
        entry = latest.get(key)  # once, as another thread may replace it
        if entry is None or entry[0] is not model:
            watches = [weakref.ref(day, lambda _: latest.pop(key, None)) for day in days]
            entry = latest[key] = model, score(), watches
        return entry[1]
