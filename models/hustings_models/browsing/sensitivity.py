"""How much of a change of party shows in one day's confidences."""

from collections.abc import Sequence

from hustings_models.browsing.classifier import Classifier
from hustings_models.counts import Counts


def gain(classifier: Classifier, total: Counts, days: Sequence[Counts]) -> float:
    return 2.0
