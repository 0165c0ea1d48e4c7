"""The campaign's part in a seal: train, estimate, look for shifts. It reads only bounded data."""

from dataclasses import replace
from datetime import date
from functools import cached_property
from typing import Any

import polars as pl

from hustings.engine import shifts
from hustings.engine.calendar import DAY
from hustings.engine.shifts import Alert
from hustings.engine.source import Lesson
from hustings.engine.state import Figures, Front, Served, Sums, Trail
from hustings.engine.stream import Stream
from hustings.store import Change


class Lead:
    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.lease = stream.store.claim(stream.name)
        self.front = stream.front()
        self.trail = stream.trail()

    @cached_property
    def lesson(self) -> Lesson[Any, Any] | None:
        return self.stream.lesson()

    def learn(self) -> bool:
        """Train on the next day, if every shard has handed in its sample."""
        stream, day = self.stream, self.front.sealed + DAY
        if self.front.learned == day or any(mark.sampled < day for mark in stream.marks()):
            return False
        slots = map(stream.shard_slot, range(stream.shards))
        samples = [stream.store.get(slot, "sample", pl.DataFrame) for slot in slots]
        if len(whole := [sample for sample in samples if sample is not None]) < len(samples):
            return False  # a user was forgotten just now, and the shard will sample again
        last = self.lesson
        lesson = self.lesson = stream.source.learn(last, pl.concat(whole), day, stream.known(day))
        since = stream.served().since if last and last.model is lesson.model else day
        is_new = self.front.trained is None or lesson.version != self.front.version
        trained = None if lesson.model is None else day if is_new else self.front.trained
        self.front = Front(day, self.front.sealed, lesson.version, trained)
        served = Served(since, lesson.model, lesson.version, lesson.tables)
        put = {"front": self.front, "learner": lesson.learner, "served": served}
        expiry = stream.expiry(day, "learner", "served")
        stream.store.commit(self.lease, Change(put, expire_s=expiry))
        return True

    def seal(self) -> bool:
        """Seal the next day, if every shard has handed in its sums."""
        stream, day = self.stream, self.front.sealed + DAY
        if self.front.learned < day or any(mark.folded < day for mark in stream.marks()):
            return False
        slots = map(stream.shard_slot, range(stream.shards))
        sums = sum((stream.store.get(slot, "sums", Sums) or Sums() for slot in slots), Sums())
        figures, alerts = self._conclude(day, sums)
        self.front = replace(self.front, sealed=day)
        change = Change(
            {"front": self.front, "trail": self.trail}, {"sealed": [figures], "alerts": alerts}
        )
        stream.store.commit(self.lease, change)
        return True

    def _conclude(self, day: date, sums: Sums) -> tuple[Figures, list[Alert]]:
        stream, served = self.stream, self.stream.served()
        if served.model is None:
            return Figures(day, None, tables=served.tables), []
        source, model, trail = stream.source, served.model, self.trail
        estimate = source.estimate(model, trail.track, sums.shares, day, stream.known(day))
        watch, alerts = shifts.detect(
            stream.campaign, stream.name, source, model, trail.watch, sums.shifts, day
        )
        self.trail = Trail(estimate.track, watch)
        return Figures(
            day, estimate.shares, served.version, served.tables | estimate.tables
        ), alerts
