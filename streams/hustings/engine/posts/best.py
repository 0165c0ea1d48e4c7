"""The default method: every term of every post is evidence, weighed as held-out candidates show."""

from dataclasses import dataclass, field, replace
from datetime import date
from itertools import product

import numpy as np
import polars as pl

from hustings.engine.posts import archive, counting, crowd, spelling, validation
from hustings.engine.posts.method import Method
from hustings.engine.posts.model import Learner, Material, Model, Track
from hustings.engine.posts.terms import evidence_terms
from hustings.engine.source import Known, Lesson, Review
from hustings_models.arrays import Floats, Tally, Users
from hustings_models.counts import Counts, History
from hustings_models.election import Shares
from hustings_models.logistic import Logistic
from hustings_models.posts import contest, ties
from hustings_models.posts.associations import VIEWS
from hustings_models.posts.corpus import Corpus
from hustings_models.posts.scorer import Scorer
from hustings_models.posts.self_training import self_trained
from hustings_models.posts.shares import Confusion, corrected
from hustings_models.posts.terms import Counter, Kind, counter
from hustings_models.posts.trials import Trials

PROFILE_TERMS = 100


@dataclass(frozen=True)
class BestLearner(Learner):
    trials: Trials | None = None
    trust: Logistic = field(default_factory=lambda: Logistic.blank(contest.FEATURES, 1))
    crowd: Counts = field(default_factory=Counts.empty)


@dataclass(frozen=True)
class BestModel(Model):
    scorer: Scorer
    """It has read the roster alone, so it reads a user's old days and new ones alike, as shares
    and shifts need."""
    self_trained: Scorer | None
    """For confidences from whole histories."""
    confusion: Confusion
    names: pl.DataFrame


BestLesson = Lesson[BestLearner, BestModel]


