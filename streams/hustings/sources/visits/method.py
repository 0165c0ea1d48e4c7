"""What the two methods have in common: the rows, the counts, and when to train."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl

from hustings.campaign import Campaign
from hustings.engine.model_inputs import election
from hustings.engine.score_cache import ScoreCache
from hustings.engine.source import Diagnostics, Estimate, Snapshot, Source, Tables, TrainResult
from hustings.engine.survey import VOTE
from hustings.sources.polls import allowed, pooled
from hustings.sources.visits import panel, tables
from hustings.sources.visits.model import EstimatorState, Fit, Model, TrainingState
from hustings.sources.visits.panel import Panel
from hustings.sources.visits.sites import Sites
from hustings.sources.visits.weighting import usual_weight
from hustings_models.arrays import Floats, Tally, Users
from hustings_models.browsing.classifier import Classifier, Round
from hustings_models.browsing.turnover import with_nation
from hustings_models.counts import Counts, Scores
from hustings_models.election import MIN_PEOPLE
from hustings_models.hashing import hash64
from hustings_models.polls.opinion import Opinion

Result = TrainResult[TrainingState, Model]
Rounds = Mapping[str, Sequence[Round]]
"""The rounds of EM, by the days that the classifier is for: all, weekday or weekend."""


class Visits(Source[TrainingState, Model, EstimatorState]):
    types = TrainingState, Model, EstimatorState

    def __init__(self, campaign: Campaign) -> None:
        self.campaign, self.settings = campaign, campaign.visits
        self.election = election(campaign)
        self.places = self.election.regions + 1
        self.cap = panel.Cap(self.settings.panelists, self.settings.panelists)
        self._sites, self._cache = Sites(campaign.visits), ScoreCache[Scores]()

    @abstractmethod
    def due(self, last: TrainingState, now: TrainingState, model: Model, day: date) -> bool:
        """Is it time to train again?"""

    @abstractmethod
    def fit(
        self, panel: Panel, polled: Opinion, day: date, known: Snapshot, last: Fit | None
    ) -> tuple[Fit, Rounds]: ...

    def answered(self, known: Snapshot) -> pl.Series:
        """The panelists whose answers the method learns from."""
        return known.survey["user"].clear()

    def adjust(self, model: Model, panel: Panel, polled: Opinion) -> Model:
        """The model after a new poll that does not make training due."""
        return model

    def rows(self, records: pl.DataFrame, model: Model | None, known: Snapshot) -> pl.DataFrame:
        return self._sites.rows(records, model.unnamed if model else np.empty(0, np.int32))

    def sample(self, rows: pl.DataFrame, model: Model | None, known: Snapshot) -> pl.DataFrame:
        ceiling = model.ceiling if model else panel.NO_CEILING
        return panel.sample(rows, ceiling, self.cap, self.answered(known))

    def learn(
        self, last: Result | None, sample: pl.DataFrame, day: date, known: Snapshot
    ) -> Result:
        last = last or TrainResult(TrainingState(Panel.empty()), None)
        answered = self.answered(known)
        sampled = last.training.panel.then(sample, self.cap, answered)
        training, model = replace(last.training, panel=sampled), last.model
        polls = allowed(self.campaign, known.polls, day)
        if not len(polls) or not (model or len(sampled.total)):
            return TrainResult(training, None)
        regions, answers = np.unique(polls.regions), sampled.total.has(answered.to_numpy())
        now = TrainingState(
            sampled, day, sampled.visits, len(polls), len(regions), int(answers.sum()), _hash(known)
        )
        rounds: Rounds = {}
        if model is None or (len(sampled.total) and self.due(training, now, model, day)):
            polled = pooled(self.campaign, self.election, polls, day).opinion
            fit, rounds = self.fit(sampled, polled, day, known, model.fit if model else None)
            model = _model(fit, polled, sampled)
            # A backtest spells a site once, often before ten of the panel have been there.
            visited = pl.Series(sampled.total.matrix.indices).cast(pl.Int32).implode()
            names = sampled.names.filter(pl.col("site").is_in(visited))
            training = replace(now, panel=replace(sampled, names=names))
        elif len(polls) != model.polls:
            model = self.adjust(
                model, sampled, pooled(self.campaign, self.election, polls, day).opinion
            )
        changed = last.model is None or model.fit is not last.model.fit
        version = last.version + changed
        sites = model.sites.drop("name").join(sampled.names, "site", "left", maintain_order="left")
        same = model.ceiling == sampled.ceiling and model.polls == len(polls)
        if not (same and sites.equals(model.sites)):
            model = replace(model, sites=sites, ceiling=sampled.ceiling, polls=len(polls))
        report = self._training_tables(model.fit, rounds, sampled.total, version) if changed else {}
        return TrainResult(training, model, version, report)

    def count(self, rows: pl.DataFrame, model: Model | None, day: date) -> Counts:
        return panel.count(rows)

    def score(self, classifier: Classifier, counts: Counts) -> Scores:
        return self._cache.get(classifier, [counts], lambda: classifier.scores(counts))

    def confidences(self, model: Model, counts: Counts) -> Floats:
        return self.score(model.fit.whole, counts).confidences

    def weights(self, model: Model, counts: Counts) -> Floats:
        return model.weights(counts)

    def top_features(self, model: Model) -> pl.DataFrame:
        return model.top_features.select("feature", "name", "party")

    def explain(self, model: Model, counts: Counts) -> pl.DataFrame:
        return model.explain(counts, self.campaign.party_ids)

    def diagnostics(self, result: Result) -> Diagnostics:
        if result.model is None:
            return Diagnostics()
        sites = result.model.top_features
        party = pl.Series("party", self.campaign.party_ids).gather(sites["party"])
        return Diagnostics({"sites": sites.select(party, site="name", lean="lean", users="users")})

    def forget(self, result: Result, users: Users) -> Result:
        training = replace(result.training, panel=result.training.panel.without(users))
        model = result.model
        if model and model.fit.weighting:
            fit = replace(model.fit, weighting=model.fit.weighting.without(users))
            model = replace(model, fit=fit)
        return replace(result, training=training, model=model)

    def publish(
        self, opinion: Opinion, state: EstimatorState, sums: Tally, day: date
    ) -> Estimate[EstimatorState]:
        shares = opinion.shares(sums["users"].astype(np.int64))
        return Estimate(shares, state, {"jaccard": tables.jaccard(sums, day)})

    def _training_tables(self, fit: Fit, rounds: Rounds, trained: Counts, version: int) -> Tables:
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
    sites = sites.filter(pl.col("users") >= MIN_PEOPLE).with_columns(name=pl.lit(None, pl.String))
    return Model(fit, polled, sites, sampled.ceiling, usual_weight(sampled.total))


def _hash(known: Snapshot) -> int:
    """Of everyone's attributes."""
    attributes = known.survey.filter(pl.col("question") != VOTE)
    return (
        attributes.select(hash64(pl.concat_str(pl.all(), separator=" ")).bitwise_xor()).item() or 0
    )
