"""The classifier on top of the associations: how far to trust each kind of term, and each label."""

from dataclasses import dataclass

import numpy as np

from hustings_models.arrays import Floats, Ints, Sparse
from hustings_models.posts import conditional_logit
from hustings_models.posts.associations import KINDS, VIEWS, Associations
from hustings_models.posts.scorer import activity
from hustings_models.posts.seeds import PRIOR_RELIABILITY, Seeds
from hustings_models.posts.terms import Kind

KIND_SCALE, ACTIVITY_SCALE, BIAS_SCALE = 0.5, 0.3, 0.2
"""All weights have one prior, so a feature's scale says how freely its weight may move. A kind's
is its departure from the weight of all terms. Chosen on held-out candidates."""
MAX_STEPS, SETTLED = 5, 0.002
MAX_BALANCE = 20
"""Under each kind of label the parties weigh the same, unless one has under a twentieth of the
mean."""


@dataclass(frozen=True)
class Examples:
    """Labelled posts: a row for a seed, or for a few of a candidate's posts."""

    vectors: Sparse
    lengths: Floats
    posts: Floats
    seeds: Seeds
    weights: Floats


def features(evidence: Floats, lengths: Floats, posts: Floats | Ints) -> Floats:
    """Rows by parties by features, as in `Classifier.names`."""
    (rows, parties), sums = evidence.shape[:2], evidence.sum(axis=3)
    parts = (
        sums,
        ACTIVITY_SCALE * sums * activity(posts)[:, None, None],
        KIND_SCALE * evidence.reshape(rows, parties, -1),
        BIAS_SCALE * np.eye(parties) * lengths[:, None, None],
    )
    return np.concatenate(parts, axis=2)


@dataclass(frozen=True)
class Classifier:
    weights: Floats
    """Those of River's logistic regression."""
    reliability: Floats
    """For each kind of label, the chance that it is right."""

    @staticmethod
    def blank(parties: int) -> "Classifier":
        return Classifier(np.zeros(len(VIEWS) * (KINDS + 2) + parties), PRIOR_RELIABILITY)

    @staticmethod
    def names(parties: list[str]) -> list[str]:
        views = [f"{view} terms" for view in VIEWS]
        return [
            *views,
            *(f"{view}, by activity" for view in views),
            *(f"{view}: {kind.name.lower()}" for view in views for kind in list(Kind)[1:]),
            *(f"bias: {party}" for party in parties),
        ]

    def learn(self, features: Floats, examples: Examples) -> "Classifier":
        """EM, from the last weights, until the reliabilities settle."""
        last = self
        for _ in range(MAX_STEPS):
            learnt = last._step(features, examples)
            if np.abs(learnt.reliability - last.reliability).max() < SETTLED:
                break
            last = learnt
        return learnt

    def _step(self, features: Floats, examples: Examples) -> "Classifier":
        """The examples' parties, then the weights that fit them, then how often each kind of label
        agrees."""
        seeds = examples.seeds
        sizes = np.zeros((len(self.reliability), features.shape[1]))
        np.add.at(sizes, (seeds.labels, seeds.parties), examples.weights)
        means = sizes.mean(axis=1)[seeds.labels]
        own = sizes[seeds.labels, seeds.parties]
        weights = examples.weights * means / np.maximum(own, means / MAX_BALANCE)
        targets = weights[:, None] * seeds.posteriors(features @ self.weights, self.reliability)
        turns = np.diff(examples.vectors.indptr)  # unlike their order, the same under any key
        learnt = conditional_logit.learn(self.weights, features, targets, turns)
        posteriors = seeds.posteriors(features @ learnt, self.reliability)
        return Classifier(learnt, seeds.reliability(posteriors))

    def by_term(self, associations: Associations) -> tuple[Floats, Floats]:
        """The same model as a `Scorer` has it: weights for the terms, and the parties' biases."""
        ends = np.cumsum([1, 1, KINDS]) * len(VIEWS)
        common, growing, by_kind, biases = np.split(self.weights, ends)
        typical = common[:, None] + KIND_SCALE * by_kind.reshape(-1, KINDS)
        by_activity = ACTIVITY_SCALE * growing[:, None].repeat(KINDS, axis=1)
        weights = np.stack([associations.mixed(mix) for mix in (typical, by_activity)], axis=1)
        return weights, BIAS_SCALE * biases
