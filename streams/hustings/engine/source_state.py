"""One source of one run: its settings, its method, and a view of its state in the store."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date
from typing import Any, cast

import numpy as np
import polars as pl

from hustings.campaign import Campaign
from hustings.engine.calendar import Calendar
from hustings.engine.model_inputs import polls_by
from hustings.engine.pseudonyms import Pseudonyms
from hustings.engine.record_counts import RecordCounts
from hustings.engine.reference_data import ReferenceData
from hustings.engine.shifts import Alert
from hustings.engine.source import Snapshot, SourceSpec, TrainResult
from hustings.engine.state_schema import (
    REFERENCE,
    DayResult,
    PartitionProgress,
    SealState,
    ServedModel,
    ShardProgress,
    SourceProgress,
)
from hustings.engine.survey import standing
from hustings.store import Store, T
from hustings_models.arrays import Users
from hustings_models.counts import Counts, History


class SourceState:
    """Events arrive in partitions, however they were keyed. Users live in shards, by pseudonym."""

    def __init__(
        self,
        campaign: Campaign,
        spec: SourceSpec,
        store: Store,
        key: str,
        partitions: int = 1,
        shards: int = 1,
    ) -> None:
        self.campaign, self.spec, self.store = campaign, spec, store
        self.events, self.name = spec.events, spec.events.name
        self.partitions, self.shards = partitions, shards
        self.calendar = Calendar.of(campaign)
        self.pseudonyms = Pseudonyms(key, spec.events)
        self.source = spec.create(campaign, self.pseudonyms)
        self.attributes = {"region": campaign.region_ids, **self.source.attributes}
        _, model, estimator = self.source.types
        self.served_type: type[ServedModel[Any]] = cast(Any, ServedModel)[model]
        self._seal_state_type: type[SealState[Any]] = cast(Any, SealState)[estimator]
        self._cache: dict[str, tuple[object, Any]] = {}

    def partition_slot(self, partition: int) -> str:
        return f"{self.name}.p{partition}"

    def shard_slot(self, shard: int) -> str:
        return f"{self.name}.s{shard}"

    def partition_progress(self, partition: int) -> PartitionProgress:
        stored = self.store.get(self.partition_slot(partition), "progress", PartitionProgress)
        return stored or PartitionProgress(self.calendar.eve)

    def partitions_progress(self) -> list[PartitionProgress]:
        return [self.partition_progress(partition) for partition in range(self.partitions)]

    def closed(self) -> date:
        """The last day that every partition is past."""
        return min(self.calendar.closed(each.watermark) for each in self.partitions_progress())

    def shard_progress(self, shard: int) -> ShardProgress:
        stored = self.store.get(self.shard_slot(shard), "mark", ShardProgress)
        return stored or ShardProgress(self.calendar.eve, self.calendar.eve)

    def shards_progress(self) -> list[ShardProgress]:
        return [self.shard_progress(shard) for shard in range(self.shards)]

    def starts(self, shard: int) -> list[int]:
        """The pseudonyms at which a shard's blocks begin."""
        return self.store.get(self.shard_slot(shard), "starts", list[int]) or [0]

    def history(self, shard: int, start: int) -> History:
        stored = self.store.get(self.shard_slot(shard), history_key(start), History)
        return stored or History(self.calendar.eve, Counts.empty())

    def histories(self, users: Users | None = None) -> list[History]:
        """Of these users or of everyone, in parts that are never empty."""
        starts = list(map(self.starts, range(self.shards)))
        parts: list[History] = []
        for shard, own in enumerate(starts):
            if users is not None:
                own = np.unique(block_starts(own, users[users % self.shards == shard])).tolist()
            blocks = (self.history(shard, start) for start in own)
            parts += blocks if users is None else [block.only(users) for block in blocks]
        if starts != list(map(self.starts, range(self.shards))):  # one was split meanwhile
            return self.histories(users)
        return [part for part in parts if len(part.total)]

    def progress(self) -> SourceProgress:
        eve = self.calendar.eve
        return self.store.get(self.name, "front", SourceProgress) or SourceProgress(eve, eve)

    def served(self) -> ServedModel[Any]:
        """An unchanged model stays the same object, by which its scores are remembered."""

        def read() -> ServedModel[Any]:
            stored = self.store.get(self.name, "served", self.served_type)
            found = stored or ServedModel(self.calendar.eve, None)
            return replace(found, model=self._cached("model", found.since, lambda: found.model))

        return self._cached("served", self.progress().learned, read)

    def train_result(self) -> TrainResult[Any, Any] | None:
        training = self.store.get(self.name, "learner", self.source.types[0])
        served = self.served()
        return None if training is None else TrainResult(training, served.model, served.version)

    def seal_state(self) -> SealState[Any]:
        return self.store.get(self.name, "trail", self._seal_state_type) or SealState()

    def sealed(self, start: int = 0) -> list[DayResult]:
        """Each sealed day, from the calendar's first."""
        return self.store.items(self.name, "sealed", DayResult, start)

    def alerts(self, start: int = 0) -> list[Alert]:
        return self.store.items(self.name, "alerts", dict, start)

    def record_counts(self) -> RecordCounts:
        # The shards are read first, because what they take back follows the counting.
        parts: list[Any] = [*self.shards_progress(), *self.partitions_progress()]
        return sum((progress.record_counts for progress in parts), RecordCounts())

    def reference(self) -> ReferenceData:
        stamp = self.store.get(REFERENCE, "stamp", str)
        return self._cached("reference", stamp, lambda: ReferenceData.read(self.store))

    def leavers(self, records: pl.DataFrame) -> set[int]:
        """Those who have deleted their account by these records, and are still to be forgotten."""
        if not len(users := self.events.leavers(records)):
            return set()
        return set(self.pseudonyms(users)).difference(self.forgotten().tolist())

    def forgotten(self) -> Users:
        return np.array(self.reference().forgotten.get(self.name, []), np.uint64)

    def snapshot(self, day: date) -> Snapshot:
        """What was known when `day` sealed or, if it has not, what is known now."""
        reference = self.reference()
        barrier = reference.barrier(self.name, day)
        roster, polls = reference.roster(barrier), reference.polls_before(barrier)
        published = (polls["published"] <= day).sum(), reference.withdrawals(barrier)
        version = reference.roster_offset(barrier)
        return Snapshot(
            self._cached("roster", version, lambda: self._pseudonymous(roster)),
            self._cached("polls", published, lambda: polls_by(self.campaign, polls, day)),
            self._survey(reference.survey_before(barrier), day),
        )

    def _survey(self, rows: pl.DataFrame, day: date) -> pl.DataFrame:
        stamp = len(rows), (rows["day"] <= day).sum(), rows["offset"].max()
        return self._cached("survey", stamp, lambda: standing(rows, self.name, day))

    def _pseudonymous(self, roster: pl.DataFrame) -> pl.DataFrame:
        party = pl.col("party").cast(pl.Enum(self.campaign.party_ids), strict=False)
        roster = roster.with_columns(party.to_physical().cast(pl.Int32)).drop_nulls("party")
        both = [roster.with_columns(user=self.pseudonyms(roster[by])) for by in ("account", "id")]
        return pl.concat(both).drop_nulls("user").unique("user", keep="first", maintain_order=True)

    def _cached(self, name: str, stamp: object, read: Callable[[], T]) -> T:
        entry = self._cache.get(name)  # once, as another thread may replace it
        if entry is None or entry[0] != stamp:
            entry = self._cache[name] = stamp, read()
        return cast(T, entry[1])


def unlogged(store: Store, slot: str, alerts: list[Alert]) -> list[Alert]:
    """A state that is being rebuilt starts with the alerts that were sent before."""
    logged = {alert["id"] for alert in store.items(slot, "alerts", dict)} if alerts else ()
    return [alert for alert in alerts if alert["id"] not in logged]


def history_key(start: int) -> str:
    return f"history:{start:016x}"


def block_starts(starts: list[int], users: Users) -> Users:
    """The start of each user's block."""
    bounds = np.array(starts, np.uint64)
    return bounds[np.searchsorted(bounds, users, "right") - 1]
