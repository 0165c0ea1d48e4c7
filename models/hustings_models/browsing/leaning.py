"""The default classifier: the paper's EM, with a far better start and soft labels.

The paper starts from each region's majority, so its classifier learns to tell regions apart. Here
the first labels come from habits that differ between neighbours and also follow the polls.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from hustings_models.arrays import Floats, Ints, Sparse
from hustings_models.browsing.classifier import Round, log_loss
from hustings_models.browsing.ecology import find_gaps
from hustings_models.browsing.em import SETTLED, fit
from hustings_models.browsing.features import damped, unit
from hustings_models.browsing.habits import find_habits, whitening
from hustings_models.browsing.mixture import sharpen
from hustings_models.browsing.relabel import soft_labels
from hustings_models.logistic import Logistic
from hustings_models.polls.average import Opinion
from hustings_models.polls.shares import TINY

RARITY = (0.0, 0.25)
"""Two views: sites as they are, and with the rarer ones raised by this power of their rarity."""
PRESUMPTION = 1.4
"""The prior odds, for each party after the first, that browsing tells some of them apart."""
BOLDNESS = 1.3
"""Gaps are shrunk twice, by their prior and by doubt, and this undoes part of that."""
FAINTEST, CLEAREST = 0.35, 0.55
"""How much of the variance of the first scores party is taken to explain."""
RATE = 0.1
UPDATES = 8_000
"""River's budget for a round, in examples times parties."""


@dataclass(frozen=True)
class Leaning:
    logistic: Logistic
    evidence: float
    rounds: tuple[Round, ...] = ()


def train(counts: Sparse, regions: Ints, polled: Opinion, rounds: int) -> Leaning:
    """A blank model, where browsing is more likely not to follow the polls."""
    vectors, shares = unit(damped(counts)), polled.share
    views = [_view(vectors, power, regions, polled) for power in RARITY]
    evidence = float(np.logaddexp.reduce([found for _, found in views]) - np.log(len(views)))
    if evidence + np.log(PRESUMPTION * (shares.shape[1] - 1)) <= 0:
        return Leaning(Logistic.blank(counts.shape[1], shares.shape[1]), evidence)

    directions = np.mean([weights for weights, _ in views], axis=0)
    labels = soft_labels(_discriminant(vectors @ directions, shares[regions]), regions, shares)
    odds, trust = sharpen(damped(counts), labels, regions, shares)
    if trust:
        labels += trust * (soft_labels(damped(counts) @ odds, regions, shares) - labels)
        directions = np.hstack([directions, odds])

    # The prior is a feature in training, or else regional tastes would be made to stand in for it.
    features = np.hstack([vectors @ directions, np.log(shares + 0.01)[regions]])
    centre = features.mean(0)
    rotation = whitening((features - centre) / np.sqrt(len(features)))[0]
    own = slice(directions.shape[1])
    features -= centre
    model, log = _em(
        features @ rotation, features[:, own] @ rotation[own], labels, regions, shares, rounds
    )
    weights = rotation[own] @ model.weights
    return Leaning(Logistic(directions @ weights, -centre[own] @ weights), evidence, log)


def _view(vectors: Sparse, power: float, regions: Ints, polled: Opinion) -> tuple[Floats, float]:
    """Each feature's lean towards each party, and the evidence that there is any."""
    popularity = 1 + np.bincount(vectors.indices, vectors.data**2, vectors.shape[1])
    habits = find_habits(vectors, popularity**-power, regions, len(polled.share))
    if not len(habits.strengths):
        return np.zeros((vectors.shape[1], polled.share.shape[1])), 0.0
    found = find_gaps(vectors @ habits.loadings, habits.strengths, regions, polled)
    return habits.loadings @ found.gaps, found.evidence


def _discriminant(scores: Floats, priors: Floats) -> Floats:
    """Log odds, as in Fisher's discriminant: what party explains is no longer noise."""
    scores, nation = BOLDNESS * (scores - scores.mean(0)), priors.mean(0)
    explained = (scores**2 @ nation).mean() / (len(nation) - 1)
    # Few regions leave every habit in doubt, but some habit is political or we would not be here.
    clarity = float(np.clip(explained, FAINTEST, CLEAREST))
    return np.asarray(scores * np.sqrt(max(clarity / (explained + TINY), 1)) / (1 - clarity))


def _em(
    features: Floats, browsing: Floats, start: Floats, regions: Ints, shares: Floats, rounds: int
) -> tuple[Logistic, tuple[Round, ...]]:
    """Each round's labels are half the first ones, which keeps EM from drifting off party."""
    model, labels = Logistic.blank(features.shape[1], start.shape[1]), start
    most = max(UPDATES // labels.shape[1], 500)
    examples = csr_array(features[:most])
    log: list[Round] = []
    while not log or (len(log) < rounds and log[-1].changed > SETTLED):
        model = fit(model, examples, labels[:most], RATE / (1 + len(log)))
        margins = browsing @ model.weights
        confidences = soft_labels(margins, regions, shares)
        before, labels = labels, (start + confidences) / 2
        changed = np.abs(labels - before).sum(1).mean() / 2
        log.append(Round(float(changed), log_loss(confidences, labels)))
    return model, tuple(log)
