"""How far to follow each source away from the poll average, judged by the polls that came next."""

from itertools import product

import numpy as np

from hustings_models.arrays import Floats

WEIGHTS = np.array(list(product((0.0, 0.25, 0.5, 0.75, 1.0), repeat=2)))
"""The candidates: a weight for the panel and one for the posts."""
CONVICTION = 3.0
"""The log odds that it takes to raise a weight from where it starts."""
PATIENCE = 6.0
"""Those that it takes to lose a whole weight, and a quarter of them for half of it. At a flat
price, one unlucky round of polls would take a weight from 1 to 0."""
SURPRISE = 0.015
"""How far the polls of one day may all differ from the best forecast of them."""


def fit(surprises: Floats, departures: Floats, variances: Floats, nation: Floats) -> Floats:
    """The log likelihood of each candidate, given some new polls.

    `surprises` (polls by parties) is how they differ from the poll average of their time, and
    `departures` (polls by sources by parties) how each source did.
    """
    misses = surprises - np.einsum("cs,nsp->cnp", WEIGHTS, departures)
    precision = 1 / variances
    shared = (precision @ misses) ** 2 / (precision.sum() + 1 / SURPRISE**2)
    unit = 4 * nation @ (1 - nation) / (len(nation) - 1)
    return np.asarray(-(precision @ misses**2 - shared).sum(1) / unit / 2)


def weights(likelihood: Floats, start: Floats) -> Floats:
    """A source keeps its starting weight until it has earned or lost some.

    >>> weights(np.zeros(len(WEIGHTS)), np.array([1.0, 0.0])).tolist()
    [1.0, 0.0]
    """
    price = np.where(start < WEIGHTS, CONVICTION, PATIENCE * (start - WEIGHTS) ** 2)
    return np.asarray(WEIGHTS[(likelihood - price.sum(1)).argmax()])
