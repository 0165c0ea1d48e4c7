"""Which head counts may be published: primary and complementary cell suppression."""

import numpy as np

from hustings_models.arrays import Floats, Ints, Mask
from hustings_models.election import MIN_PEOPLE


def publishable(counts: Ints | Floats, total: float) -> Mask:
    """Of groups that do not overlap, among `total` people. A small count is withheld. If the total
    less the others would give it away, so is the next smallest.

    >>> publishable(np.array([300, 104, 6]), 410).tolist()
    [True, False, False]
    >>> publishable(np.array([300, 104, 6, 7]), 417).tolist()
    [True, True, False, False]
    """
    shown: Mask = counts >= MIN_PEOPLE
    if shown.any() and 0 < total - counts[shown].sum() < MIN_PEOPLE:
        shown[np.where(shown, counts, np.inf).argmin()] = False
    return shown


def published(counts: Ints | Floats) -> Ints:
    """Groups' counts and then their total, as in `Shares.users`, with 0 for what is withheld.

    >>> published(np.array([300, 104, 6, 410])).tolist()
    [300, 0, 0, 410]
    """
    shown = np.append(publishable(counts[:-1], counts[-1]), counts[-1] >= MIN_PEOPLE)
    return np.where(shown, counts, 0).astype(np.int64)
