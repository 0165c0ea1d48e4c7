"""The coordinator's part in a seal: train and estimate. It reads bounded data."""

from dataclasses import replace
from datetime import date
from functools import cached_property
from typing import Any

import polars as pl

from hustings.engine import shifts
from hustings.engine.calendar import DAY
from hustings.engine.shifts import Alert
from hustings.engine.source import TrainResult
from hustings.engine.source_state import SourceState, unlogged
from hustings.engine.state_schema import (
    DayResult,
    OpenSums,
    SealState,
    ServedModel,
    SourceProgress,
    Sums,
)
from hustings.store import Change


class Coordinator:
    def __init__(self, state: SourceState) -> None:
        self.state = state
        self.lease = state.store.claim(state.name)
        self.progress = state.progress()
        self.seal_state = state.seal_state()

    @cached_property
    def train_result(self) -> TrainResult[Any, Any] | None:
        return self.state.train_result()

    def learn(self) -> bool:
        """Train on the next day, if every shard has handed in its sample."""
        state, day = self.state, self.progress.sealed + DAY
        sampled = min(shard.sampled for shard in state.shards_progress())
        if self.progress.learned == day or sampled < day:
            return False
        slots = map(state.shard_slot, range(state.shards))
        samples = [state.store.get(slot, "sample", pl.DataFrame) for slot in slots]
        if len(whole := [sample for sample in samples if sample is not None]) < len(samples):
            return False  # a user was forgotten just now, and the shard will sample again
        last = self.train_result
        result = self.train_result = state.source.learn(
            last, pl.concat(whole), day, state.snapshot(day)
        )
        since = state.served().since if last and last.model is result.model else day
        is_new = self.progress.trained is None or result.version != self.progress.version
        trained = None if result.model is None else day if is_new else self.progress.trained
        self.progress = SourceProgress(day, self.progress.sealed, result.version, trained)
        served = ServedModel(since, result.model, result.version, result.tables)
        put = {"front": self.progress, "learner": result.training, "served": served}
        state.store.commit(self.lease, Change(put))
        return True

    def seal(self) -> bool:
        """Seal the next day, if every shard has handed in its sums."""
        state, day = self.state, self.progress.sealed + DAY
        if min(self.progress.learned, *(shard.folded for shard in state.shards_progress())) < day:
            return False
        slots = map(state.shard_slot, range(state.shards))
        sums = sum((state.store.get(slot, "sums", Sums) or Sums() for slot in slots), Sums())
        result, alerts = self._estimate(day, sums)
        self.progress = replace(self.progress, sealed=day)
        alerts = unlogged(state.store, state.name, alerts)
        put = {"front": self.progress, "trail": self.seal_state}
        state.store.commit(self.lease, Change(put, {"sealed": [result], "alerts": alerts}))
        return True

    def _estimate(self, day: date, sums: Sums) -> tuple[DayResult, list[Alert]]:
        state, served = self.state, self.state.served()
        if served.model is None:
            return DayResult(day, None, tables=served.tables), []
        result, self.seal_state, alerts = estimated(state, self.seal_state, day, sums)
        return replace(result, tables=served.tables | result.tables), alerts


def estimated(
    state: SourceState, last: SealState[Any], day: date, sums: Sums
) -> tuple[DayResult, SealState[Any], list[Alert]]:
    """A day's results from its sums, by the model of record."""
    source, served = state.source, state.served()
    report, placebos = shifts.report(
        state.campaign, source, served.model, sums.shifts, last.placebos
    )
    known = replace(state.snapshot(day), reading=report.reading)
    found = source.estimate(served.model, last.estimator_state, sums.shares, day, known)
    result = DayResult(day, found.shares, served.version, found.tables, report, found.panel)
    return result, SealState(found.estimator_state, placebos), list(found.alerts)


def open_sums(state: SourceState, sealed: date) -> dict[date, Sums] | None:
    """The open days' sums over all shards; None until each has caught up with the last seal."""
    parts = [state.store.get(state.shard_slot(s), "open", OpenSums) for s in range(state.shards)]
    current = [part.days for part in parts if part and part.sealed == sealed]
    if len(current) < len(parts):
        return None
    days = sorted(set.intersection(*map(set, current)))
    return {day: sum((part[day] for part in current), Sums()) for day in days}


def provisional(state: SourceState, sums: dict[date, Sums]) -> list[DayResult]:
    """The open days' estimates, from the sums that the shards keep fresh."""
    last, results = state.seal_state(), []
    for day, summed in sums.items():
        result, last, _ = estimated(state, last, day, summed)
        results.append(result)
    return results
