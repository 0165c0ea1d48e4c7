"""The default method: seeds among ordinary users teach a model of the whole crowd's terms."""

from dataclasses import dataclass, field, replace
from datetime import date

import numpy as np
import polars as pl

from hustings.campaign import Campaign
from hustings.engine.shifts.alert import Alert, alert
from hustings.engine.source import Diagnostics, Estimate, Snapshot, TrainResult
from hustings.sources.posts import (
    archive,
    counting,
    crowd,
    diagnostics,
    names,
    profiles,
    signatures,
    tables,
)
from hustings.sources.posts.archive import Archive
from hustings.sources.posts.declarations import Declarations
from hustings.sources.posts.method import Method
from hustings.sources.posts.model import EstimatorState, Model, top_features
from hustings.sources.posts.rows import Pseudonyms, hashed, is_public
from hustings.sources.posts.terms import NAME, evidence_terms, handle_terms, kind_name
from hustings.sources.posts.training import BestTrainingState, Labelled
from hustings.sources.tracking import followed
from hustings_models.arrays import Floats, Ints, Tally, Users
from hustings_models.counts import Counts
from hustings_models.election import MIN_PEOPLE, Shares
from hustings_models.posts import shares
from hustings_models.posts.coordination import Floods
from hustings_models.posts.scorer import Scorer
from hustings_models.posts.seeds import Label, Markers
from hustings_models.posts.self_training import Trained
from hustings_models.posts.shares import CANDIDATES_UNLIKE, Calibration
from hustings_models.posts.terms import Kind
from hustings_models.shifts.opinion import window_up_to_date


@dataclass(frozen=True)
class BestModel(Model):
    scorer: Scorer
    names: pl.DataFrame
    wanted: Ints = field(default_factory=lambda: np.empty(0, np.int32))
    """Widely shared terms that would be shown if they had names."""
    calibration: Calibration = field(
        default_factory=lambda: Calibration(np.array([CANDIDATES_UNLIKE**2 / 2]))
    )
    floods: Floods = field(default_factory=Floods.none)
    watched: pl.DataFrame | None = None
    """The profiles' terms that candidates use too. Their names never wait for a large batch, so
    alerts and flows that name only these are the same live and in a backtest."""

    @property
    def learnt(self) -> object:
        return self.scorer


BestResult = TrainResult[BestTrainingState, BestModel]


