"""The method of Makazhanov and Rafiei, a day at a time."""

from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import polars as pl

from hustings.campaign import Campaign
from hustings.engine.source import Diagnostics, Snapshot, TrainResult
from hustings.sources.posts import archive, counting, lists, validation
from hustings.sources.posts.archive import Archive
from hustings.sources.posts.method import Method
from hustings.sources.posts.model import EstimatorState, Model, TrainingState
from hustings.sources.posts.paper import spelling
from hustings.sources.posts.paper.interactions import (
    interactions,
    markers_of,
    party_counts,
    profiles_of,
    replies_in,
)
from hustings.sources.posts.paper.opinions import Lexicon
from hustings.sources.posts.rows import Pseudonyms, hashed, is_public, pseudonyms_of
from hustings.sources.posts.terms import kind_name, profile_terms
from hustings_models.arrays import Floats, Ints, Tally, Users
from hustings_models.counts import Counts, sum_by
from hustings_models.election import Shares
from hustings_models.hashing import hash64
from hustings_models.posts import windows
from hustings_models.posts.paper import features
from hustings_models.posts.paper.features import Stat
from hustings_models.posts.paper.one_vs_all import OneVsAll
from hustings_models.posts.paper.shares import popular_vote

PAIRS_AT_ONCE = 100_000
"""Features are dense, so users are classified in blocks."""


@dataclass(frozen=True)
class PaperModel(Model):
    terms: pl.DataFrame
    """The whole of the interaction profiles."""
    classifiers: OneVsAll
    replies: pl.DataFrame
    """Those that candidates sent on `day`, which is an ordinal."""
    day: int

    @property
    def learnt(self) -> object:
        return self.classifiers


PaperResult = TrainResult[TrainingState, PaperModel]


