"""The schema of the stored state: what the steps of a source leave for each other.

Slot              Writer            Keys
SOURCE.pN         partition N       progress, rows:DAY:SHARD, loose:DAY:SHARD
SOURCE.sN         shard N           mark, sample, starts, history:START, sums, open, confidences
SOURCE            the coordinator   front, learner, served, trail, sealed, alerts; live also
                                    provisional, open, vigil, sent
combined          the combiner      front, tracker, sealed, alerts; live also sent
polls             the polls agent   stamp, context, survey

Live, a shard and a coordinator also keep `checkpoint`, and copies named `checkpoint:KEY`.

Stored names never change, so some differ from their types': `mark` is a `ShardProgress`, `front` a
`SourceProgress`, `learner` a source's training state, `trail` a `SealState`, `vigil` an
`HourlyState`, and `context` the `ReferenceData`.
"""

from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Generic

import msgspec
from msgspec import Struct

from hustings.engine.record_counts import RecordCounts
from hustings.engine.shifts import Report
from hustings.engine.shifts.alert import COMBINED as COMBINED
from hustings.engine.source import EstimatorState, Model, Tables
from hustings_models.arrays import Floats, Tally
from hustings_models.browsing.regional_correction import Panel
from hustings_models.election import Shares
from hustings_models.shifts.tracker import Tracker

REFERENCE = "polls"
CHECKPOINT = "checkpoint"
PERSONAL = "rows", "loose", "sample", "history", "confidences", "learner", "served", "survey"


class InconsistentState(Exception):
    """The slots disagree, as when one node of a cluster comes back older than the others."""


class PartitionProgress(Struct, frozen=True):
    """How far a partition has been counted."""

    cleared: date
    """Rows up to this day have been sealed and deleted."""
    offset: int = 0
    watermark: datetime | None = None
    marked: bool = False
    """Is a publisher at work that says how far it has got?"""
    unmarked: bool = False
    """Have events come since the last watermark, with no such publisher at work?"""
    latest: dict[int, datetime] = {}
    """The times of the last few users heard from."""
    chunks: dict[str, tuple[int, int]] = {}
    """The lengths of the `rows` and `loose` lists, by DAY:SHARD."""
    volume: dict[int, int] = {}
    """Events by the hour, counted from 1970."""
    record_counts: RecordCounts = msgspec.field(default_factory=RecordCounts, name="ledger")
    fingerprint: int | None = None
    """Of the record before `offset`."""
    diverged: bool = False
    """Has Kafka lost that record? Then the partition waits for a revision."""
    late: dict[date, int] = {}
    """Events and deletions that wait for a revision, by day."""
    days: dict[date, int] = {}
    """For each day, an offset before which none of its records stands."""
    newest: datetime | None = None
    """The time of the latest event, to the minute."""


class ShardProgress(Struct, frozen=True):
    """The last day for which a shard has handed in its sample, and its sums."""

    sampled: date
    folded: date
    record_counts: RecordCounts = msgspec.field(default_factory=RecordCounts, name="ledger")


@dataclass(frozen=True)
class SourceProgress:
    """The last day that the coordinator has trained on, and the last that it has sealed."""

    learned: date
    sealed: date
    version: int = 0
    trained: date | None = None
    """The day of the model's latest version; None while there is no model."""


@dataclass(frozen=True)
class Checkpoint:
    """Names the keys of a slot that were copied when `day` was the last one sealed."""

    day: date
    keys: list[str]


@dataclass(frozen=True)
class ServedModel(Generic[Model]):
    """The model of record."""

    since: date
    """The day on which it last changed in any way."""
    model: Model | None
    version: int = 0
    tables: Tables = field(default_factory=dict)


@dataclass(frozen=True)
class Sums:
    """A shard's part of a day's figures."""

    shares: Tally = field(default_factory=dict)
    shifts: Tally = field(default_factory=dict)

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(_add(self.shares, other.shares), _add(self.shifts, other.shifts))


@dataclass(frozen=True)
class OpenSums:
    sealed: date
    """The model and the history behind these sums are this day's."""
    days: dict[date, Sums]


class SealState(Struct, Generic[EstimatorState], frozen=True):
    """What one seal hands to the next."""

    estimator_state: EstimatorState | None = msgspec.field(default=None, name="track")
    placebos: Floats | None = None


@dataclass(frozen=True)
class DayResult:
    """A day's results. There are no shares while the source is warming up."""

    day: date
    shares: Shares | None
    version: int = 0
    tables: Tables = field(default_factory=dict)
    report: Report | None = None
    panel: Panel | None = None
    """These two are for the combiner."""


@dataclass(frozen=True)
class CombinerState:
    tracker: Tracker = field(default_factory=Tracker)
    sources: tuple[str, ...] | None = None
    """Those that had begun when it took its first day."""


def _add(one: Tally, other: Tally) -> Tally:
    return {name: one[name] + other[name] for name in other} if one else other


def is_personal(key: str) -> bool:
    """Can it hold anything about single users? Such keys expire, and `purge` deletes them."""
    return key.partition(":")[0] in (*PERSONAL, CHECKPOINT)


def rows_key(day: date, shard: int) -> str:
    return f"{day}:{shard}"


def day_and_shard(key: str) -> tuple[date, int]:
    day, shard = key.split(":")
    return date.fromisoformat(day), int(shard)
