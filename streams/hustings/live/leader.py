"""What the worker with a source's first partition does for the whole campaign."""

import json
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from time import monotonic
from typing import Any

import msgspec

from hustings.engine import shifts, watermark
from hustings.engine.calendar import DAY
from hustings.engine.lead import Lead
from hustings.engine.provisional import open_sums, provisional
from hustings.engine.shifts import Alert
from hustings.engine.state import Progress, Sums
from hustings.engine.stream import Stream
from hustings.live.control import Pin
from hustings.live.outbox import day_record
from hustings.live.sender import Sender
from hustings.results.gather import volume
from hustings.store import Change

PIN_AGAIN_S = 10


class Leader:
    def __init__(self, stream: Stream, sender: Sender, run: str | None) -> None:
        self.lead = Lead(stream)
        self._stream, self._sender, self._run = stream, sender, run
        self._pinned, self._pinned_at = stream.calendar.eve, monotonic()
        self._sums: tuple[date, dict[date, Sums]] | None = None
        self._vigil = stream.store.get(stream.name, "vigil", shifts.Vigil)
        self._alerts: list[Alert] = []
        self._tabled = 0

    def pin(self, closed: date) -> None:
        """Draw the line in the polls topic for each day that can seal."""
        stream, context = self._stream, self._stream.context()
        if monotonic() > self._pinned_at + PIN_AGAIN_S:
            self._pinned = self.lead.front.sealed
        day = max(self._pinned, self.lead.front.sealed)
        if day < closed:
            while (day := day + DAY) <= closed:
                if context.pin(stream.name, day) is None:
                    self._sender.control("polls", Pin(stream.name, day, self._run))
            self._sender.flush()
            self._pinned, self._pinned_at = closed, monotonic()

    def refresh(self) -> None:
        """Estimate the open days from the shards' latest sums."""
        stream, front = self._stream, self.lead.front
        sums = open_sums(stream, front.sealed) if front.learned == front.sealed else None
        if sums is None:
            return
        self._sums, days = (front.sealed, sums), provisional(stream, sums)
        records = {str(f.day): day_record(stream.campaign, stream.name, f) for f in days}
        text = {day: msgspec.json.encode(record).decode() for day, record in records.items()}
        change = Change({"provisional": days}, delete=["open"], fields={"open": text})
        stream.store.commit(self.lead.lease, change)

    def observe(self, progress: Sequence[Progress], silence: timedelta) -> None:
        """Early and volume alerts, which go by the hour and so are for a live run alone."""
        stream, front = self._stream, self.lead.front
        reached = [counted.watermark for counted in progress if counted.watermark]
        if len(reached) < len(progress) or front.learned != front.sealed:
            return
        # Idleness moves the watermark of a feed without marks, so there the events tell the time.
        heard = watermark.furthest(*(watermark.reached(counted.latest) for counted in progress))
        slowest = min(reached)
        now = max(slowest, min(slowest, heard or slowest) + silence)
        day = front.sealed + DAY
        current = self._sums[1].get(day) if self._sums and self._sums[0] == front.sealed else None
        self._alerts += stream.alerts(len(self._alerts))
        vigil, alerts = shifts.observe(
            *(stream.campaign, stream.name, stream.source, stream.served().model),
            *(self.lead.trail.watch, self._vigil, current.shifts if current else None, day),
            min(now, stream.calendar.end(stream.calendar.last)),
            {datetime.fromtimestamp(h * 3600, UTC): n for h, n in volume(progress).items()},
            [alert for alert in self._alerts if alert["kind"] == "shift"],
        )
        if vigil is not self._vigil or alerts:
            self._vigil = vigil
            stream.store.commit(self.lead.lease, Change({"vigil": vigil}, {"alerts": alerts}))

    def trainings(self) -> dict[str, Any]:
        """The runs of EM that have been sealed since the last call, by model version."""
        days = self._stream.sealed(self._tabled)
        self._tabled += len(days)
        return {
            str(figures.version): {
                "version": figures.version,
                "day": str(figures.day),
                "rounds": json.loads(figures.tables["em"].write_json()),
                "thresholds": json.loads(figures.tables["thresholds"].write_json()),
            }
            for figures in days
            if {"em", "thresholds"} <= figures.tables.keys()
        }
