"""A worker's tasks for a source: its partitions, their shards, and perhaps the coordinator."""

from collections import Counter
from collections.abc import Callable, Collection
from datetime import timedelta
from time import monotonic

from hustings.engine.calendar import DAY
from hustings.engine.open_days import OpenDays
from hustings.engine.partition import Partition
from hustings.engine.seal import seal
from hustings.engine.shard import Shard
from hustings.engine.source_state import SourceState
from hustings.live.kafka.producer import Producer
from hustings.live.revision import checkpoint
from hustings.live.worker.idleness import IdleTimer, idle_watermark
from hustings.live.worker.live_coordinator import LiveCoordinator

BACKLOG_RECORDS = 50_000
"""Fewer unread records than this are a steady flow: less than a second's work."""
DAYS_AHEAD = 2
"""A partition that has closed more unsealed days than this is paused."""


class SourceTasks:
    def __init__(
        self,
        state: SourceState,
        owned: Collection[int],
        producer: Producer,
        run: str | None,
        revision: int,
    ) -> None:
        self.state, self._run = state, run
        owned = [number for number in owned if number < state.partitions]
        self.partitions = {number: Partition(state, number) for number in owned}
        shards = [number for number in owned if number < state.shards]
        self.shards = [Shard(state, number, len(shards)) for number in shards]
        self.coordinator = LiveCoordinator(state, producer, run, revision) if 0 in owned else None
        self.inherited = self.outcomes()
        self._open = [OpenDays(shard) for shard in self.shards]
        self._silences = {number: IdleTimer() for number in owned}
        self._feed_silence, self._silence, self._is_steady = IdleTimer(), timedelta(), False
        self._confidences, self._shares, self._alerts = Throttle(), Throttle(), Throttle()

    def outcomes(self) -> Counter[str]:
        """Never falls, so what a seal takes back from `applied` is left in it."""
        owned: list[Partition | Shard] = [*self.partitions.values(), *self.shards]
        return sum((+Counter(each.progress.record_counts.outcomes()) for each in owned), Counter())

    def paused(self) -> list[int]:
        """The partitions that wait for the roster, a revision, or the seals to catch up."""
        if self.state.spec.needs == "roster" and not self.state.reference().rosters:
            return list(self.partitions)
        furthest = self.state.progress().sealed + DAYS_AHEAD * DAY
        return [n for n, p in self.partitions.items() if p.closed > furthest or p.progress.diverged]

    def maintain(self, caught_up: Collection[int], backlog: float) -> None:
        """Clear what has sealed, move idle partitions on, and ask for the closed days' barriers."""
        everyone, sealed = self.state.partitions_progress(), self.state.progress().sealed
        self._silence = self._feed_silence([progress.offset for progress in everyone])
        for number, partition in self.partitions.items():
            before, calendar = partition.progress, self.state.calendar
            silences = self._silences[number](before.offset), self._silence
            if number in caught_up:
                partition.advance(idle_watermark(calendar, before, everyone, *silences))
            if partition.progress.watermark != before.watermark or before.cleared < sealed:
                partition.commit()
        if self.coordinator:
            self.coordinator.send_barriers(self.state.closed())
        self.refresh_confidences(backlog)

    def refresh_confidences(self, backlog: float) -> None:
        """In a backlog they are soon outdated, so they get little time, and none during a seal."""
        self._is_steady = backlog < BACKLOG_RECORDS
        if self._is_steady or self.state.progress().sealed >= self.state.closed():
            self._confidences(0.5 if self._is_steady else 0.06, lambda: self._score(1))

    def finish(self) -> None:
        """Leave the confidences as the last day's model gives them."""
        for partition in self.partitions.values():
            partition.commit()
        self._score(None)

    def _score(self, max_blocks: int | None) -> None:
        progress = self.state.partitions_progress()
        for days in self._open:
            days.refresh_confidences(progress, max_blocks)

    # The rest runs on the sealing thread.

    def seal(self) -> bool:
        """Take the next day as far as this worker can. Returns whether anything happened."""
        state, closed = self.state, self.state.closed()
        # A closed day can seal once the polls topic has been read up to its barrier.
        day = state.progress().sealed + DAY
        ready = day <= closed and state.reference().barrier(state.name, day) is not None
        for days in self._open if ready and not self._is_steady else ():
            days.release()
        if ready and day == closed:  # in a backlog it would be outdated at once
            checkpoint.save(day, self.shards, self.coordinator)
        return seal(self.shards, self.coordinator, day if ready else day - DAY)

    def refresh_shares(self) -> None:
        """The open days' estimates, and the alerts that go by the hour."""
        progress = self.state.partitions_progress()

        def refresh() -> None:
            changed = [days.refresh_sums(progress) for days in self._open]
            if self.coordinator and (any(changed) or len(self.shards) < self.state.shards):
                self.coordinator.refresh()

        if self._is_steady or self.state.progress().sealed >= self.state.closed():
            self._shares(0.1 if self._is_steady else 0.03, refresh)
        if (coordinator := self.coordinator) and not self._run:
            self._alerts(0.01, lambda: coordinator.observe(progress, self._silence))


class Throttle:
    """Lets a job take at most a given share of the worker's time."""

    def __init__(self) -> None:
        self._started = self._took = 0.0

    def __call__(self, share: float, job: Callable[[], object]) -> None:
        if (now := monotonic()) >= self._started + self._took / share:
            job()
            self._started, self._took = now, monotonic() - now
