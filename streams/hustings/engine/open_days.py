"""A shard's open days: their rows, read as they come, and scored with the last sealed model."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import reduce
from typing import Any

import numpy as np
import polars as pl

from hustings.engine.calendar import DAY
from hustings.engine.dedupe import NO_USER, dedupe
from hustings.engine.rows import fold, without_names
from hustings.engine.shard import Shard
from hustings.engine.source_state import SourceState, block_starts
from hustings.engine.state_schema import OpenSums, PartitionProgress, Sums, day_and_shard, rows_key
from hustings.store import Change
from hustings_models.arrays import Users
from hustings_models.counts import Counts

DAYS_SHOWN = 2
"""Two days are open during the grace period."""
SMALL_ROWS, MAX_SMALL = 10_000, 8
"""Many small frames are slow to go through, so they are merged."""


@dataclass
class Excerpt:
    """What has been read of one partition's rows for a day."""

    merged: int = 0
    rows: list[pl.DataFrame] = field(default_factory=list)
    loose: list[pl.DataFrame] = field(default_factory=list)


class OpenRows:
    """A copy of the open days' rows, which is good until the day after `sealed` seals."""

    def __init__(self, state: SourceState, shard: int, sealed: date) -> None:
        self._state, self._shard, self.sealed = state, shard, sealed
        self._excerpts: defaultdict[date, defaultdict[int, Excerpt]] = defaultdict(
            lambda: defaultdict(Excerpt)
        )
        self.days: list[Counts] = []
        """The counts of every day from the first open one to the last on which a shard has rows."""

    def read(self, progress: Sequence[PartitionProgress]) -> Users:
        """Returns the users whose counts may have changed."""
        touched = [np.empty(0, np.uint64)]
        filed = (day_and_shard(key)[0] for counted in progress for key in counted.chunks)
        ahead = (max(filed, default=self.sealed) - self.sealed).days
        for at in range(min(ahead, DAYS_SHOWN)):
            if at == len(self.days):
                self.days.append(Counts.empty())
            day = self.sealed + (at + 1) * DAY
            if new := [f for n, part in enumerate(progress) for f in self._new(n, part, day)]:
                parts = self._excerpts[day].values()
                rows = pl.concat(frame for part in parts for frame in (*part.rows, *part.loose))
                touched.append(_affected(rows, pl.concat(new)))
                self.days[at] = self._recount(self.days[at], rows, touched[-1], day)
        return np.concatenate(touched)

    def _new(self, partition: int, progress: PartitionProgress, day: date) -> list[pl.DataFrame]:
        """A row may be read twice, which deduplication undoes."""
        store, slot, new = self._state.store, self._state.partition_slot(partition), []

        def read(name: str, start: int) -> list[pl.DataFrame]:
            return list(map(without_names, store.items(slot, name, pl.DataFrame, start)))

        key, excerpt = rows_key(day, self._shard), self._excerpts[day][partition]
        merged, loose = progress.chunks.get(key, (0, 0))
        if merged > excerpt.merged:
            new = read(f"rows:{key}", excerpt.merged)
            excerpt.merged += len(new)
            excerpt.rows, excerpt.loose = excerpt.rows + new, []
            if len(small := [rows for rows in excerpt.rows if len(rows) < SMALL_ROWS]) > MAX_SMALL:
                large = [rows for rows in excerpt.rows if len(rows) >= SMALL_ROWS]
                excerpt.rows = [*large, pl.concat(small).rechunk()]
        if loose > len(excerpt.loose):
            frames = read(f"loose:{key}", len(excerpt.loose))
            excerpt.loose += frames
            new = new + frames
        return new

    def _recount(self, old: Counts, rows: pl.DataFrame, users: Users, day: date) -> Counts:
        if len(others := old.without(users)):
            user = pl.col("user")
            rows = rows.filter(user.is_in(pl.Series(users).implode()) | (user == NO_USER))
        state = self._state
        counts = fold(state, dedupe(self._shard, state.shards, rows), state.served().model, day)
        return others + counts.only(users)


