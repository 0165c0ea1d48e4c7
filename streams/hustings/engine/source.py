"""What the engine asks of a source. Posts and visits each answer in their own package."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Generic, Protocol, TypeAlias, TypeVar

import polars as pl

from hustings_models.arrays import Floats, Tally, Users
from hustings_models.counts import Counts, History, Scores
from hustings_models.election import Polls, Shares

Learner = TypeVar("Learner")
Model = TypeVar("Model")
Track = TypeVar("Track")

Tables: TypeAlias = dict[str, pl.DataFrame]
"""Named tables for the output folder and the dashboard. They hold aggregates only."""


@dataclass(frozen=True)
class Known:
    """What the campaign knew on a day."""

    roster: pl.DataFrame
    """The roster's columns, with `party` as an index, and `user`: a pseudonym. An account that
    also has an `id` has two rows, one for each pseudonym under which it may post."""
    polls: Polls
    """Only those published by that day."""


@dataclass(frozen=True)
class Lesson(Generic[Learner, Model]):
    """The outcome of a day's training."""

    learner: Learner
    """Training material. Only the campaign step reads it, and it must stay bounded."""
    model: Model | None
    """All that is needed to score users; None while the source is warming up."""
    version: int = 0
    """Goes up whenever the model scores differently."""
    tables: Tables = field(default_factory=dict)
    """This day's diagnostics, such as the rounds of EM."""


@dataclass(frozen=True)
class Estimate(Generic[Track]):
    shares: Shares
    track: Track
    """What the next day's estimate needs of this one and those before."""
    tables: Tables = field(default_factory=dict)


@dataclass(frozen=True)
class Review:
    """What there is to say about a model as a whole."""

    tables: Tables = field(default_factory=dict)
    scores: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


class Source(Protocol[Learner, Model, Track]):
    """Pure functions, in the order in which the engine calls them. None changes its arguments.

    Learners, models and tracks are stored, so they are frozen dataclasses of arrays, sparse
    matrices, data frames and what JSON can hold. No result may depend on how users are split
    into shards or rows into batches.
    """

    @property
    def types(self) -> tuple[type[Learner], type[Model], type[Track]]: ...

    def rows(self, records: pl.DataFrame, model: Model | None, known: Known) -> pl.DataFrame:
        """Hash a batch: a row for each record, with nothing in it that exposes a person.

        `records` carries its pseudonym as `pseudonym`. The engine adds `user`, `event`, `time`,
        `region` and `weight` to the result. Which model and roster are current depends on timing,
        so they may decide what is spelt out but never what is counted.
        """

    def sample(self, rows: pl.DataFrame, model: Model | None, known: Known) -> pl.DataFrame:
        """The bounded part of one shard's day that training needs. Samples can be sampled again.

        Here and below, rows are free of duplicates, edits and deletions, and sorted by `user`,
        `time` and `event`.
        """

    def learn(
        self, last: Lesson[Learner, Model] | None, sample: pl.DataFrame, day: date, known: Known
    ) -> Lesson[Learner, Model]:
        """Train on every shard's sample, which may be empty. Called for every day in turn."""

    def count(self, rows: pl.DataFrame, model: Model | None, day: date) -> Counts:
        """Fold a day's rows into counters. The engine keeps the shard's own users, and fills in
        their regions and weights."""

    def scores(self, model: Model, history: History) -> list[Scores]:
        """Each of the history's days scored on its own, for those who count as voters."""

    def tally(self, model: Model, history: History, scores: Sequence[Scores]) -> Tally:
        """A shard's partial sums for the history's last day, sealed or open."""

    def estimate(
        self, model: Model, track: Track | None, tally: Tally, day: date, known: Known
    ) -> Estimate[Track]:
        """The day's shares from the sum of the tallies. Called for days before the start too."""

    def confidences(self, model: Model, history: History) -> Floats:
        """The best guess for each user in `history.total`, by parties."""

    def leanings(self, model: Model) -> pl.DataFrame:
        """The most telling features that may be named in public: `feature, name, party`."""

    def explain(self, model: Model, history: History) -> pl.DataFrame:
        """The evidence behind one user's confidences: `kind, name, count, party, weight`."""

    def review(self, lesson: Lesson[Learner, Model]) -> Review:
        """Called when results are exported or shown."""

    def forget(self, lesson: Lesson[Learner, Model], users: Users) -> Lesson[Learner, Model]:
        """The lesson without any trace of these pseudonyms."""


AnySource: TypeAlias = Source[Any, Any, Any]
