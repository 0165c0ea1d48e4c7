"""The default method: polls give the level, and the same people's browsing gives the change."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl

from hustings.campaign import Campaign
from hustings.campaign.visits import USUAL_PANELISTS
from hustings.engine.source import Diagnostics, Estimate, Snapshot
from hustings.engine.survey import VOTE
from hustings.sources.polls import allowed, model_settings, number
from hustings.sources.visits import tables, training
from hustings.sources.visits.days import is_weekend
from hustings.sources.visits.findings import findings
from hustings.sources.visits.method import Result, Rounds, Visits
from hustings.sources.visits.model import EstimatorState, Fit, Model, TrainingState
from hustings.sources.visits.panel import Cap, Panel
from hustings_models.arrays import Tally
from hustings_models.browsing import chain, regional_correction, subgroups, tracker, turnover
from hustings_models.browsing.chain import Chain
from hustings_models.browsing.daily import sharpened
from hustings_models.browsing.movement import smooth
from hustings_models.counts import History, Scores
from hustings_models.polls.opinion import Opinion
from hustings_models.polls.pooling import pool

GROWTH, MORE_ANSWERS = 1.6, 1.1
"""A young panel is trained again whenever its visits, or the regions polled, grow by the first
factor, or its answers by the second."""
ROOMY = Cap(USUAL_PANELISTS, 64_000, 640_000)
"""As many counts as 8,000 people of 80 sites each. The less that each panelist shows, the more it
matters which of them the key has chosen."""


class Best(Visits):
    def __init__(self, campaign: Campaign) -> None:
        super().__init__(campaign)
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
        daily = replace(old.weekday, thresholds=whole.thresholds)
        return replace(model, fit=replace(old, whole=whole, weekday=daily), polled=polled)

    def scores(self, model: Model, history: History) -> list[Scores]:
        return [self.score(model.fit.weekday, counts) for counts in history.days]

    def tally(self, model: Model, history: History, scores: Sequence[Scores]) -> Tally:
        weekends = np.array([is_weekend(day, self.settings) for day in history.dates])
        today = history.days[-1]
        everyone = self.score(model.fit.whole, history.total)
        histories = everyone.confidences[np.searchsorted(everyone.users, today.users)]
        weights = model.weights(history.total)
        days = [sharpened(day, model.fit.weekday.thresholds) for day in scores]
        sums = (
            chain.tally(days, weekends, histories, model.weights(today), self.places)
            | regional_correction.tally(everyone, weights, self.places)
            | turnover.tally(scores, self.places)
        )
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
        links = previous.chain if previous else Chain.empty(self.places, self.election.parties)
        path = previous.path if previous else links.index
        links = links.then(tally, is_weekend(day, self.settings), model.fit.gain)
        movement = smooth(links, model.polled.share[-1])
        path = tracker.extend(path, movement)
        polls = allowed(self.campaign, known.polls, day)
        settings = model_settings(self.campaign)
        if path.any():
            polls = tracker.up_to_date(polls, number(day), path)
            settings = tracker.unexplained(settings, movement)
        opinion = pool(polls, self.election, number(day), settings).opinion
        if model.fit.gain:
            opinion = regional_correction.corrected(
                opinion, model.polled.share, -path.mean(0), tally, self.election
            )
        with np.errstate(divide="ignore", invalid="ignore"):
            variance = links.scatter[-1] / links.people[-1, :, None]
        readings = tables.readings(self.campaign, links.index[-1], variance, tally["compared"])
        found = self.publish(opinion, EstimatorState(links, path), tally, day, readings)
        weighting, misread = model.fit.weighting, model.fit.misread
        if not (model.fit.gain and weighting and misread and "groups" in tally):
            return found
        groups = subgroups.estimate(tally, misread, weighting.attributes, opinion)
        table = tables.subgroups(self.campaign, weighting.groups, groups, tally["groups"][:, 0])
        return replace(found, tables=found.tables | {"subgroups": table})

    def diagnostics(self, result: Result) -> Diagnostics:
        if result.model is None:
            return Diagnostics()
        sites = super().diagnostics(result).tables
        return findings(self.campaign, result.model, result.training.panel, sites)
