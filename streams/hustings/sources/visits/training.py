"""The default method's training: from the panel and what is known of it, to a `Fit`."""

from dataclasses import replace

import numpy as np
import polars as pl

from hustings.campaign import Campaign
from hustings.engine.model_inputs import coded
from hustings.engine.source import Snapshot
from hustings.engine.survey import VOTE
from hustings.sources.accuracy import assess
from hustings.sources.visits.model import Fit, Teaching
from hustings.sources.visits.panel import Panel
from hustings.sources.visits.sites import seed_sites
from hustings.sources.visits.weighting import Weighting
from hustings_models.arrays import Floats, Ints, Users
from hustings_models.browsing.classifier import Classifier, Round
from hustings_models.browsing.features import content_order, saturated, select_features, unit
from hustings_models.browsing.learner import learn
from hustings_models.browsing.relabel import fit_offsets
from hustings_models.browsing.subgroups import Misreading
from hustings_models.counts import UNKNOWN
from hustings_models.polls.opinion import Opinion
from hustings_models.vocabulary import Vocabulary

MIN_READERS = 5
"""Of a site that the model uses. In a small panel the partisan outlets have fewer than ten, which
it still takes to be named."""


def train(
    campaign: Campaign, panel: Panel, polled: Opinion, known: Snapshot, last: Fit | None
) -> tuple[Fit, tuple[Round, ...]]:
    total, parties = panel.total, campaign.party_ids
    listed = seed_sites(campaign)
    common = select_features(total, campaign.visits.features, MIN_READERS).features
    vocabulary = Vocabulary(np.union1d(common, listed["site"].to_numpy()))
    columns = vocabulary.find(listed["site"].to_numpy())
    seeds = np.zeros((len(vocabulary), len(parties)))
    seeds[columns, listed["party"].to_numpy()] = 1

    counts = vocabulary.select(total.matrix)
    order = content_order(counts, total.regions)
    answers = answers_of(total.users, known, parties)[order]
    found = learn(
        unit(saturated(counts[order])),
        total.regions[order],
        polled,
        seeds,
        answers,
        _carried(last, vocabulary),
        campaign.visits.rounds,
    )

    weighting = Weighting.of(
        campaign, known.survey.filter(pl.col("question") != VOTE), panel.sampled
    )
    misread = Misreading.unknown(len(weighting.groups), len(parties))
    checks: dict[str, float | None] = {}
    if found.held_out is not None:
        rows, given = order[answers != UNKNOWN], answers[answers != UNKNOWN]
        checks = assess("visits", "hustings", found.held_out, given, parties).scores
        misread = Misreading.of(
            np.eye(len(parties))[given] - found.held_out,
            weighting.weights(total)[rows],
            weighting.groups_of(total)[rows],
            len(weighting.groups),
        )
    readers = np.bincount(counts.indices, minlength=len(vocabulary))[columns]
    teaching = Teaching(
        found.trust,
        listed["name"].filter(np.isin(columns, found.outvoted)).to_list(),
        listed["name"].filter(readers == 0).to_list(),
        checks,
    )
    blank = Classifier(vocabulary, found.logistic, 0 * polled.share, saturating=True)
    whole = with_priors(blank, panel, weighting.weights(panel.sampled), polled)
    return Fit(whole, whole, None, found.evidence, teaching, weighting, misread), found.rounds


def with_priors(
    classifier: Classifier, panel: Panel, weights: Floats, polled: Opinion
) -> Classifier:
    """With the thresholds at which the weighted panel agrees with the polls."""
    margins = classifier.margins(sampled := panel.sampled)
    offsets = fit_offsets(margins, sampled.regions, polled.share, weights)
    return replace(classifier, thresholds=-offsets)


def answers_of(users: Users, known: Snapshot, parties: list[str]) -> Ints:
    """Each user's party, or `UNKNOWN`."""
    answers = known.survey.filter(question=VOTE)
    own = pl.DataFrame({"user": users}).join(answers, "user", "left", maintain_order="left")
    return own.select(coded("reply", parties)).to_series().to_numpy()


def _carried(last: Fit | None, vocabulary: Vocabulary) -> Floats | None:
    """The last weights, for the features of today."""
    if last is None or not last.is_informative:
        return None
    weights = last.whole.logistic.weights
    return np.vstack([weights, 0 * weights[:1]])[last.whole.vocabulary.find(vocabulary.features)]
