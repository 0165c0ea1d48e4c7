"""What a day's first visits say of a panelist's party. Going back to a site is mostly habit.

Each party's supporters find sites at rates of their own. A first visit is a draw from those rates
among the sites that the panelist has not seen, so that having run out of one's own side's sites
does not look like a change of mind. Nor does a site that the day's news sends everybody to.
"""

from dataclasses import dataclass, replace
from datetime import date

import numpy as np
from scipy.sparse import csr_array

from hustings_models.arrays import Floats, Ints, Sparse
from hustings_models.browsing.classifier import Classifier
from hustings_models.counts import DAYS_KEPT, FEATURE_BITS, Counts, History, Scores
from hustings_models.polls.shares import TINY, softmax
from hustings_models.vocabulary import Vocabulary

SHRINKAGE = 2.0
"""A site's lean is kept only beyond this many times the square that chance would give."""
RAREST = 0.05
"""No party finds a site less often than this part of the average."""
SURGE, SURGE_ERRORS, USUAL_DAYS = 1.25, 2.0, 5
"""A site is in the news beyond this many times its usual finders, and this many standard errors."""


@dataclass(frozen=True)
class FirstVisits:
    day: date
    vocabulary: Vocabulary
    rates: Floats
    """Sites by parties. Each column sums to 1."""
    finders: Floats
    """The last `USUAL_DAYS` by sites: how many of the training panel came for the first time."""
    weights: Floats
    """Days, up to `day`, by sites: near 0 where most of the finders came for the news."""

    @staticmethod
    def learn(last: "FirstVisits | None", classifier: Classifier, panel: History) -> "FirstVisits":
        """Every day, so that the days which are compared have all taught the rates."""
        vocabulary, total, today = classifier.vocabulary, panel.total, panel.days[-1]
        first = total.matrix.data[_positions(total, today)] <= today.matrix.data
        columns = vocabulary.find(today.matrix.indices[first])
        found = np.bincount(columns[columns >= 0], minlength=len(vocabulary))
        finders = weights = np.empty((0, len(vocabulary)))
        if last:
            same = last.vocabulary.find(vocabulary.features)
            finders = np.where(same < 0, 0, last.finders[:, same])
            weights = np.where(same < 0, 1, last.weights[:, same])
        weight = _usual_part(found, finders) ** 4
        if last:  # a story fades over days
            weight = np.minimum(weight, np.sqrt(weights[-1]))
        return FirstVisits(
            *(panel.day, vocabulary, _rates(classifier, total)),
            np.vstack([finders, found], dtype=np.float32)[-USUAL_DAYS:],
            np.vstack([weights, weight], dtype=np.float32)[-DAYS_KEPT:],
        )

    def scores(self, history: History) -> tuple[list[Scores], Counts]:
        """For each day, the likelihoods of those who found a site on it, scaled to sum to 1.
        There are none for a day whose news is not known, such as one that is still open.
        With them come the counts from before those days."""
        total, parties = history.total, self.rates.shape[1]
        columns, left = self.vocabulary.find(total.matrix.indices), total.matrix.data.copy()
        table = np.column_stack([np.log(self.rates), np.ones(len(self.rates), np.float32)])
        unseen = 1 - _ones(self.vocabulary.select(total.matrix)) @ self.rates
        keys, found = _keys(total.matrix, np.arange(len(total))), []
        for on, day in zip(history.dates[::-1], history.days[::-1], strict=True):
            rows = np.searchsorted(total.users, day.users)
            at = np.searchsorted(keys, _keys(day.matrix, rows))
            left[at] -= day.matrix.data
            first = np.flatnonzero((left[at] <= 0) & (columns[at] >= 0))
            sites, ends = columns[at[first]], first.searchsorted(day.matrix.indptr)
            visits = csr_array((np.ones(len(first), "f4"), sites, ends), (len(day), len(table)))
            mass, back = np.asarray(visits @ self.rates), (self.day - on).days
            visits.data *= self.weights[-1 - back, sites] if 0 <= back < len(self.weights) else 0
            logs, count = np.hsplit(np.asarray(visits @ table), [parties])
            logs -= count * np.log(np.maximum(unseen[rows] + mass / 2, 1e-6))
            unseen[rows] += mass
            some = count[:, 0] > 0
            found.append(Scores(day.users[some], day.regions[some], softmax(logs[some])))
        older = csr_array((left, total.matrix.indices, total.matrix.indptr), total.matrix.shape)
        return found[::-1], replace(total, matrix=older)


def _usual_part(found: Ints, earlier: Floats) -> Floats:
    earlier = earlier[earlier.any(1)]
    if not len(earlier):
        return np.ones(len(found))
    usual = found.sum() * np.median(earlier / earlier.sum(1, keepdims=True), 0)
    most = SURGE * usual + SURGE_ERRORS * np.sqrt(usual + 1)
    return np.asarray(np.minimum(most / np.maximum(found, 1), 1))


def _rates(classifier: Classifier, panel: Counts) -> Floats:
    """From the classifier's soft labels, with James-Stein shrinkage."""
    labels = classifier.scores(panel).confidences
    weights = labels / np.maximum(labels.sum(0), TINY) - 1 / len(labels)
    visited = _ones(classifier.vocabulary.select(panel.matrix))
    overall = np.bincount(visited.indices, minlength=visited.shape[1])[:, None] / len(labels)
    leans = visited.T @ weights
    squares = (leans**2 / (overall * (1 - overall) * (weights**2).sum(0) + TINY)).mean(1)
    kept = np.maximum(1 - SHRINKAGE / (squares + TINY), 0)[:, None]
    hazards = -np.log1p(-np.clip(overall + kept * leans, RAREST * overall + TINY, 0.999))
    return np.asarray(hazards / hazards.sum(0), np.float32)


def _ones(matrix: Sparse) -> Sparse:
    return csr_array((np.ones_like(matrix.data), matrix.indices, matrix.indptr), matrix.shape)


def _positions(total: Counts, day: Counts) -> Ints:
    """Where each of the day's counts stands among the total's."""
    rows = np.searchsorted(total.users, day.users)
    return np.searchsorted(_keys(total.matrix, np.arange(len(total))), _keys(day.matrix, rows))


def _keys(matrix: Sparse, rows: Ints) -> Ints:
    """A number for each count, in the order of rows and then of features."""
    return (rows << FEATURE_BITS).repeat(np.diff(matrix.indptr)) | matrix.indices