class Paper(Method[TrainingState, PaperModel]):
    types = TrainingState, PaperModel, EstimatorState
    min_confidence = 0.5
    """Below this the paper says that a user prefers no party."""

    def __init__(self, campaign: Campaign, pseudonyms: Pseudonyms) -> None:
        super().__init__(campaign, pseudonyms)
        self.markers = markers_of(campaign.parties)
        self.lexicon = Lexicon.read(self.settings.lexicon)
        follows = lists.columns(self.settings.follows, "user", "account")
        self.follows = (
            pl.DataFrame({names.name: pseudonyms_of(names, pseudonyms) for names in follows})
            .drop_nulls()
            .unique()
        )

    def hashed(
        self, records: pl.DataFrame, model: PaperModel | None, candidates: pl.Series
    ) -> pl.DataFrame:
        found = profile_terms(records)
        spelt = found.filter(is_public(records, self.pseudonyms, candidates).gather(found["post"]))
        own = records.select(
            **self.lexicon.measures(pl.col("text")),
            repost_of=pseudonyms_of(records["repost_of_author"], self.pseudonyms),
            since="repost_of_created_at",
            reply_to=pseudonyms_of(records["reply_to_author"], self.pseudonyms),
            parent=hash64(pl.col("reply_to_id")),
        )
        return hashed(records, found, spelt, self.campaign.languages, self.pseudonyms).hstack(own)

    def learn(
        self, last: PaperResult | None, sample: pl.DataFrame, day: date, known: Snapshot
    ) -> PaperResult:
        result = self._learn(last, sample, day, known)
        if result.model is None:
            return result
        replies = replies_in(sample.join(result.model.roster, "user")).sort(pl.all())
        if replies.is_empty() and result.model.replies.is_empty():
            return result  # the very same model, whose scores are remembered
        return replace(result, model=replace(result.model, replies=replies, day=day.toordinal()))

    def _learn(
        self, last: PaperResult | None, sample: pl.DataFrame, day: date, known: Snapshot
    ) -> PaperResult:
        """Afresh, whenever a candidate has posted or the roster has changed."""
        last = last or TrainResult(TrainingState(Archive.of(sample.clear())), None)
        grown = last.training.archive + Archive.of(sample)
        roster = grown.roster(known.roster)
        if last.model and sample.is_empty() and last.model.roster.equals(roster):
            return last
        posts = grown.labelled(roster)
        training = replace(last.training, archive=grown.keeping(posts))
        if posts.is_empty():
            return TrainResult(training, None, last.version)
        corpus = archive.corpus_of(posts, roster, self.parties)
        names = spelling.spelt(training.names, posts, roster, corpus)
        training = replace(training, names=names)
        terms = profiles_of(corpus, np.ones(len(corpus.parties), bool), self.markers)
        if (classifiers := self._trained(posts, terms, roster)) is None:
            return TrainResult(training, None, last.version)
        names = pl.concat([names, self.markers.select("feature", "name")])
        profiles = terms.join(names.unique("feature", keep="first"), "feature").sort(
            "party", "rank"
        )
        replies = replies_in(posts.clear())
        model = PaperModel(roster, profiles, terms, classifiers, replies, day.toordinal())
        return TrainResult(training, model, last.version + 1)

    def count(self, rows: pl.DataFrame, model: PaperModel | None, day: date) -> Counts:
        if rows.is_empty() and model is None:
            return Counts.empty()
        rows = rows.filter(self.before_polls).with_row_index("post")
        counts, interacts = counting.term_counts(rows), pl.lit(False)
        if model:
            found = interactions(rows, model.terms)
            replies = model.replies if model.day == day.toordinal() else model.replies.clear()
            counts += self._party_counts(rows, found, replies, model.roster)
            interacts = pl.col("post").is_in(found["post"].implode())
        return counts + counting.behaviour(rows, interacts, self.kept, self.excluded)

    def classify(self, model: PaperModel, counts: Counts) -> Floats:
        size = PAIRS_AT_ONCE // self.parties
        blocks = (counts.only(counts.users[at : at + size]) for at in range(0, len(counts), size))
        return np.vstack(
            [model.classifiers.confidences(self.stats(b, model.roster)) for b in blocks]
        )

    def stats(self, counts: Counts, roster: pl.DataFrame) -> Floats:
        """Users by parties by `Stat`."""
        stats = features.stats_of(counts.matrix, self.parties)
        if self.follows.is_empty():
            return stats
        users = pl.DataFrame({"user": counts.users}).with_row_index()
        followed = self.follows.join(users, "user").join(
            roster.select("party", account="user"), "account"
        )
        np.add.at(stats[..., Stat.FOLLOWEES], tuple(followed["index", "party"].to_numpy().T), 1)
        return stats

    def votes(self, model: PaperModel, confidences: Floats, regions: Ints) -> Tally:
        votes = np.equal.outer(windows.preferences(confidences), np.arange(self.parties))
        sums = sum_by(votes * 1.0, regions, len(self.stands))
        sums[-1] = sums.sum(axis=0)
        return {"sums": sums}

    def shares(self, model: PaperModel, tally: Tally) -> Shares:
        return popular_vote(tally["sums"], self.stands)

    def explain(self, model: PaperModel, counts: Counts) -> pl.DataFrame:
        """The user's profile terms by weight, and then what passed between them and candidates."""
        matrix = counts.matrix
        used = pl.DataFrame({"feature": matrix.indices.astype(np.int32), "count": matrix.data})
        terms = (
            used.join(model.profiles, "feature")
            .select(
                kind_name().alias("kind"),
                "name",
                "count",
                "party",
                pl.col("weight") * pl.col("count"),
            )
            .sort("weight", "kind", "name", descending=[True, False, False])
        )
        stats = self.stats(counts, model.roster).sum(axis=0)
        totals = [
            ("total", stat.name.lower(), stats[party, stat], party, 0.0)
            for stat in (Stat.INTERACTIONS, Stat.REPOSTS, Stat.REPLIES, Stat.FOLLOWEES)
            for party in np.flatnonzero(stats[:, stat]).tolist()
        ]
        evidence = pl.concat([terms, pl.DataFrame(totals, terms.schema, orient="row")])
        return evidence.with_columns(pl.col("count").cast(pl.Int64), self.party_id)

    def diagnostics(self, result: PaperResult) -> Diagnostics:
        model = result.model
        if model is None or (posts := result.training.archive.labelled(model.roster)).is_empty():
            return Diagnostics(notes=(validation.WARMING_UP,))
        corpus = archive.corpus_of(posts, model.roster, self.parties)
        confidences = np.zeros((len(corpus.parties), self.parties))
        for fold in np.unique(corpus.folds):
            held = corpus.folds[corpus.authors] == fold
            terms = profiles_of(corpus, corpus.folds != fold, self.markers)
            roster = posts.filter(~held).select("user", "party").unique()
            if classifiers := self._trained(posts.filter(~held), terms, roster):
                users, stats = self._candidates(
                    posts.filter(held), posts.filter(~held), terms, roster
                )
                rows = np.searchsorted(users, posts["user"].filter(held).to_numpy())
                confidences[corpus.authors[held]] = classifiers.confidences(stats)[rows]
        tables = {"profiles": self.profile_table(model), **self._feature_tables(model.classifiers)}
        return validation.diagnostics(self.campaign, corpus, confidences, tables)

    def forget(self, result: PaperResult, users: Users) -> PaperResult:
        result, gone = super().forget(result, users), pl.Series(users).implode()
        named, kept, model = pl.col("reply_to", "repost_of"), result.training.archive, result.model
        posts = kept.posts.with_columns(pl.when(~named.is_in(gone)).then(named))
        return replace(
            result,
            training=replace(result.training, archive=replace(kept, posts=posts)),
            model=model
            and replace(model, replies=model.replies.filter(~pl.col("user").is_in(gone))),
        )

    def _party_counts(
        self, rows: pl.DataFrame, found: pl.DataFrame, replies: pl.DataFrame, roster: pl.DataFrame
    ) -> Counts:
        return party_counts(rows, found, replies, roster, self.markers, self.campaign.timezone)

    def _candidates(
        self, posts: pl.DataFrame, senders: pl.DataFrame, terms: pl.DataFrame, roster: pl.DataFrame
    ) -> tuple[Users, Floats]:
        """Candidates' stats under today's profiles, by pseudonym."""
        rows = posts.with_row_index("post")
        counts = self._party_counts(rows, interactions(rows, terms), replies_in(senders), roster)
        everyone = Counts.of(posts["user"].to_numpy(), np.zeros(posts.height, np.int32))
        return everyone.users, self.stats((everyone + counts).only(everyone.users), roster)

    def _trained(
        self, posts: pl.DataFrame, terms: pl.DataFrame, roster: pl.DataFrame
    ) -> OneVsAll | None:
        users, stats = self._candidates(posts, posts, terms, roster)
        ordered = posts.select("user", "party").unique("user", keep="first", maintain_order=True)
        stats = stats[np.searchsorted(users, ordered["user"].to_numpy())]
        return OneVsAll.of(stats, ordered["party"].to_numpy(), self.settings.classifier == "tree")

    def _feature_tables(self, classifiers: OneVsAll) -> dict[str, pl.DataFrame]:
        chosen = [features.NAMES[at] for at in features.strongest(classifiers.gains)]
        weights = [
            (self.campaign.party_ids[party], name, weight)
            for party, logistic in zip(classifiers.trained, classifiers.logistics, strict=False)
            for name, weight in zip(chosen, logistic.weights[:, 0].tolist(), strict=True)
        ]
        schema = {"party": pl.String(), "feature": pl.String(), "weight": pl.Float64()}
        gains = pl.DataFrame({"feature": features.NAMES, "gain": classifiers.gains}).drop_nans()
        return {
            "weights": pl.DataFrame(weights, schema, orient="row"),
            "features": gains.sort("gain", descending=True, maintain_order=True).with_columns(
                used=pl.col("feature").is_in(chosen)
            ),
        }
