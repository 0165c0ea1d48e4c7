"""How much of a change of party shows in one day's confidences."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hustings_models.browsing.classifier import Classifier
from hustings_models.browsing.habits import within_regions
from hustings_models.counts import Counts
from hustings_models.polls.shares import TINY

FAINTEST = 0.1
LEAST_CERTAINTY = 0.5
"""Floors that keep a weak model from blowing its noise up into movement."""


def gain(classifier: Classifier, total: Counts, days: Sequence[Counts]) -> float:
    """What turns a change in mean daily confidence into a change in share.

    A day's confidence is regressed on the same panelist's confidence from all other days, which
    stands in for the party. The less certain that is, the more a real switch must have moved.
    """
    rows = len(classifier.thresholds)
    together = apart = possible = TINY
    for day in [day for day in days if len(day)][-3:]:
        own = total.only(day.users)
        rest = replace(own, matrix=own.matrix - day.matrix)
        known = np.diff(rest.matrix.indptr) > 0
        party, today = (classifier.scores(counts).confidences[known] for counts in (rest, day))
        spread = within_regions(party, own.regions[known], rows)
        together += (spread * today).sum()
        apart += (spread**2).sum()
        possible += (spread**2).sum() + (party * (1 - party)).sum()
    return 1 / max(together / apart, FAINTEST) / max(apart / possible, LEAST_CERTAINTY)
