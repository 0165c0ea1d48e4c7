"""What the engine asks of a source of events. docs/extending.md builds a small one."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any, Generic, Literal, Protocol, TypeAlias, TypeVar

import numpy as np
import polars as pl

from hustings.campaign import Campaign
from hustings.engine.pseudonyms import Pseudonyms
from hustings.engine.survey import SURVEY, standing
from hustings.inputs.events.event_type import EventType
from hustings_models.arrays import Floats, Tally, Users
from hustings_models.browsing.regional_correction import Panel
from hustings_models.counts import Counts, History, Scores
from hustings_models.election import Polls, Shares
from hustings_models.polls.shares import normalised
from hustings_models.shifts.reading import Reading

TrainingState = TypeVar("TrainingState")
Model = TypeVar("Model")
EstimatorState = TypeVar("EstimatorState")

Tables: TypeAlias = dict[str, pl.DataFrame]
"""Named tables for the output folder and the dashboard. They hold aggregates only."""

TOP_FEATURES = pl.Schema({"feature": pl.Int32(), "name": pl.String(), "party": pl.Int64()})


@dataclass(frozen=True)
class Snapshot:
    """The reference data as it stood on a day."""

    roster: pl.DataFrame
    """The roster's columns, with `party` as an index, and `user`: a pseudonym. An account that
    also has an `id` has two rows, one for each pseudonym under which it may post."""
    polls: Polls
    """Only those published by that day."""
    survey: pl.DataFrame = field(default_factory=lambda: standing(SURVEY.to_frame(), "", date.min))
    """`user, question, reply`: what the source's users had said of themselves by that day."""
    reading: Reading | None = None
    """For `estimate`: what the source's last days say of a shift."""


@dataclass(frozen=True)
class TrainResult(Generic[TrainingState, Model]):
    """The outcome of a day's training."""

    training: TrainingState
    """What the next day's training starts from. It must stay bounded."""
    model: Model | None
    """All that is needed to score users; None while the source is warming up."""
    version: int = 0
    """Goes up whenever the model scores differently."""
    tables: Tables = field(default_factory=dict)
    """This day's diagnostics, such as the rounds of EM."""


@dataclass(frozen=True)
class Estimate(Generic[EstimatorState]):
    shares: Shares
    estimator_state: EstimatorState
    """What the next day's estimate needs of this one and those before."""
    tables: Tables = field(default_factory=dict)
    alerts: Sequence[dict[str, Any]] = ()
    """The source's own, which are raised if the day is sealing."""
    panel: Panel | None = None
    """For a source whose users are a sample of each region's voters."""


@dataclass(frozen=True)
class Diagnostics:
    """What there is to say about a model as a whole."""

    tables: Tables = field(default_factory=dict)
    scores: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