class Best(Method[BestTrainingState, BestModel]):
    types = BestTrainingState, BestModel, EstimatorState

    def __init__(self, campaign: Campaign, pseudonyms: Pseudonyms) -> None:
        super().__init__(campaign, pseudonyms)
        self.declarations = Declarations(campaign)
        self.min_confidence = shares.min_confidence(self.parties)

    def hashed(
        self, records: pl.DataFrame, model: BestModel | None, candidates: pl.Series
    ) -> pl.DataFrame:
        said = evidence_terms(records)
        found = pl.concat([said, self.declarations.terms(records)])
        public = is_public(records, self.pseudonyms, candidates)
        spelt = names.spelt(found, records, public, model.wanted if model else np.empty(0, "i4"))
        rows = hashed(records, found, spelt, self.campaign.languages, self.pseudonyms)
        return rows.hstack(
            signatures.signatures(
                records, said.filter(~NAME.str.strip_prefix("#").is_in(self.declarations.words))
            )
        )

    def sample(self, rows: pl.DataFrame, model: BestModel | None, known: Snapshot) -> pl.DataFrame:
        """The rows that any of the three samples has, and then the names, apart from their rows."""
        posts = rows.drop("names").with_row_index()
        chosen = pl.concat(part["index"] for part in self._samples(posts, known))
        kept = posts[chosen.unique().sort()].drop("index")
        return pl.concat([rows.clear(), kept, names.sample(rows)], how="diagonal")

    def _samples(self, rows: pl.DataFrame, known: Snapshot) -> tuple[pl.DataFrame, ...]:
        """The roster's posts, the crowd's, and those in which floods are looked for."""
        exempt = archive.among(known.roster["user"]) | archive.among(self.excluded)
        others = rows.drop_nulls("user").filter(~exempt, self.before_polls)
        others = archive.latest(others, "user", crowd.MAX_DAY_POSTS_EACH)
        person = (pl.col("organisation") <= self.settings.organisation_above).fill_null(True)
        answered = pl.col("user").is_in(known.survey["user"].implode())
        return (
            super().sample(rows, None, known),
            crowd.sample(others.filter(person.any().over("user") | answered), answered),
            signatures.sample(others),
        )

    def learn(
        self, last: BestResult | None, sample: pl.DataFrame, day: date, known: Snapshot
    ) -> BestResult:
        # The shards' samples are sampled again, so that their number cannot matter.
        own, others, signed = self._samples(sample, known)
        new = Archive.of(own.drop(signatures.COLUMNS))
        state = replace(last.training, archive=last.training.archive + new) if last else None
        state = (state or BestTrainingState(new)).with_floods(signed, day.toordinal())
        roster = state.archive.roster(known.roster)
        party = pl.col("reply").replace_strict(
            self.campaign.party_ids, range(self.parties), default=None, return_dtype=pl.Int64
        )
        answers = known.survey.select("user", party=party).drop_nulls()
        others = others.filter(~signatures.copies(others, state.floods))
        markers = self._markers(roster)
        state = replace(
            state.with_crowd(others, markers, answers, self.parties),
            archive=state.archive.keeping(state.archive.labelled(roster)),
            names=names.joined(state.names, names.sample(sample)),
        )
        heard = len(own) + len(others)
        state = replace(state, posts=state.posts + heard, new_posts=state.new_posts + heard)
        if last and (model := last.model) and model.roster.equals(roster):
            wait_days = 0 if day == self.campaign.end else self.settings.retrain_days
            if state.answers.equals(last.training.answers) and not state.is_due(day, wait_days):
                if len(state.floods.templates) or len(model.floods.templates):
                    model = replace(model, floods=state.floods)
                return TrainResult(state, model, last.version)
        labelled = Labelled.of(state, roster, markers, self.parties)
        version, trained = last.version if last else 0, labelled.train(state.classifiers)
        found = diagnostics.of(self.campaign, roster, labelled, trained, state.names)
        state = replace(state, diagnostics=found, trained_on=day, new_posts=0)
        if trained is None:
            return TrainResult(state, None, version)
        model = _served(state, roster, labelled, trained)
        return TrainResult(replace(state, classifiers=trained.classifiers), model, version + 1)

    def count(self, rows: pl.DataFrame, model: BestModel | None, day: date) -> Counts:
        """A flood's posts count as repeats that say nothing."""
        if rows.is_empty():
            return Counts.empty()
        rows, copied = rows.filter(self.before_polls), pl.lit(False)
        if model:
            vouched = archive.among(model.roster["user"]) | archive.among(self.kept)
            rows = rows.with_columns(
                copy=~vouched & pl.Series(signatures.copies(rows, model.floods))
            )
            copied = pl.col("copy")
        says_something = (pl.col("terms").list.len() > 0) & ~copied
        behaviour = counting.behaviour(rows, says_something, self.kept, self.excluded, copied)
        return counting.term_counts(rows.filter(~copied)) + behaviour

    def classify(self, model: BestModel, counts: Counts) -> Floats:
        return model.scorer.confidences(counts.matrix)

    def votes(self, model: BestModel, confidences: Floats, regions: Ints) -> Tally:
        sided = confidences.max(axis=1) >= self.min_confidence
        return {
            "graded": shares.graded(
                confidences[sided], regions[sided], len(self.stands), model.calibration
            ),
            "sides": np.array([sided.sum(), (~sided).sum()], float),
        }

    def shares(self, model: BestModel, tally: Tally) -> Shares:
        in_window, in_all = tally["voters"]
        sampled = in_window / max(in_all, 1)
        return shares.likeliest(tally["graded"], model.calibration, self.stands, sampled)

    def estimate(
        self,
        model: BestModel,
        previous: EstimatorState | None,
        tally: Tally,
        day: date,
        known: Snapshot,
    ) -> Estimate[EstimatorState]:
        found = super().estimate(model, previous, tally, day, known)
        daily = found.tables | {"sides": tables.sides(tally["sides"])}
        readings = {"posts": known.reading} if known.reading else {}
        tracker = (previous or EstimatorState()).tracker
        tracker, _ = followed(self.campaign, tracker, day, readings, known.polls, None)
        today = window_up_to_date(found.shares, tracker, self.settings.window_days)
        return Estimate(today, EstimatorState(tracker), daily, self._alerts(model.floods, day))

    def top_features(self, model: BestModel) -> pl.DataFrame:
        return super().top_features(model) if model.watched is None else model.watched

    def explain(self, model: BestModel, counts: Counts) -> pl.DataFrame:
        """Terms that have no name are summed, by their kind and the party that they point to."""
        features, times, adds = model.scorer.contributions(counts.matrix)
        evidence = {
            "feature": features,
            "count": times.astype(np.int64),
            "party": pl.Series(self.campaign.party_ids).gather(adds.argmax(axis=1)),
            "weight": adds.max(axis=1).astype(float),
        }
        return (
            pl.DataFrame(evidence)
            .join(model.names, "feature", "left")
            .group_by(kind_name().alias("kind"), pl.col("name").fill_null("(others)"), "party")
            .agg(pl.sum("count", "weight"))
            .select("kind", "name", "count", "party", "weight")
            .sort("weight", "kind", "name", descending=[True, False, False])
        )

    def diagnostics(self, result: BestResult) -> Diagnostics:
        found = result.training.diagnostics
        if result.model is None:
            return found
        return replace(found, tables=found.tables | {"profiles": self.profile_table(result.model)})

    def forget(self, result: BestResult, users: Users) -> BestResult:
        training = result.training.without(users)
        model = result.model and replace(result.model, floods=training.floods)
        return super().forget(replace(result, training=training, model=model), users)

    def _markers(self, roster: pl.DataFrame) -> Markers:
        handles = handle_terms(roster, Kind.REPOST)
        reposts = Markers.of(Label.REPOST, *handles["feature", "party"].to_numpy().T)
        return self.declarations.markers + reposts

    def _alerts(self, floods: Floods, day: date) -> list[Alert]:
        sizes = floods.accounts[floods.alerts]
        if not len(sizes) or day < self.campaign.start:
            return []
        texts = "one text" if len(sizes) == 1 else f"{len(sizes)} texts"
        text = (
            f"About {sizes.sum():,} accounts have posted near-identical copies of {texts}. "
            "The copies of a text count as one voice."
        )
        return [
            alert(self.campaign, "coordination", "posts", day, users=int(sizes.sum()), text=text)
        ]


def _served(
    state: BestTrainingState, roster: pl.DataFrame, labelled: Labelled, trained: Trained
) -> BestModel:
    ordinary = profiles.ordinary_users(trained, len(labelled.corpus.parties))
    scorer, told = trained.scorer, profiles.profiles(trained, ordinary)
    known = state.names.filter(scorer.vocabulary.find(state.names["feature"].to_numpy()) >= 0)
    handles = handle_terms(roster, Kind.MENTION, Kind.REPOST).select("feature", "name")
    slogans = labelled.markers.only(Label.SLOGAN).features
    shared = slogans[ordinary[scorer.vocabulary.find(slogans)] >= MIN_PEOPLE]
    by_candidates = (trained.users > ordinary)[scorer.vocabulary.find(told["feature"].to_numpy())]
    return BestModel(
        roster,
        profiles.ranked(told, known),
        scorer,
        pl.concat([handles, known]).unique("feature", keep="first", maintain_order=True),
        np.setdiff1d(np.append(told["feature"], shared), known["feature"]),
        trained.calibration,
        state.floods,
        top_features(profiles.ranked(told.filter(by_candidates), known)),
    )
