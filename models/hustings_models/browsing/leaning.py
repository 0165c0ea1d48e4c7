"""The default method's classifier."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from hustings_models.arrays import Floats, Ints, Sparse
from hustings_models.browsing.classifier import Round, log_loss
from hustings_models.browsing.ecology import find_gaps
from hustings_models.browsing.em import fit
from hustings_models.browsing.features import damped, unit
from hustings_models.browsing.habits import find_habits
from hustings_models.browsing.relabel import fit_offsets
from hustings_models.logistic import Logistic
from hustings_models.polls.shares import softmax


def train(
    counts: Sparse, regions: Ints, shares: Floats, rounds: int
) -> tuple[Logistic, Floats, list[Round]]:
    vectors = unit(damped(counts))
    habits = find_habits(vectors, np.ones(counts.shape[1]), regions, len(shares), 16)
    scores = vectors @ habits
    centre = scores.mean(0)
    scores -= centre
    found = find_gaps(scores, regions, shares)
    margins = scores @ (found.gaps * expit(found.evidence - 2)).T
    labels = softmax(margins + fit_offsets(margins, regions, shares)[regions])
    model = fit(
        Logistic.blank(habits.shape[1], shares.shape[1]), csr_array(scores), softmax(margins), 0.01
    )
    margins = model.margins(scores)
    offsets = fit_offsets(margins, regions, shares)
    return (
        Logistic(habits @ model.weights, model.intercepts - centre @ model.weights),
        -offsets,
        [Round(0.0, log_loss(softmax(margins), labels))],
    )
