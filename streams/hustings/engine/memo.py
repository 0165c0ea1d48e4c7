"""A day stays in a history for a fortnight, and need not be scored again on each of its days."""

import weakref
from collections.abc import Callable, Sequence
from typing import Protocol

from hustings_models.counts import Counts, Scores


class Classifier(Protocol):
    def scores(self, counts: Counts) -> Scores: ...


class Memo:
    """Remembers the latest scores of some `Counts` for as long as those objects all live."""

    def __init__(self) -> None:
        self._latest: dict[tuple[int, ...], tuple[object, Scores, list[weakref.ref[Counts]]]] = {}

    def scores(self, classifier: Classifier, counts: Counts) -> Scores:
        return self.recall(classifier, [counts], lambda: classifier.scores(counts))

    def recall(self, model: object, days: Sequence[Counts], score: Callable[[], Scores]) -> Scores:
        """What `score` gave when it was last called for this model and these days."""
        key, latest = tuple(map(id, days)), self._latest
        if key not in latest or latest[key][0] is not model:
            watches = [weakref.ref(day, lambda _: latest.pop(key, None)) for day in days]
            latest[key] = model, score(), watches
        return latest[key][1]