def _affected(rows: pl.DataFrame, new: pl.DataFrame) -> Users:
    """Those with new rows, and the authors of the events that were deleted."""
    users = new["user"]
    if "deletes" in new.columns and new["deletes"].any():
        deleted = new.filter("deletes")["chain"].implode()
        named = pl.col("chain").is_in(deleted) | pl.col("event").is_in(deleted)
        users = pl.concat([users, rows.filter(named)["user"]])
    return users.unique().to_numpy()


class OpenDays:
    """Keeps a shard's confidences and its sums for the open days fresh."""

    def __init__(self, shard: Shard) -> None:
        self._shard, self._state = shard, shard.state
        self.release()

    def release(self) -> None:
        """Start afresh. Before a seal, this frees the memory for it."""
        self._rows = OpenRows(self._state, self._shard.number, self._shard.progress.folded)
        self._stale: Users | None = None
        """Whose confidences are outdated; None for everyone's."""
        self._offsets: list[int] = []
        self._summed = False

    def refresh_confidences(self, partitions: Sequence[PartitionProgress]) -> None:
        """Of those who have new events or, after a seal, of everyone."""
        if (model := self._catch_up(partitions)) is None:
            return
        blocks, users, self._stale = self._shard.blocks, self._stale, np.empty(0, np.uint64)
        for start in blocks.starts:
            own = None if users is None else users[block_starts(blocks.starts, users) == start]
            if own is None or len(own):
                self._score(model, start, own)

    def _score(self, model: Any, start: int, users: Users | None) -> None:
        state, blocks = self._state, self._shard.blocks
        parts = [blocks.read(start).total, *(blocks.part(start, day) for day in self._rows.days)]
        total = reduce(Counts.__add__, parts if users is None else [p.only(users) for p in parts])
        gone = () if users is None else users[~total.has(users)]  # all their events deleted
        change = Change(
            fields={"confidences": self._confidences(model, total) if len(total) else {}},
            delete_fields={"confidences": list(map(str, gone))},
        )
        state.store.commit(self._shard.lease, change)

    def refresh_sums(self, partitions: Sequence[PartitionProgress]) -> bool:
        """Recompute the open days' sums if new events have come. Returns whether it did."""
        if (model := self._catch_up(partitions)) is None or self._summed:
            return False
        shard = self._shard
        days: dict[date, Sums] = {}
        for start in shard.blocks.starts if self._rows.days else ():
            history = shard.blocks.read(start)
            for counts in self._rows.days:
                history = history.then(shard.blocks.part(start, counts))
                sums = shard.sums(model, history, self._state.spec.early_alerts)
                days[history.day] = days.get(history.day, Sums()) + sums
        self._state.store.commit(shard.lease, Change({"open": OpenSums(self._rows.sealed, days)}))
        self._summed = True
        return True

    def _catch_up(self, partitions: Sequence[PartitionProgress]) -> Any:
        """Returns the model to score with: None while there is none, or a seal is under way."""
        progress, shard = self._state.progress(), self._shard.progress
        if progress.trained is None or not progress.learned == progress.sealed == shard.sampled:
            return None
        if self._rows.sealed != progress.sealed:
            self.release()
        if (offsets := [counted.offset for counted in partitions]) != self._offsets:
            self._offsets, self._summed = offsets, False
            touched = self._rows.read(partitions)
            self._stale = None if self._stale is None else np.append(self._stale, touched)
        return self._state.served().model

    def _confidences(self, model: Any, total: Counts) -> dict[str, str]:
        confidences = self._state.source.confidences(model, total)
        table = pl.from_numpy(
            confidences.astype(float).round(4), self._state.campaign.party_ids, orient="row"
        )
        values = table.select(pl.struct(pl.all()).struct.json_encode()).to_series()
        return dict(zip(map(str, total.users.tolist()), values.to_list(), strict=True))
