"""A source's coordinator in a live run: barriers, provisional estimates and hourly alerts."""

import json
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from time import monotonic
from typing import Any

import msgspec

from hustings.engine import watermark
from hustings.engine.calendar import DAY
from hustings.engine.coordinator import Coordinator, open_sums, provisional
from hustings.engine.shifts import HourlyState, hourly
from hustings.engine.source_state import SourceState, unlogged
from hustings.engine.state_schema import COMBINED, DayResult, PartitionProgress, SourceProgress
from hustings.live.kafka.control import Barrier
from hustings.live.kafka.producer import Producer
from hustings.live.worker.outbox import day_record
from hustings.results.gather import volume
from hustings.sources.combined import combiner_state
from hustings.store import Change

BARRIER_RETRY_S = 10


class LiveCoordinator(Coordinator):
    def __init__(
        self, state: SourceState, producer: Producer, run: str | None, revision: int
    ) -> None:
        super().__init__(state)
        self._producer, self._run, self._revision = producer, run, revision
        self._barriers_to, self._barriers_at = state.calendar.eve, monotonic()
        self._open: list[DayResult] = []
        self._hourly = state.store.get(state.name, "vigil", HourlyState) or HourlyState()
        self._tabled = 0

    def send_barriers(self, closed: date) -> None:
        """Write a barrier to the polls topic for each day that can seal."""
        state, reference = self.state, self.state.reference()
        if monotonic() > self._barriers_at + BARRIER_RETRY_S:
            self._barriers_to = self.progress.sealed
        day = max(self._barriers_to, self.progress.sealed)
        if day < closed:
            while (day := day + DAY) <= closed:
                if reference.barrier(state.name, day) is None:
                    self._producer.control("polls", Barrier(state.name, day, self._run))
            self._producer.flush()
            self._barriers_to, self._barriers_at = closed, monotonic()

    def refresh(self) -> None:
        """Estimate the open days from the shards' latest sums."""
        state, progress = self.state, self.progress
        sums = open_sums(state, progress.sealed) if progress.learned == progress.sealed else None
        if sums is None:
            return
        self._open = provisional(state, sums)
        days = [DayResult(result.day, result.shares, result.version) for result in self._open]
        records = {
            str(f.day): day_record(state.campaign, state.name, f, self._revision) for f in days
        }
        text = {day: msgspec.json.encode(record).decode() for day, record in records.items()}
        change = Change({"provisional": days}, delete=["open"], fields={"open": text})
        state.store.commit(self.lease, change)

    def observe(self, partitions: Sequence[PartitionProgress], silence: timedelta) -> None:
        """Early and volume alerts, which go by the hour and so are for a live run alone."""
        state, progress = self.state, self.progress
        reached = [counted.watermark for counted in partitions if counted.watermark]
        if len(reached) < len(partitions) or progress.learned != progress.sealed:
            return
        # Idleness moves the watermark of a feed without watermarks, so the events tell the time.
        heard = watermark.furthest(*(watermark.infer(counted.latest) for counted in partitions))
        slowest = min(reached)
        now = max(slowest, min(slowest, heard or slowest) + silence)
        now = min(now, state.calendar.end(state.calendar.last))
        campaign, name, day = state.campaign, state.name, progress.sealed + DAY
        hours = {datetime.fromtimestamp(h * 3600, UTC): n for h, n in volume(partitions).items()}
        after, alerts = hourly.volume_alerts(campaign, name, self._hourly, now, hours)
        if after.pending and (combined := state.store.get(COMBINED, "front", SourceProgress)):
            tracker = combiner_state(state.store).tracker
            after, ended = hourly.settled(campaign, after, combined.sealed, tracker)
            alerts += ended
        report = next((result.report for result in self._open if result.day == day), None)
        if report and state.spec.early_alerts and hourly.is_due(after, now):
            tracker = combiner_state(state.store).tracker
            after, early = hourly.early_alerts(campaign, name, after, now, day, report, tracker)
            alerts += early
        if after is not self._hourly:
            self._hourly = after
            change = Change({"vigil": after}, {"alerts": unlogged(state.store, state.name, alerts)})
            state.store.commit(self.lease, change)

    def new_em_runs(self) -> dict[str, Any]:
        """The runs of EM that have been sealed since the last call, by model version."""
        days = self.state.sealed(self._tabled)
        self._tabled += len(days)
        return {
            str(figures.version): {
                "version": figures.version,
                "day": str(figures.day),
                "rounds": json.loads(figures.tables["em"].write_json()),
                "thresholds": json.loads(figures.tables["thresholds"].write_json()),
            }
            for figures in days
            if {"em", "thresholds"} <= figures.tables.keys() and len(figures.tables["em"])
        }
