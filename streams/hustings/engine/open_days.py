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
    """Keeps a shard's confidences and its sums for the open days fresh.

    Confidences may be refreshed by one thread while another seals or sums.
    """

    def __init__(self, shard: Shard) -> None:
        self._shard, self._state, self._blocks = shard, shard.state, shard.blocks
        self.release()

    def release(self) -> None:
        """Start afresh, which frees the rows' memory."""
        with self._blocks.lock:
            self._rows = OpenRows(self._state, self._shard.number, self._state.progress().sealed)
            self._touched = np.empty(0, np.uint64)
            self._outdated = list(self._blocks.starts)
            """The blocks in which everyone is still to be scored since the last seal."""
            self._offsets: list[int] = []
            self._summed = False

    def refresh_confidences(
        self, partitions: Sequence[PartitionProgress], max_blocks: int | None = None
    ) -> None:
        """Of those who have new events and, after a seal, of everyone in so many more blocks."""
        with self._blocks.lock:
            if (model := self._catch_up(partitions)) is None:
                return
            users, self._touched = self._touched, self._touched[:0]
            whole = self._outdated[:max_blocks]
            del self._outdated[:max_blocks]
            starts = block_starts(self._blocks.starts, users)
            for start in sorted({*whole, *np.unique(starts).tolist()}):
                self._score(model, start, users[starts == start], start in whole)

    def _score(self, model: Any, start: int, touched: Users, everyone: bool) -> None:
        history, rows = self._blocks.read(start), self._rows
        days = rows.days[max((history.day - rows.sealed).days, 0) :]  # a seal may have folded one
        parts = [history.total, *(self._blocks.part(start, day) for day in days)]
        total = reduce(Counts.__add__, parts if everyone else [p.only(touched) for p in parts])
        gone = touched[~total.has(touched)]  # all their events were deleted
        change = Change(
            fields={"confidences": self._confidences(model, total) if len(total) else {}},
            delete_fields={"confidences": list(map(str, gone))},
        )
        self._state.store.commit(self._shard.lease, change)

    def refresh_sums(self, partitions: Sequence[PartitionProgress]) -> bool:
        """Recompute the open days' sums if new events have come. Returns whether it did."""
        shard, progress = self._shard, self._state.progress()
        if not progress.learned == progress.sealed == shard.progress.sampled:
            return False
        with self._blocks.lock:
            if (model := self._catch_up(partitions)) is None or self._summed:
                return False
            open_days, self._summed = list(self._rows.days), True
        days: dict[date, Sums] = {}
        for start in shard.blocks.starts if open_days else ():
            history = shard.blocks.read(start)
            for counts in open_days:
                history = history.then(shard.blocks.part(start, counts))
                sums = shard.sums(model, history)
                days[history.day] = days.get(history.day, Sums()) + sums
        self._state.store.commit(shard.lease, Change({"open": OpenSums(progress.sealed, days)}))
        return True

    def _catch_up(self, partitions: Sequence[PartitionProgress]) -> Any:
        """Returns the model to score with, if there is one."""
        progress = self._state.progress()
        if progress.trained is None:
            return None
        if self._rows.sealed != progress.sealed:
            self.release()
        if (offsets := [counted.offset for counted in partitions]) != self._offsets:
            self._offsets, self._summed = offsets, False
            self._touched = np.append(self._touched, self._rows.read(partitions))
        return self._state.served().model

    def _confidences(self, model: Any, total: Counts) -> dict[str, str]:
        confidences = self._state.source.confidences(model, total)
        table = pl.from_numpy(
            confidences.astype(float).round(4), self._state.campaign.party_ids, orient="row"
        )
        values = table.select(pl.struct(pl.all()).struct.json_encode()).to_series()
        return dict(zip(map(str, total.users.tolist()), values.to_list(), strict=True))
