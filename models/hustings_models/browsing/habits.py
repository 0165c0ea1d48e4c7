"""Habits: the few ways in which neighbours' browsing differs most."""

import numpy as np

from hustings_models.arrays import Floats, Ints, Sparse
from hustings_models.polls.shares import TINY, by_region

SPARE = 8
STEPS = 4


def within_regions(values: Floats, regions: Ints, rows: int) -> Floats:
    """Each row less the mean of its region."""
    sizes = np.maximum(np.bincount(regions % rows, minlength=rows), 1)
    return np.asarray(values - (by_region(values, regions, rows) / sizes[:, None])[regions])


def find_habits(vectors: Sparse, scale: Floats, regions: Ints, rows: int, most: int) -> Floats:
    """The principal components within regions, as features by habits, by subspace iteration.

    People of different parties live side by side, so party is among these if it shows at all. A
    local paper is not, however well it tells one region's poll from another's.
    """
    width = min(most + SPARE, len(scale))
    basis = np.random.default_rng(0).normal(size=(len(scale), width))
    for _ in range(STEPS):
        scores = within_regions(vectors @ (scale[:, None] * basis), regions, rows)
        basis = np.linalg.qr(scale[:, None] * (vectors.T @ scores))[0]
    basis = scale[:, None] * basis
    scores = within_regions(vectors @ basis, regions, rows)
    variances, rotation = np.linalg.eigh(scores.T @ scores / len(scores))
    strongest = np.flatnonzero(variances > TINY)[::-1][:most]
    habits = basis @ rotation[:, strongest] / np.sqrt(variances[strongest])
    return np.asarray(habits * np.where(habits.sum(0) < 0, -1, 1))
