"""The features that a model knows, and the narrowing of counts to them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, vstack

from hustings_models.arrays import Ints, Mask, Sparse
from hustings_models.counts import FEATURE_BITS
from hustings_models.parts import in_parts


@dataclass(frozen=True)
class Vocabulary:
    """Sorted, distinct feature hashes. A feature's position is its column.

    >>> Vocabulary(np.array([5, 6, 900_000_000])).find(np.array([6, 7, 900_000_000])).tolist()
    [1, -1, 2]
    """

    features: Ints

    def __len__(self) -> int:
        return len(self.features)

    def find(self, features: Ints) -> Ints:
        """Each feature's column, or -1."""
        columns, known = self._probe(features)
        return np.where(known, columns, np.int32(-1))

    def select(self, matrix: Sparse) -> Sparse:
        """The known columns of a matrix of hashed counts."""
        parts = in_parts(self._select, matrix)
        return parts[0] if len(parts) == 1 else vstack(parts, format="csr")

    def _select(self, matrix: Sparse) -> Sparse:
        columns, known = self._probe(matrix.indices)
        at = np.flatnonzero(known)
        parts = matrix.data.take(at), columns.take(at), at.searchsorted(matrix.indptr).astype("i4")
        return csr_array(parts, shape=(matrix.shape[0], len(self)))

    def _probe(self, features: Ints) -> tuple[Ints, Mask]:
        keys, first, shift = self._index
        at = first.take(features >> shift)
        found = keys.take(at)
        behind = np.flatnonzero(found < features)
        while len(behind):
            at[behind] += 1
            found[behind] = keys.take(at[behind])
            behind = behind[found[behind] < features[behind]]
        return at, found == features

    @cached_property
    def _index(self) -> tuple[Ints, Ints, int]:
        # Hashes are uniform, so their top bits lead straight to the place that a binary search
        # would take a cache miss per step to reach.
        bits = min((8 * len(self)).bit_length(), FEATURE_BITS)
        shift = FEATURE_BITS - bits
        sizes = np.bincount(self.features >> shift, minlength=1 << bits)
        first = (np.cumsum(sizes) - sizes).astype(np.int32)
        return np.append(self.features, 1 << FEATURE_BITS).astype(np.int32), first, shift
