"""The default model as it is served: two weights for each term and party."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from hustings_models.arrays import Floats, Sparse
from hustings_models.logistic import Logistic
from hustings_models.posts.associations import KINDS, VIEWS, Labelled, associations, damped, lengths
from hustings_models.posts.contest import activity
from hustings_models.posts.corpus import Corpus
from hustings_models.posts.terms import kinds
from hustings_models.vocabulary import Vocabulary


@dataclass(frozen=True)
class Scorer:
    vocabulary: Vocabulary
    weights: Floats
    """Terms by 2 by parties: for a typical user, and for each step up in activity."""

    @staticmethod
    def of(corpus: Corpus, trust: Logistic, users: Labelled | None = None) -> "Scorer":
        """Fold the learnt trust in each view and kind into the terms' associations."""
        by_kind = trust.weights.reshape(2, len(VIEWS), KINDS).astype(np.float32)
        by_term = by_kind.take(kinds(corpus.vocabulary.features) - 1, axis=2)
        views = associations(corpus, np.ones(len(corpus.parties), bool), users)
        weights = np.einsum("avt,vpt->apt", by_term, views)
        weights -= weights.mean(axis=1, keepdims=True)
        return Scorer(corpus.vocabulary, np.ascontiguousarray(weights.transpose(2, 0, 1)))

    def confidences(self, counts: Sparse, posts: Floats) -> Floats:
        """Users by parties, from the counts of the vocabulary's terms."""
        terms, _, parties = self.weights.shape
        rows = damped(counts)
        sums = rows @ self.weights.reshape(terms, 2 * parties) / lengths(rows)
        margins = sums[:, :parties] + activity(posts)[:, None] * sums[:, parties:]
        return np.asarray(softmax(margins, axis=1))

    def contributions(self, counts: Sparse, posts: Floats) -> Floats:
        """For one user, what each of their terms adds to each party's log odds."""
        typical, growing = self.weights[counts.indices].transpose(1, 0, 2)
        rows = damped(counts)
        values = rows.data[:, None] / lengths(rows)
        return np.asarray(values * (typical + activity(posts) * growing))
