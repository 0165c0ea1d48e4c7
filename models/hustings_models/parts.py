"""Work on a large sparse matrix a few rows at a time, on several cores."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import TypeVar

import numpy as np
from scipy.sparse import csr_array

from hustings_models.arrays import Sparse

T = TypeVar("T")

PART_ENTRIES = 200_000
"""Temporary arrays of this size stay in the processor's cache, and their memory is used again."""
THREADS = min(os.cpu_count() or 1, 4)


def in_parts(work: Callable[[Sparse], T], matrix: Sparse) -> list[T]:
    """The results for runs of whole rows, in order. NumPy and SciPy let go of the interpreter.

    >>> [part.shape for part in in_parts(csr_array, csr_array(np.ones((5, PART_ENTRIES // 2))))]
    [(2, 100000), (2, 100000), (1, 100000)]
    """
    if matrix.nnz <= 2 * PART_ENTRIES:
        return [work(matrix)]

    def of_rows(rows: tuple[int, int]) -> T:
        ends = matrix.indptr[rows[0] : rows[1] + 1]
        own = slice(ends[0], ends[-1])
        parts = matrix.data[own], matrix.indices[own], ends - ends[0]
        return work(csr_array(parts, (len(ends) - 1, matrix.shape[1])))

    cuts = np.searchsorted(matrix.indptr, np.arange(0, matrix.nnz, PART_ENTRIES))
    with ThreadPoolExecutor(THREADS) as threads:
        return list(threads.map(of_rows, pairwise(sorted({*cuts.tolist(), matrix.shape[0]}))))
