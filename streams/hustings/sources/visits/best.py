"""The default method: polls give the level, and the same people's browsing gives the change."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import partial

import numpy as np
import polars as pl

from hustings.campaign import Campaign
from hustings.campaign.visits import USUAL_PANELISTS
from hustings.engine.score_cache import ScoreCache
from hustings.engine.source import Diagnostics, Estimate, Snapshot
from hustings.engine.survey import VOTE
from hustings.sources.polls import allowed
from hustings.sources.tracking import confirmed, current, followed
from hustings.sources.visits import tables, training
from hustings.sources.visits.findings import findings
from hustings.sources.visits.method import Result, Rounds, Visits
from hustings.sources.visits.model import EstimatorState, Fit, Model, TrainingState
from hustings.sources.visits.panel import Cap, Panel
from hustings_models.arrays import Floats, Tally
from hustings_models.browsing import regional_correction, subgroups, turnover
from hustings_models.browsing.first_visits import FirstVisits
from hustings_models.counts import Counts, History, Scores
from hustings_models.polls.opinion import Opinion
from hustings_models.polls.shares import normalised

GROWTH, MORE_ANSWERS = 1.6, 1.1
"""A young panel is trained again whenever its visits, or the regions polled, grow by the first
factor, or its answers by the second."""
ROOMY = Cap(USUAL_PANELISTS, 64_000, 640_000)
"""As many counts as 8,000 people of 80 sites each. The less that each panelist shows, the more it
matters which of them the key has chosen."""


class Best(Visits):
    shown = 0.8

    def __init__(self, campaign: Campaign) -> None:
        super().__init__(campaign)
        self._days = ScoreCache[tuple[list[Scores], Counts]]()
        if self.settings.panelists == USUAL_PANELISTS:
            self.cap = ROOMY

    def answered(self, known: Snapshot) -> pl.Series:
        return known.survey.filter(question=VOTE)["user"]

    def due(self, last: TrainingState, now: TrainingState, model: Model, day: date) -> bool:
        if now.visits >= GROWTH * last.visits or now.polled_regions >= GROWTH * last.polled_regions:
            return True
        if now.answers > MORE_ANSWERS * last.answers or now.attributes != last.attributes:
            return True
        if not model.fit.teaching:  # stored by an earlier release
            return True
        waited = last.trained is None or (day - last.trained).days >= self.settings.retrain_days
        changed = (now.visits, now.answers) != (last.visits, last.answers)
        return changed and (waited or day == self.campaign.end)

    def fit(
        self, panel: Panel, polled: Opinion, day: date, known: Snapshot, last: Fit | None
    ) -> tuple[Fit, Rounds]:
        fit, rounds = training.train(self.campaign, panel, polled, known, last)
        return fit, {"all": rounds}

    def adjust(self, model: Model, panel: Panel, polled: Opinion) -> Model:
        old = model.fit
        whole = training.with_priors(old.whole, panel, model.weights(panel.sampled), polled)
        return replace(model, fit=replace(old, whole=whole, weekday=whole), polled=polled)

    def learn(
        self, last: Result | None, sample: pl.DataFrame, day: date, known: Snapshot
    ) -> Result:
        result = super().learn(last, sample, day, known)
        model, panel = result.model, result.training.panel
        if model is None or not (model.fit.is_informative and len(panel.total)):
            return result
        before = last.model.first_visits if last and last.model else None
        found = FirstVisits.learn(before, model.fit.whole, History(day, panel.total, panel.days))
        return replace(result, model=replace(model, first_visits=found))

    def scores(self, model: Model, history: History) -> list[Scores]:
        if model.first_visits is None:
            return [model.fit.whole.scores(Counts.empty())] * len(history.days)
        return self._first_visits(model.first_visits, history)[0]

    def earlier(self, model: Model, history: History) -> Floats:
        """The classifier is as sure of one visit as of a hundred, so this too is tempered."""
        if model.first_visits is None:
            return super().earlier(model, history)
        older = self._first_visits(model.first_visits, history)[1]
        part = older.matrix.sum(1) / np.maximum(history.total.matrix.sum(1), 1)
        return normalised(model.fit.whole.scores(older).confidences ** part[:, None])

    def _first_visits(self, model: FirstVisits, history: History) -> tuple[list[Scores], Counts]:
        return self._days.get(model, [history.total, *history.days], partial(model.scores, history))

    def tally(self, model: Model, history: History, scores: Sequence[Scores]) -> Tally:
        everyone, weights = self.score(model.fit.whole, history.total), model.weights(history.total)
        sums = regional_correction.tally(everyone, weights, self.places)
        sums |= turnover.tally(history.days, self.places)
        if (weighting := model.fit.weighting) and len(weighting.members):
            groups, size = weighting.groups_of(history.total), len(weighting.groups)
            sums |= subgroups.tally(everyone.confidences, weights, groups, size)
        return sums

    def estimate(
        self,
        model: Model,
        previous: EstimatorState | None,
        tally: Tally,
        day: date,
        known: Snapshot,
    ) -> Estimate[EstimatorState]:
        campaign, polls = self.campaign, allowed(self.campaign, known.polls, day)
        readings = {"visits": known.reading} if known.reading else {}
        tracker = (previous or EstimatorState()).tracker
        tracker, _ = followed(campaign, tracker, day, readings, polls, model.polled)
        sums = {name: tally[name] for name in regional_correction.SUMS}
        informative = model.fit.is_informative
        panel = regional_correction.Panel(sums, model.polled.share) if informative else None
        believed = confirmed(campaign, tracker, polls, model.polled)
        opinion = current(campaign, believed, polls, panel)
        found = replace(self.publish(opinion, EstimatorState(tracker), tally, day), panel=panel)
        weighting, misread = model.fit.weighting, model.fit.misread
        if not (informative and weighting and misread and "groups" in tally):
            return found
        groups = subgroups.estimate(tally, misread, weighting.attributes, opinion)
        table = tables.subgroups(self.campaign, weighting.groups, groups, tally["groups"][:, 0])
        return replace(found, tables=found.tables | {"subgroups": table})

    def diagnostics(self, result: Result) -> Diagnostics:
        if result.model is None:
            return Diagnostics()
        sites = super().diagnostics(result).tables
        return findings(self.campaign, result.model, result.training.panel, sites)
