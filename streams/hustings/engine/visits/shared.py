"""What the two methods have in common: the rows, the counts, and when to train."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl

from hustings.campaign import Campaign
from hustings.engine.election import election
from hustings.engine.memo import Memo
from hustings.engine.source import Estimate, Known, Lesson, Review, Tables
from hustings.engine.visits import evidence, panel, tables
from hustings.engine.visits.model import Fit, Learner, Model, Track
from hustings.engine.visits.panel import Panel
from hustings.engine.visits.polling import allowed, poll_average
from hustings.engine.visits.sites import Sites
from hustings_models.arrays import Floats, Tally, Users
from hustings_models.browsing.classifier import Classifier, Round
from hustings_models.browsing.turnover import with_nation
from hustings_models.counts import Counts, History, Scores
from hustings_models.election import Shares
from hustings_models.polls.average import Opinion
from hustings_models.polls.chances import chances

Rounds = Mapping[str, Sequence[Round]]
"""The rounds of EM, by the days that the classifier is for: all, weekday or weekend."""


class Visits(ABC):
    types = Learner, Model, Track

    def __init__(self, campaign: Campaign) -> None:
        self.campaign, self.settings = campaign, campaign.visits
        self.election = election(campaign)
        self.places = self.election.regions + 1
        self._sites, self._memo = Sites(campaign.visits), Memo[Scores]()

    @abstractmethod
    def due(self, last: Learner, now: Learner, model: Model, day: date) -> bool:
        """Is it time to train again?"""

    @abstractmethod
    def train(self, panel: Panel, polled: Opinion, day: date) -> tuple[Fit, Rounds]: ...

    def adjust(self, model: Model, panel: Panel, polled: Opinion) -> Model:
        """The model after a new poll that does not make training due."""
        return model

    def rows(self, records: pl.DataFrame, model: Model | None, known: Known) -> pl.DataFrame:
        return self._sites.rows(records, model.unnamed if model else np.empty(0, np.int32))

    def sample(self, rows: pl.DataFrame, model: Model | None, known: Known) -> pl.DataFrame:
        ceiling = model.ceiling if model else panel.NO_CEILING
        return panel.sample(rows, ceiling, self.settings.panelists + 1)

    def learn(
        self, last: Lesson[Learner, Model] | None, sample: pl.DataFrame, day: date, known: Known
    ) -> Lesson[Learner, Model]:
        last = last or Lesson(Learner(Panel.empty()), None)
        sampled = last.learner.panel.then(sample, self.settings.panelists)
        learner, model = replace(last.learner, panel=sampled), last.model
        polls = allowed(self.campaign, known.polls, day)
        if not len(polls) or not (model or len(sampled.total)):
            return Lesson(learner, None)
        now = Learner(sampled, day, sampled.visits, len(polls), len(np.unique(polls.regions)))
        rounds: Rounds = {}
        if model is None or (len(sampled.total) and self.due(learner, now, model, day)):
            polled = poll_average(self.campaign, self.election, polls, day)
            fit, rounds = self.train(sampled, polled, day)
            model = _model(fit, polled, sampled)
            names = sampled.names.join(model.sites, on="site", how="semi")
            learner = replace(now, panel=replace(sampled, names=names))
        elif len(polls) != model.polls:
            model = self.adjust(
                model, sampled, poll_average(self.campaign, self.election, polls, day)
            )
        changed = last.model is None or model.fit is not last.model.fit
        version = last.version + changed
        sites = model.sites.drop("name").join(sampled.names, "site", "left", maintain_order="left")
        same = model.ceiling == sampled.ceiling and model.polls == len(polls)
        if not (same and sites.equals(model.sites)):
            model = replace(model, sites=sites, ceiling=sampled.ceiling, polls=len(polls))
        report = self._diagnostics(model.fit, rounds, sampled.total, version) if changed else {}
        return Lesson(learner, model, version, report)

    def count(self, rows: pl.DataFrame, model: Model | None, day: date) -> Counts:
        return panel.count(rows)

    def score(self, classifier: Classifier, counts: Counts) -> Scores:
        return self._memo.recall(classifier, [counts], lambda: classifier.scores(counts))

    def confidences(self, model: Model, history: History) -> Floats:
        return self.score(model.fit.whole, history.total).confidences

    def leanings(self, model: Model) -> pl.DataFrame:
        return evidence.leanings(model).select("feature", "name", "party")

    def explain(self, model: Model, history: History) -> pl.DataFrame:
        return evidence.explain(model, history.total, self.campaign.party_ids)

    def review(self, lesson: Lesson[Learner, Model]) -> Review:
        if lesson.model is None:
            return Review()
        sites = evidence.leanings(lesson.model)
        party = pl.Series("party", self.campaign.party_ids).gather(sites["party"])
        return Review({"sites": sites.select(party, site="name", lean="lean", users="users")})

    def forget(self, lesson: Lesson[Learner, Model], users: Users) -> Lesson[Learner, Model]:
        learner = replace(lesson.learner, panel=lesson.learner.panel.without(users))
        return replace(lesson, learner=learner)

    def publish(
        self, opinion: Opinion, track: Track, sums: Tally, day: date, readings: pl.DataFrame
    ) -> Estimate[Track]:
        report = {"jaccard": tables.jaccard(sums, day), "readings": readings}
        if not np.isnan(opinion.share).any():
            odds = chances(opinion, self.election, self.campaign.winner_takes_all)
            report["chances"] = tables.chances(self.campaign, odds)
        shares = Shares(opinion.share, *opinion.interval, sums["users"].astype(np.int64))
        return Estimate(shares, track, report)

    def _diagnostics(self, fit: Fit, rounds: Rounds, trained: Counts, version: int) -> Tables:
        heads = with_nation(np.ones(len(trained)), trained.regions, self.places)
        heads[-1] -= heads[:-1].sum()
        kinds: dict[str, Classifier] = {"all": fit.weekday}
        if fit.weekend:
            kinds = {"weekday": fit.weekday, "weekend": fit.weekend}
        return {
            "em": pl.concat(tables.em(version, rounds.get(days, ()), days) for days in kinds),
            "thresholds": pl.concat(
                tables.thresholds(self.campaign, version, classifier.thresholds, heads, days)
                for days, classifier in kinds.items()
            ),
        }


def _model(fit: Fit, polled: Opinion, sampled: Panel) -> Model:
    features = fit.whole.vocabulary.features
    users = np.bincount(
        fit.whole.vocabulary.select(sampled.total.matrix).indices, minlength=len(features)
    )
    sites = pl.DataFrame({"site": features.astype(np.int32), "users": users})
    weights = sampled.total.weights[sampled.total.weights > 0]
    usual = float(weights.mean()) if len(weights) else 1.0
    return Model(
        fit, polled, sites.with_columns(name=pl.lit(None, pl.String)), sampled.ceiling, usual
    )
