"""A shard's part in a seal: all the work that grows with the number of users."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from functools import cached_property
from typing import Any

import polars as pl
from msgspec import structs

from hustings.engine import shifts
from hustings.engine.calendar import DAY
from hustings.engine.dedupe import Slice, dedupe
from hustings.engine.history_blocks import HistoryBlocks
from hustings.engine.record_counts import RecordCounts
from hustings.engine.rows import closed_rows, empty_rows, fold, without_names
from hustings.engine.source_state import SourceState
from hustings.engine.state_schema import InconsistentState, ShardProgress, Sums
from hustings.store import Change
from hustings_models.counts import Counts, History


class Shard:
    def __init__(self, state: SourceState, number: int, sharing: int = 1) -> None:
        self.state, self.number = state, number
        self.lease = state.store.claim(state.shard_slot(number))
        self.progress = state.shard_progress(number)
        self.blocks = HistoryBlocks(state, number, self.lease, sharing)
        self._deduped: list[Slice] = []

    @cached_property
    def empty_rows(self) -> pl.DataFrame:
        return empty_rows(self.state)

    def step(self, ready: date) -> bool:
        """Take the next step for the days up to `ready`, if there is one."""
        progress = self.state.progress()
        day = progress.sealed + DAY
        if not progress.sealed <= self.progress.folded <= progress.learned:
            raise InconsistentState(f"{self.lease.slot} is out of step with its coordinator")
        if day > ready or self.progress.folded == day:
            return False
        if progress.learned == day:
            self._fold(day)
        elif self.progress.sampled < day:
            self._sample(day)
        else:
            return False
        return True

    def sums(self, model: Any, history: History) -> Sums:
        if model is None:
            return Sums()
        campaign, source = self.state.campaign, self.state.source
        scores = source.scores(model, history)
        shares = source.tally(model, history, scores)
        return Sums(shares, shifts.tally(campaign, source, model, history, scores))

    def _sample(self, day: date) -> None:
        state = self.state
        model, known, samples = state.served().model, state.snapshot(day), []
        self._deduped = []
        for part in self._dedupe(day):
            samples.append(state.source.sample(part.rows, model, known))
            self._deduped.append(replace(part, rows=without_names(part.rows).drop("event")))
        sample = pl.concat(samples)
        if len(samples) > 1:  # each is as large as the shard's may be
            sample = state.source.sample(sample.sort("user", maintain_order=True), model, known)
        self.progress = structs.replace(self.progress, sampled=day)
        state.store.commit(self.lease, Change({"mark": self.progress, "sample": sample}))

    def _fold(self, day: date) -> None:
        """Block by block. After a crash, some have the day already."""
        model, sums = self.state.served().model, Sums()
        counts, record_counts, deleters = self._counts(day, model)
        for start in self.blocks.starts:
            history = self.blocks.read(start)
            if history.day not in (day - DAY, day):
                raise InconsistentState(f"{self.lease.slot} has lost its history")
            parts = [history]
            if history.day < day:
                parts = self.blocks.write(start, history.then(self.blocks.part(start, counts)))
            sums = sum((self.sums(model, part) for part in parts), sums)
        self.progress = ShardProgress(day, day, self.progress.record_counts + record_counts)
        change = Change(
            {"mark": self.progress, "sums": sums},
            delete=["sample"] if model is not None else ["sample", "confidences"],
            delete_fields={"confidences": deleters},  # any who have events left are scored anew
        )
        self.state.store.commit(self.lease, change)

    def _counts(self, day: date, model: Any) -> tuple[Counts, RecordCounts, list[str]]:
        slices, self._deduped = self._deduped or list(self._dedupe(day)), []
        record_counts = sum((part.record_counts for part in slices), RecordCounts())
        deleters = [str(user) for part in slices for user in part.deleters]
        return fold(self.state, slices, model, day), record_counts, deleters

    def _dedupe(self, day: date) -> Iterator[Slice]:
        rows = pl.concat(closed_rows(self.state, self.number, day) or [self.empty_rows])
        return dedupe(self.number, self.state.shards, rows)
