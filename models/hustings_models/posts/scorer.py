"""The default model as it is served: the classifier's weights, multiplied out for each term."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.special import softmax

from hustings_models.arrays import Floats, Ints, Sparse
from hustings_models.parts import in_parts
from hustings_models.posts.representation import Representation
from hustings_models.posts.terms import Counter, counter
from hustings_models.vocabulary import Vocabulary

TYPICAL_POSTS = 5
"""Where `activity` is 0. It only centres a feature."""


@dataclass(frozen=True)
class Scorer:
    """One that was stored in format 1 has only a vocabulary and weights."""

    vocabulary: Vocabulary
    weights: Floats
    """Terms by 2 by parties: for a typical user, and for each step up in `activity`."""
    representation: Representation | None = None
    biases: Floats = field(default_factory=lambda: np.zeros(1))
    """Each party's log odds for a vector of unit length. No evidence is no opinion."""
    markers: Ints = field(default_factory=lambda: np.empty(0, np.int32))
    """The columns of the features that declare a side."""
    log_odds: Floats = field(default_factory=lambda: np.empty((0, 1)))
    """Markers by parties: what each adds for a user who has it in every post."""

    def margins(self, known: Sparse, posts: Floats) -> Floats:
        """Users by parties: the log odds from the vocabulary's terms, without the declarations."""
        terms, _, parties = self.weights.shape
        vectors, lengths = self._representation.vectors(known)
        typical, growing = np.hsplit(vectors @ self.weights.reshape(terms, 2 * parties), 2)
        biases = lengths[:, None] * self.biases
        return np.asarray(typical + activity(posts)[:, None] * growing + biases)

    def confidences(self, counts: Sparse) -> Floats:
        """Users by parties, from hashed counts. No party is taken for likelier beforehand."""
        return np.vstack(in_parts(self._confidences, counts))

    def _confidences(self, counts: Sparse) -> Floats:
        known = self.vocabulary.select(counts)
        posts = counter(counts, Counter.POSTS)
        declared = known[:, self.markers] @ self.log_odds / np.maximum(posts, 1)[:, None]
        return np.asarray(softmax(self.margins(known, posts) + declared, axis=1))

    def contributions(self, counts: Sparse) -> tuple[Ints, Floats, Floats]:
        """One user's known features, their counts, and what each adds to each party's log odds."""
        known = self.vocabulary.select(counts)
        typical, growing = self.weights[known.indices].transpose(1, 0, 2)
        posts = counter(counts, Counter.POSTS)
        weights = typical + activity(posts) * growing
        adds = self._representation.vectors(known)[0].data[:, None] * weights
        _, at, marker = np.intersect1d(known.indices, self.markers, return_indices=True)
        adds[at] += self.log_odds[marker] * known.data[at, None] / np.maximum(posts, 1)
        return self.vocabulary.features[known.indices], known.data, adds

    @cached_property
    def _representation(self) -> Representation:
        ones = np.ones(len(self.vocabulary), np.float32)
        return self.representation or Representation(ones, 0 * ones)


def activity(posts: Floats | Ints) -> Floats:
    return np.log(np.maximum(posts, 1) / TYPICAL_POSTS)
