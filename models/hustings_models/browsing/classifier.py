"""One logistic model for everybody, with a threshold for each region and party."""

from dataclasses import dataclass

import numpy as np

from hustings_models.arrays import Floats, Sparse
from hustings_models.browsing.features import lengths, log_tf, saturated
from hustings_models.counts import Counts, Scores
from hustings_models.logistic import Logistic
from hustings_models.polls.shares import TINY, softmax
from hustings_models.vocabulary import Vocabulary


@dataclass(frozen=True)
class Round:
    """How a round of EM went."""

    changed: float
    """The part of the labels that changed."""
    loss: float
    """The classifier's log loss against the new labels."""


@dataclass(frozen=True)
class Classifier:
    vocabulary: Vocabulary
    logistic: Logistic
    thresholds: Floats
    """Regions, and then those without one, by parties. The margin furthest above its own wins."""
    saturating: bool = False
    """Whether counts are read as in BM25, or by their logarithm."""

    def vectors(self, counts: Counts) -> Sparse:
        return (saturated if self.saturating else log_tf)(self.vocabulary.select(counts.matrix))

    def margins(self, counts: Counts) -> Floats:
        vectors = self.vectors(counts)
        length = lengths(vectors)[:, None]
        sums = vectors @ self.logistic.weights + length * self.logistic.intercepts
        return np.asarray(sums / np.maximum(length, TINY))

    def scores(self, counts: Counts) -> Scores:
        confidences = softmax(self.margins(counts) - self.thresholds[counts.regions])
        return Scores(counts.users, counts.regions, confidences)


def log_loss(confidences: Floats, labels: Floats) -> float:
    """The mean cross-entropy: log 2 for an even guess between two parties.

    >>> round(log_loss(np.array([[0.5, 0.5]]), np.array([[1.0, 0.0]])), 4)
    0.6931
    """
    return float(-(labels * np.log(confidences + TINY)).sum(1).mean())
