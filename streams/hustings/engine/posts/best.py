"""The default method: every term of every post is evidence, weighed as held-out candidates show."""

from dataclasses import dataclass
from datetime import date
from itertools import product

import numpy as np
import polars as pl
from scipy.special import softmax

from hustings.engine.posts import archive, counting, spelling, validation
from hustings.engine.posts.method import Learner, Method, Model, Track
from hustings.engine.source import Known, Lesson, Review
from hustings_models.arrays import Floats, Tally
from hustings_models.counts import Counts, History
from hustings_models.election import Shares
from hustings_models.logistic import Logistic
from hustings_models.posts import contest
from hustings_models.posts.associations import VIEWS
from hustings_models.posts.corpus import Corpus
from hustings_models.posts.scorer import Scorer
from hustings_models.posts.shares import Confusion, corrected
from hustings_models.posts.terms import Counter, Kind, counters
from hustings_models.posts.trials import Trials

PROFILE_TERMS = 100


@dataclass(frozen=True)
class BestLearner(Learner):
    trials: Trials
    trust: Logistic


@dataclass(frozen=True)
class BestModel(Model):
    scorer: Scorer
    confusion: Confusion
    names: pl.DataFrame


BestLesson = Lesson[BestLearner, BestModel]


class Best(Method[BestLearner, BestModel]):
    types = BestLearner, BestModel, Track
    kinds = frozenset(Kind) - {Kind.COUNTER}

    def learn(
        self, last: BestLesson | None, sample: pl.DataFrame, day: date, known: Known
    ) -> BestLesson:
        old, version = (last.learner, last.version) if last else (None, 0)
        memory, roster, corpus = self.remember(old, sample, known)
        trials = old.trials if old else Trials.none(self.parties)
        trust = old.trust if old else Logistic.blank(contest.FEATURES, 1)
        if corpus:
            trials = trials.refreshed(corpus, day.toordinal())
        if not corpus or len(np.unique(trials.parties)) < 2:
            return Lesson(BestLearner(memory.archive, memory.names, trials, trust), None, version)

        trust = contest.learn(trust, trials, day.toordinal())
        scorer = Scorer.of(corpus, np.ones(len(corpus.parties), bool), trust)
        held_out = softmax(contest.described(trials) @ trust.weights[:, 0], axis=1)
        profiles = _profiles(scorer, corpus, memory.names)
        model = BestModel(roster, profiles, scorer, Confusion.of(trials, held_out), memory.names)
        return Lesson(BestLearner(memory.archive, memory.names, trials, trust), model, version + 1)

    def count(self, rows: pl.DataFrame, model: BestModel | None, day: date) -> Counts:
        rows = self.typed(rows).filter(self.before_polls)
        says_something = pl.col("terms").list.len() > 0
        behaviour = counting.behaviour(rows, says_something, self.kept, self.excluded)
        return counting.term_counts(rows) + behaviour

    def classify(self, model: BestModel, counts: Counts) -> Floats:
        posts = counters(counts.matrix)[:, Counter.POSTS]
        return model.scorer.confidences(model.scorer.vocabulary.select(counts.matrix), posts)

    def votes(self, confidences: Floats) -> Floats:
        return confidences

    def shares(self, model: BestModel, tally: Tally) -> Shares:
        return corrected(tally, model.confusion, self.stands)

    def explain(self, model: BestModel, history: History) -> pl.DataFrame:
        scorer, matrix = model.scorer, history.total.matrix
        known, posts = (
            scorer.vocabulary.select(matrix),
            counters(matrix)[:, Counter.POSTS].sum(keepdims=True),
        )
        adds = scorer.contributions(known, posts)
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
        if model is None or learner.archive.posts.is_empty():
            return Review(notes=(validation.WARMING_UP,))
        posts = learner.archive.posts
        corpus = archive.corpus_of(posts, posts, self.parties)
        confidences = np.zeros((len(corpus.parties), self.parties))
        for fold in np.unique(corpus.folds) if len(corpus.parties) > 1 else ():
            held = np.flatnonzero(corpus.folds == fold)
            scorer = Scorer.of(corpus, corpus.folds != fold, learner.trust)
            confidences[held] = scorer.confidences(
                corpus.documents[held], corpus.lengths[held].astype(float)
            )
        names = product(("", ", by activity"), VIEWS, list(Kind)[1:])
        weights = pl.DataFrame(
            {
                "party": "all",
                "feature": [f"{kind.name.lower()}: {view}{growth}" for growth, view, kind in names],
                "weight": learner.trust.weights[:, 0],
            }
        ).sort(pl.col("weight").abs(), descending=True)
        tables = {"profiles": self.profile_table(model), "weights": weights}
        return validation.review(self.campaign, corpus, confidences, tables)


def _profiles(scorer: Scorer, corpus: Corpus, names: pl.DataFrame) -> pl.DataFrame:
    """The terms that do most for each party: their weight, by how widely candidates use them."""
    public = names.filter("public")
    columns = scorer.vocabulary.find(public["feature"].to_numpy())
    spread = np.bincount(corpus.documents.indices, minlength=len(scorer.vocabulary))
    weights = scorer.weights[columns, 0].T
    merit = weights * np.log1p(spread[columns], dtype=np.float32)
    profiles = []
    for party, merits in enumerate(merit):
        top = (
            pl.Series(merits)
            .to_frame("merit")
            .with_row_index()
            .top_k(PROFILE_TERMS, by=["merit", "index"])
        )
        rows = (
            top.filter(pl.col("merit") > 0)
            .sort("merit", "index", descending=True)["index"]
            .to_numpy()
        )
        profiles.append(
            public[rows].select(
                party=pl.lit(party, pl.Int64),
                rank=pl.int_range(1, len(rows) + 1),
                feature="feature",
                name="name",
                weight=pl.Series(weights[party, rows], dtype=pl.Float64),
            )
        )
    return pl.concat(profiles)
