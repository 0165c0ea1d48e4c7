"""What the visits source stores, and what its model says about sites."""

from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from hustings.sources.visits.panel import Panel
from hustings.sources.visits.weighting import Weighting, panel_weights
from hustings_models.arrays import Floats, Ints
from hustings_models.browsing.classifier import Classifier
from hustings_models.browsing.features import REFERRAL, unit
from hustings_models.browsing.first_visits import FirstVisits
from hustings_models.browsing.subgroups import Misreading
from hustings_models.counts import Counts
from hustings_models.polls.opinion import Opinion
from hustings_models.shifts.tracker import Tracker

SITES_PER_PARTY = 25


@dataclass(frozen=True)
class Teaching:
    """What the default method learnt from."""

    trust: dict[str, float]
    """Each teacher's weight."""
    outvoted: list[str]
    unread: list[str]
    """The seed sites that were left out, and those that nobody visited."""
    cross_validation: dict[str, Any]
    """The scores on the answers."""


@dataclass(frozen=True)
class Fit:
    """The outcome of training."""

    whole: Classifier
    """For all of a panelist's visits."""
    weekday: Classifier
    weekend: Classifier | None = None
    """For one day's, in the paper's method."""
    evidence: float = 0.0
    """The log Bayes factor for browsing's saying something about party."""
    teaching: Teaching | None = None
    weighting: Weighting | None = None
    misread: Misreading | None = None
    """The paper's method has none of these three."""

    @property
    def is_informative(self) -> bool:
        return bool(self.whole.logistic.weights.any())


@dataclass(frozen=True, eq=False)
class Model:
    fit: Fit
    polled: Opinion
    """The poll average that the thresholds were fitted to."""
    sites: pl.DataFrame
    """`site, users, name` for those that ten people share; `name` is null until one is spelt."""
    ceiling: int
    usual_weight: float
    polls: int = 0
    """How many were known when it last heard of them."""
    first_visits: FirstVisits | None = None
    """The default method's, unless the panel adds nothing."""

    @cached_property
    def unnamed(self) -> Ints:
        return self.sites.filter(pl.col("name").is_null())["site"].to_numpy()

    @cached_property
    def top_features(self) -> pl.DataFrame:
        """`feature, name, party, lean, users`, strongest first within each party (an index)."""
        sites = self.sites.drop_nulls()
        columns = self.fit.whole.vocabulary.find(sites["site"].to_numpy())
        sites, weights = sites.filter(columns >= 0), self.centred_weights[columns[columns >= 0]]
        return (
            sites.with_columns(party=weights.argmax(1), lean=weights.max(1))
            .filter(pl.col("lean") > 0)
            .sort("party", "lean", "name", descending=[False, True, False])
            .group_by("party", maintain_order=True)
            .head(SITES_PER_PARTY)
            .select(pl.col("site").alias("feature"), "name", "party", "lean", "users")
        )

    @property
    def centred_weights(self) -> Floats:
        weights = self.fit.whole.logistic.weights
        return np.asarray(weights - weights.mean(1, keepdims=True))

    def explain(self, panelist: Counts, parties: list[str]) -> pl.DataFrame:
        """What each site and referral adds to the margin of the party that it favours."""
        vocabulary = self.fit.whole.vocabulary
        counts = vocabulary.select(panelist.matrix)
        parts = (
            unit(self.fit.whole.vectors(panelist)).data[:, None]
            * self.centred_weights[counts.indices]
        )
        seen = pl.DataFrame(
            {
                "feature": vocabulary.features[counts.indices].astype(np.int32),
                "count": counts.data.astype(np.int64),
                "party": pl.Series(parties).gather(parts.argmax(1)),
                "weight": parts.max(1),
            }
        )
        sites = self.sites.drop_nulls()
        names = pl.concat(
            sites.select(feature=pl.col("site").xor(flip), kind=pl.lit(kind), name="name")
            for kind, flip in (("site", 0), ("referral", REFERRAL))
        )
        named = seen.join(names, on="feature").filter(pl.col("weight") > 0)
        return named.select("kind", "name", "count", "party", "weight").sort(
            "weight", "name", descending=[True, False]
        )

    def weights(self, counts: Counts) -> Floats:
        """About 1 on average, and raked if the campaign gives margins."""
        if self.fit.weighting:
            return self.fit.weighting.weights(counts)
        return panel_weights(counts, self.usual_weight)


@dataclass(frozen=True)
class TrainingState:
    panel: Panel
    trained: date | None = None
    visits: float = 0.0
    """How many the panel had made by then."""
    polls: int = 0
    """How many were known then."""
    polled_regions: int = 0
    answers: int = 0
    """How many of the panel had answered."""
    attributes: int = 0
    """A hash of everyone's."""


@dataclass(frozen=True)
class EstimatorState:
    tracker: Tracker = field(default_factory=Tracker)
