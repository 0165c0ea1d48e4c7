"""The published method: Algorithm 1 on daily vectors, for weekdays and weekends apart."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
from scipy.sparse import vstack

from hustings.engine.source import Estimate, Snapshot
from hustings.sources.chances import chance_tables
from hustings.sources.visits.days import is_weekend
from hustings.sources.visits.method import Rounds, Visits
from hustings.sources.visits.model import EstimatorState, Fit, Model, TrainingState
from hustings.sources.visits.panel import DAYS, Panel
from hustings_models.arrays import Tally
from hustings_models.browsing import turnover
from hustings_models.browsing.classifier import Classifier, Round
from hustings_models.browsing.features import content_order, log_tf, select_features, unit
from hustings_models.browsing.paper import em, headcount
from hustings_models.counts import Counts, History, Scores
from hustings_models.polls.opinion import Opinion
from hustings_models.polls.shares import ballots, logarithm
from hustings_models.vocabulary import Vocabulary


class Paper(Visits):
    def due(self, last: TrainingState, now: TrainingState, model: Model, day: date) -> bool:
        """While the first week fills up, and after that only for new polls."""
        if now.visits == last.visits or last.trained is None:
            return False
        week_full = self.campaign.start + timedelta(DAYS - 1)
        if last.trained >= week_full and len(model.sites):
            return now.polls != last.polls and (day - last.trained).days >= DAYS
        new_kind = model.fit.weekend is None and len(self._kinds(now.panel, day)) > 1
        return new_kind or now.visits >= 2 * last.visits or day >= min(week_full, self.campaign.end)

    def fit(
        self, panel: Panel, polled: Opinion, day: date, known: Snapshot, last: Fit | None
    ) -> tuple[Fit, Rounds]:
        vocabulary = select_features(panel.total, self.settings.features)
        kinds = self._kinds(panel, day) or {"all": [panel.total]}
        fits = {kind: self._fit(days, vocabulary, polled) for kind, days in kinds.items()}
        classifiers = [classifier for classifier, _ in fits.values()]
        rounds = {kind if len(fits) > 1 else "all": log for kind, (_, log) in fits.items()}
        return Fit(
            classifiers[0], classifiers[0], classifiers[1] if len(fits) > 1 else None
        ), rounds

    def scores(self, model: Model, history: History) -> list[Scores]:
        kinds = model.fit.weekday, model.fit.weekend or model.fit.weekday
        return [
            self.score(kinds[is_weekend(day, self.settings)], counts)
            for day, counts in zip(history.dates, history.days, strict=True)
        ]

    def tally(self, model: Model, history: History, scores: Sequence[Scores]) -> Tally:
        labels = headcount.tally(scores[-1], model.weights(history.days[-1]), self.places)
        return labels | turnover.tally(history.days, self.places)

    def estimate(
        self,
        model: Model,
        previous: EstimatorState | None,
        tally: Tally,
        day: date,
        known: Snapshot,
    ) -> Estimate[EstimatorState]:
        opinion = headcount.estimate(tally, model.polled, self.election)
        found = self.publish(opinion, EstimatorState(), tally, day)
        if np.isnan(opinion.share).any():
            return found
        chances = chance_tables(self.campaign, self.election, opinion)
        return replace(found, tables=found.tables | chances)

    def _kinds(self, panel: Panel, day: date) -> dict[str, list[Counts]]:
        days = [(is_weekend(on, self.settings), counts) for on, counts in panel.dated(day).items()]
        kinds = {
            kind: [counts for weekend, counts in days if weekend == wanted and len(counts)]
            for kind, wanted in (("weekday", False), ("weekend", True))
        }
        return {kind: counts for kind, counts in kinds.items() if counts}

    def _fit(
        self, days: list[Counts], vocabulary: Vocabulary, polled: Opinion
    ) -> tuple[Classifier, list[Round]]:
        counts = vstack([vocabulary.select(day.matrix) for day in days], format="csr")
        regions = np.concatenate([day.regions for day in days])
        order = content_order(counts, regions)[: self.settings.panelists]
        step = self.settings.step
        logistic, bars, rounds = em.train(
            unit(log_tf(counts[order])),
            regions[order],
            polled.share,
            self.settings.rounds if step == "em" else 1,
        )
        if step == "baseline":
            bars = -logarithm(ballots(self.election).astype(float))
        return Classifier(vocabulary, logistic, bars), rounds