class Source(Protocol[TrainingState, Model, EstimatorState]):
    """A method that turns one type of event into confidences and shares.

    Subclass it, name the three `types`, and write the six abstract methods. The others have
    defaults. Every method is a pure function, and no result may depend on how users are split
    into shards or rows into batches.
    """

    types: tuple[type[TrainingState], type[Model], type[EstimatorState]]
    """These are stored, so they are made of frozen dataclasses, arrays, sparse matrices, data
    frames and what JSON can hold."""
    attributes: Mapping[str, Sequence[str]] = {}
    """Columns of the records that describe a user, besides `region`, with their possible values.
    `Counts` carries each user's latest as a code, by which `sum_by` groups a tally."""
    min_confidence: float = 0.0
    """A user whose highest confidence is below this, or is 0, is predicted `none`."""
    shown: float = 0.55
    """The part of a real switch that its scores are expected to show, until polls have told."""

    # Required, in the order in which the engine calls them.

    @abstractmethod
    def rows(self, records: pl.DataFrame, model: Model | None, known: Snapshot) -> pl.DataFrame:
        """Hash a batch: a row for each record, with nothing in it that exposes a person.

        `records` carries its pseudonym as `pseudonym`. The engine adds `user`, `event`, `time`,
        `weight` and the attributes. Which model and roster are current depends on timing, so they
        may decide what is kept in the columns `name` and `names`, which only `sample` sees, but
        never what is counted.
        """

    @abstractmethod
    def learn(
        self,
        last: TrainResult[TrainingState, Model] | None,
        sample: pl.DataFrame,
        day: date,
        known: Snapshot,
    ) -> TrainResult[TrainingState, Model]:
        """Train on every shard's `sample`, which may be empty. Called for every day in turn."""

    @abstractmethod
    def count(self, rows: pl.DataFrame, model: Model | None, day: date) -> Counts:
        """Fold a day's rows into counters. The engine fills in each user's attributes.

        The rows are free of duplicates, edits and deletions, and sorted by `user` and `time`.
        """

    @abstractmethod
    def confidences(self, model: Model, counts: Counts) -> Floats:
        """Users by parties: the best guess for each user in `counts`."""

    @abstractmethod
    def tally(self, model: Model, history: History, scores: Sequence[Scores]) -> Tally:
        """Partial sums over some users, for the history's last day, sealed or open."""

    @abstractmethod
    def estimate(
        self,
        model: Model,
        previous: EstimatorState | None,
        tally: Tally,
        day: date,
        known: Snapshot,
    ) -> Estimate[EstimatorState]:
        """The day's shares from the sum of the tallies. Called for days before the start too."""

    # For a source that trains on events. Write both: what is sampled must be erasable.

    def sample(self, rows: pl.DataFrame, model: Model | None, known: Snapshot) -> pl.DataFrame:
        """The bounded part of one shard's day that `learn` needs. Samples can be sampled again."""
        return rows.clear()

    def forget(
        self, result: TrainResult[TrainingState, Model], users: Users
    ) -> TrainResult[TrainingState, Model]:
        """The result without any trace of these pseudonyms."""
        return result

    # Optional.

    def scores(self, model: Model, history: History) -> list[Scores]:
        """Each of the history's days scored on its own, for `tally` and for finding shifts.

        They are read as likelihoods, so they should say what is new and not what is habit.
        """
        return [
            Scores(day.users, day.regions, self.confidences(model, day)) for day in history.days
        ]

    def earlier(self, model: Model, history: History) -> Floats:
        """Everyone's confidences from before the history's days. To temper today's by the part of
        the counts that is older costs far less than to take the days out."""
        total = history.total
        everything = total.matrix.sum(1)
        older = everything.copy()
        for day in history.days:
            older[np.searchsorted(total.users, day.users)] -= day.matrix.sum(1)
        needed = (older > 0) & (older < everything)
        known = self.confidences(model, total.where(needed))
        found = np.ones((len(total), known.shape[1]))
        found[needed] = (known + 1e-4) ** (older / np.maximum(everything, 1))[needed, None]
        return normalised(found)

    def weights(self, model: Model, counts: Counts) -> Floats:
        """How much each user counts in a shift."""
        return np.ones(len(counts))

    def top_features(self, model: Model) -> pl.DataFrame:
        """The most telling features that an alert may name in public, strongest first."""
        return TOP_FEATURES.to_frame()

    def explain(self, model: Model, counts: Counts) -> pl.DataFrame:
        """The evidence behind one user's confidences: `kind, name, count, party, weight`."""
        return pl.DataFrame()

    def diagnostics(self, result: TrainResult[TrainingState, Model]) -> Diagnostics:
        """Called when results are exported or shown."""
        return Diagnostics()


AnySource: TypeAlias = Source[Any, Any, Any]


@dataclass(frozen=True)
class SurveySpec:
    """How to read what a source's users have said of themselves."""

    files: Callable[[Campaign], list[Path]]
    """A live run watches them for changes."""
    read: Callable[[Campaign], pl.DataFrame]
    """`user, question, day, reply`, with users as the input spells them."""


@dataclass(frozen=True)
class SourceSpec:
    """A source's entry in the registry: how its events are read, and what models them."""

    events: EventType
    create: Callable[[Campaign, Pseudonyms], AnySource]
    needs: Literal["roster", "polls"] | None = None
    """The file that a campaign must name. Live, no event is read before the roster is."""
    early_alerts: bool = False
    """Whether a live run also tests the open day for shifts, every hour."""
    survey: SurveySpec | None = None