class Best(Method[BestLearner, BestModel]):
    types = BestLearner, BestModel, Track
    terms = staticmethod(evidence_terms)
    patience = 0.2, 5
    """Training weekly is quicker, but an old model reads new words badly and misses shifts."""
    shared = Kind.WORD, Kind.BIGRAM, Kind.PIECE
    """Most words are one candidate's alone. They add work, and nothing to the scores on rosters."""

    def sample(self, rows: pl.DataFrame, model: BestModel | None, known: Known) -> pl.DataFrame:
        if rows.is_empty():
            return rows
        others = rows.filter(~archive.on_roster(known.roster["user"]), self.before_polls)
        return pl.concat([super().sample(rows, model, known), crowd.sample(others)])

    def heard(self, learner: BestLearner, sample: pl.DataFrame, known: Known) -> BestLearner:
        listed = archive.on_roster(known.roster["user"])
        learner = replace(learner, crowd=crowd.joined(learner.crowd, sample.filter(~listed)))
        return super().heard(learner, sample.filter(listed), known)

    def train(self, last: BestLesson, material: Material) -> tuple[BestLearner, BestModel | None]:
        learner, corpus, roster = last.learner, material.corpus, material.roster
        changed = last.model and not _members(last.model.roster).equals(_members(roster))
        trials = learner.trials if learner.trials and not changed else Trials.none(self.parties)
        trials = trials.refreshed(corpus, last.version)
        if len(np.unique(trials.parties)) < 2:
            return replace(learner, trials=None), None
        trust = contest.learn(learner.trust, trials, last.version)
        scorer = Scorer.of(corpus, trust)
        users = learner.crowd.without(roster["user"].to_numpy())
        taught = self_trained(scorer, corpus, trust, users.matrix)
        confusion = Confusion.of(trials, contest.confidences(trust, trials))
        profiles = _profiles(scorer, corpus, material.names)
        model = BestModel(roster, profiles, scorer, taught, confusion, learner.names)
        return replace(learner, trials=trials, trust=trust), model

    def count(self, rows: pl.DataFrame, model: BestModel | None, day: date) -> Counts:
        if rows.is_empty():
            return Counts.empty()
        rows = rows.filter(self.before_polls)
        says_something = pl.col("terms").list.len() > 0
        behaviour = counting.behaviour(rows, says_something, self.kept, self.excluded)
        return counting.term_counts(rows) + behaviour

    def classify(self, model: BestModel, counts: Counts) -> Floats:
        return _read(model.scorer, counts)

    def confidences(self, model: BestModel, history: History) -> Floats:
        found = _read(model.self_trained or model.scorer, history.total)
        return ties.broken(found, history.total.matrix)

    def votes(self, confidences: Floats) -> Floats:
        return confidences

    def shares(self, model: BestModel, tally: Tally) -> Shares:
        return corrected(tally, model.confusion, self.stands)

    def explain(self, model: BestModel, history: History) -> pl.DataFrame:
        scorer, matrix = model.self_trained or model.scorer, history.total.matrix
        known = scorer.vocabulary.select(matrix)
        adds = scorer.contributions(known, counter(matrix, Counter.POSTS))
        evidence = {
            "feature": scorer.vocabulary.features[known.indices],
            "count": known.data.astype(np.int64),
            "party": pl.Series(self.campaign.party_ids).gather(adds.argmax(axis=1)),
            "weight": adds.max(axis=1).astype(float),
        }
        return (
            pl.DataFrame(evidence)
            .join(model.names, "feature")
            .select(spelling.kind_name().alias("kind"), "name", "count", "party", "weight")
            .sort("weight", "kind", "name", descending=[True, False, False])
        )

    def review(self, lesson: BestLesson) -> Review:
        learner, model = lesson.learner, lesson.model
        if model is None or (posts := learner.archive.labelled(model.roster)).is_empty():
            return Review(notes=(validation.WARMING_UP,))
        corpus = archive.corpus_of(posts, model.roster, self.parties, self.shared)
        names = product(("", ", by activity"), VIEWS, list(Kind)[1:])
        weights = pl.DataFrame(
            {
                "party": "all",
                "feature": [f"{kind.name.lower()}: {view}{growth}" for growth, view, kind in names],
                "weight": learner.trust.weights[:, 0],
            }
        ).sort(pl.col("weight").abs(), descending=True)
        tables = {"profiles": self.profile_table(model), "weights": weights}
        return validation.review(self.campaign, corpus, contest.cross_validated(corpus), tables)

    def forget(self, lesson: BestLesson, users: Users) -> BestLesson:
        learner = replace(lesson.learner, crowd=lesson.learner.crowd.without(users))
        return super().forget(replace(lesson, learner=learner), users)


def _read(scorer: Scorer, counts: Counts) -> Floats:
    posts = counter(counts.matrix, Counter.POSTS)
    return scorer.confidences(scorer.vocabulary.select(counts.matrix), posts)


def _members(roster: pl.DataFrame) -> pl.DataFrame:
    return roster.select("account", "party").unique().sort("account")


def _profiles(scorer: Scorer, corpus: Corpus, names: pl.DataFrame) -> pl.DataFrame:
    """The terms that do most for each party: their weight, by how widely candidates use them."""
    public = names.filter("public").drop("public")
    columns = scorer.vocabulary.find(public["feature"].to_numpy())
    weights = scorer.weights[columns, 0].astype(float)
    merits = weights * np.log1p(corpus.spread[columns, None])
    top = min(PROFILE_TERMS, len(merits))
    least = np.partition(merits, -top, axis=0)[-top]
    terms, parties = np.nonzero((merits >= least) & (merits > 0))
    return (
        public[terms]
        .with_columns(party=parties, weight=weights[terms, parties], merit=merits[terms, parties])
        .sort("party", -pl.col("merit"), "feature")
        .unique(["party", "name"], keep="first", maintain_order=True)
        .select(
            "party",
            pl.cum_count("name").over("party").cast(pl.Int64).alias("rank"),
            "feature",
            "name",
            "weight",
        )
        .filter(pl.col("rank") <= PROFILE_TERMS)
    )
