"""The count step: a partition's records become hashed rows, filed by day and shard."""

from collections import Counter, defaultdict
from datetime import date, datetime

import polars as pl
from msgspec.structs import replace

from hustings.engine import watermark
from hustings.engine.calendar import DAY
from hustings.engine.dedupe import NO_USER
from hustings.engine.record_counts import RecordCounts
from hustings.engine.rows import hash_rows
from hustings.engine.source_state import SourceState
from hustings.engine.state_schema import day_and_shard, rows_key
from hustings.inputs.batch import Batch
from hustings.store import Change

SMALL_CHUNK_ROWS = 256
MAX_LOOSE_CHUNKS = 64
"""A slow feed brings a row at a time, and an Arrow chunk has a kilobyte of overhead. So small
chunks wait in a `loose` list, to be merged."""


class Partition:
    """Nothing reaches the store until `commit` writes the rows and the offset in one step."""

    def __init__(self, state: SourceState, number: int) -> None:
        self.state = state
        self._lease = state.store.claim(state.partition_slot(number))
        self.progress = state.partition_progress(number)
        self._pending: defaultdict[str, list[pl.DataFrame]] = defaultdict(list)

    @property
    def closed(self) -> date:
        return self.state.calendar.closed(self.progress.watermark)

    @property
    def late_until(self) -> date:
        """Events up to this day are left to a revision."""
        return self.closed

    def on_watermark(self, reached: datetime | None, more: bool) -> None:
        """A publisher says that it has sent everything up to `reached`, and whether it goes on."""
        self.advance(reached)
        self.progress = replace(self.progress, marked=more, unmarked=False, latest={})

    def advance(self, reached: datetime | None) -> None:
        furthest = watermark.furthest(self.progress.watermark, reached)
        self.progress = replace(self.progress, watermark=furthest)

    def count(self, batch: Batch) -> None:
        counts = self.progress.record_counts + RecordCounts.of_batch(batch)
        if batch.records.height:
            state, events = self.state, self.state.events
            records = batch.records.with_columns(
                pseudonym=state.pseudonyms(batch.records[events.user]),
                day=state.calendar.days(pl.col(events.time)),
            )
            counts += self._file(records)
            if not self.progress.marked:
                self._infer_watermark(records["pseudonym"], records[events.time])
        self.progress = replace(self.progress, record_counts=counts)

    def commit(self, offset: int | None = None, fingerprint: int | None = None) -> None:
        """Also deletes the rows of the days that have sealed."""
        store, slot, sealed = self.state.store, self._lease.slot, self.state.progress().sealed
        chunks = dict(self.progress.chunks)
        append: dict[str, list[pl.DataFrame]] = {}
        delete = []
        for key, frames in self._pending.items():
            merged, loose = chunks.get(key, (0, 0))
            if sum(map(len, frames)) < SMALL_CHUNK_ROWS and loose < MAX_LOOSE_CHUNKS:
                append[f"loose:{key}"], chunks[key] = [pl.concat(frames)], (merged, loose + 1)
                continue
            if loose:
                frames = [*store.items(slot, f"loose:{key}", pl.DataFrame), *frames]
                delete.append(f"loose:{key}")
            append[f"rows:{key}"], chunks[key] = [pl.concat(frames).rechunk()], (merged + 1, 0)
        for key in [key for key in chunks if day_and_shard(key)[0] <= sealed]:
            del chunks[key]
            for kind in ("rows", "loose"):
                delete.append(f"{kind}:{key}")
                append.pop(f"{kind}:{key}", None)
        self.progress = replace(
            self.progress,
            offset=self.progress.offset if offset is None else offset,
            fingerprint=self.progress.fingerprint if offset is None else fingerprint,
            chunks=chunks,
            latest=self.progress.latest if sealed < self.state.calendar.last else {},
            cleared=max(sealed, self.progress.cleared),
        )
        self._pending.clear()
        store.commit(self._lease, Change({"progress": self.progress}, append, delete))

    def _file(self, records: pl.DataFrame) -> RecordCounts:
        state, calendar = self.state, self.state.calendar
        if state.events.editable:
            self._file_deletions(records)
        past_end = records["day"] > calendar.last
        forgotten = records["pseudonym"].is_in(pl.Series(state.forgotten()).implode())
        forgotten = forgotten.fill_null(False) & ~past_end
        notice = records["deletes"].is_not_null() if state.events.editable else False
        skipped = {"past the end": past_end, "forgotten user": forgotten}
        wanted = ~past_end & ~forgotten
        skipped["deletion notice"] = wanted & notice
        wanted &= ~skipped["deletion notice"]
        days = dict.fromkeys(records["day"].filter(~past_end).unique(), self.progress.offset)
        self.progress = replace(self.progress, days=days | self.progress.days)
        counted = records.filter(wanted)
        self._note_volume(counted[state.events.time])
        if (events := self._on_time(counted)).height:
            self._put(events, hash_rows(state, events))
        counts = {reason: int(mask.sum()) for reason, mask in skipped.items()}
        late = len(counted) - len(events)
        return RecordCounts(applied=len(events), late=late, skipped=counts)

    def _file_deletions(self, records: pl.DataFrame) -> None:
        """File deletions under the days that were open when they were made.

        An edit made in the grace period counts on its own day, so it deletes its event from the
        day before. A notice need not name the author, so every shard gets it.
        """
        calendar = self.state.calendar
        amending = records.filter(pl.coalesce("deletes", "replaces").is_not_null())
        if amending.is_empty():
            return
        own_day = amending.filter(pl.col("deletes").is_not_null())
        day_before = amending.filter(
            calendar.days(pl.col(self.state.events.time) - calendar.grace) < pl.col("day")
        ).with_columns(pl.col("day") - DAY, deletes=pl.coalesce("deletes", "replaces"))
        notices = pl.concat([own_day, day_before]).filter(pl.col("day") <= calendar.last)
        notices = self._on_time(notices)
        if notices.height:
            # Nothing that the event said goes into the notice.
            blank = notices.with_columns(
                pl.col(pl.String).exclude("id", "deletes").str.head(0),
                pseudonym=pl.lit(NO_USER, pl.UInt64),
            )
            rows = hash_rows(self.state, blank)
            for shard in range(self.state.shards):
                self._put(blank.with_columns(pseudonym=pl.lit(shard, pl.UInt64)), rows)

    def _on_time(self, records: pl.DataFrame) -> pl.DataFrame:
        """The others are noted, for a revision."""
        is_late = records["day"] <= self.late_until
        if not is_late.any():
            return records
        late = Counter(self.progress.late)
        late.update(dict(records["day"].filter(is_late).value_counts().iter_rows()))
        self.progress = replace(self.progress, late=dict(late))
        return records.filter(~is_late)

    def _put(self, records: pl.DataFrame, rows: pl.DataFrame) -> None:
        placed = rows.with_columns(
            _day=records["day"], _shard=records["pseudonym"] % self.state.shards
        )
        parts = placed.partition_by("_day", "_shard", as_dict=True, include_key=False)
        for (day, shard), part in parts.items():
            self._pending[rows_key(day, shard)].append(part)

    def _note_volume(self, times: pl.Series) -> None:
        calendar = self.state.calendar
        hours = times.filter(times >= calendar.end(calendar.eve)).dt.epoch("s") // 3600
        volume = Counter(self.progress.volume)
        volume.update(dict(hours.value_counts().iter_rows()))
        newest = watermark.furthest(self.progress.newest, *times.top_k(1).dt.truncate("1m"))
        self.progress = replace(self.progress, volume=dict(volume), newest=newest)

    def _infer_watermark(self, users: pl.Series, times: pl.Series) -> None:
        latest = watermark.track_recent(self.progress.latest, users, times, self.state.calendar)
        self.progress = replace(self.progress, latest=latest, unmarked=True)
        self.advance(watermark.infer(latest))
