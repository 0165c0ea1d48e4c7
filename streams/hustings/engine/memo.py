"""A day stays in a history for a fortnight, and need not be scored again on each of its days."""

import weakref
from typing import Protocol

from hustings_models.counts import Counts, Scores


class Classifier(Protocol):
    def scores(self, counts: Counts) -> Scores: ...


class Memo:
    """Remembers the latest scores of each `Counts` for as long as that object lives."""

    def __init__(self) -> None:
        self._latest: dict[int, tuple[Classifier, Scores]] = {}

    def scores(self, classifier: Classifier, counts: Counts) -> Scores:
        key = id(counts)
        if key not in self._latest:
            weakref.finalize(counts, self._latest.pop, key, None)
        if key not in self._latest or self._latest[key][0] is not classifier:
            self._latest[key] = classifier, classifier.scores(counts)
        return self._latest[key][1]
