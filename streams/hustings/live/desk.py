"""A worker's part of one source: its partitions, their shards and, with the first, the lead."""

from collections import Counter
from collections.abc import Collection, Sequence
from datetime import date
from typing import Any

from hustings.engine.calendar import DAY
from hustings.engine.count import Partition
from hustings.engine.open_days import OpenDays
from hustings.engine.seal import seal
from hustings.engine.shard import Shard
from hustings.engine.stream import Stream
from hustings.inputs.batch import Batch
from hustings.live.control import Aside, Mark
from hustings.live.decode import batch_of, split
from hustings.live.idleness import idle_watermark
from hustings.live.leader import Leader
from hustings.live.outbox import send_rejected
from hustings.live.pace import Silence, Throttle
from hustings.live.sender import Sender

BACKLOG_RECORDS = 50_000
"""Fewer unread records than this are a steady flow: less than a second's work."""
DAYS_AHEAD = 2
"""A partition that has closed more unsealed days than this is paused."""


class Desk:
    def __init__(
        self, stream: Stream, owned: Collection[int], sender: Sender, run: str | None
    ) -> None:
        self.stream, self._sender, self._run = stream, sender, run
        self.partitions = {number: Partition(stream, number) for number in owned}
        shards = [number for number in owned if number < stream.shards]
        self.shards = [Shard(stream, number, len(shards)) for number in shards]
        self.leader = Leader(stream, sender, run) if 0 in owned else None
        self.inherited = self.outcomes()
        self._open = [OpenDays(shard) for shard in self.shards]
        self._silences = {number: Silence() for number in owned}
        self._feed_silence = Silence()
        self._confidences, self._shares, self._alerts = Throttle(), Throttle(), Throttle()

    def outcomes(self) -> Counter[str]:
        """Never falls, so what a seal takes back from `applied` is left in it."""
        ledgers = [partition.progress.ledger for partition in self.partitions.values()]
        ledgers += [shard.mark.ledger for shard in self.shards]
        return sum((+Counter(ledger.outcomes()) for ledger in ledgers), Counter())

    def wanted(self) -> dict[int, int]:
        """The offset from which to fetch each partition that is not paused."""
        if self.stream.name == "posts" and not self.stream.context().rosters:
            return {}
        furthest = self.stream.front().sealed + DAYS_AHEAD * DAY
        return {n: p.progress.offset for n, p in self.partitions.items() if p.closed <= furthest}

    def count(self, number: int, records: Sequence[Any]) -> None:
        """Count a fetch, and commit it with its offset."""
        partition, stream = self.partitions[number], self.stream
        waiting: list[Any] = []

        def count(batch: Batch, origin: str) -> None:
            partition.count(batch)
            if not self._run:
                send_rejected(self._sender, batch.rejected, origin)

        def count_waiting() -> None:
            if waiting:
                count(batch_of(stream.campaign, stream.name, number, waiting), stream.name)
                waiting.clear()

        passed = 0
        for events, message in split(records):
            waiting += events
            passed += len(events) + 1
            if isinstance(message, Aside):
                count(message.batch(), f"{stream.name} {records[passed - 1].offset}")
            elif isinstance(message, Mark):
                # Most marks change nothing for the events before them, which can share a batch.
                closes_a_day = stream.calendar.closed(message.reached) > partition.closed
                if closes_a_day or message.more != partition.progress.marked or not message.more:
                    count_waiting()
                partition.mark(message.reached, message.more)
        count_waiting()
        self._sender.flush()
        partition.commit(records[-1].offset + 1)

    def seal(self) -> bool:
        """Take the next day as far as this worker can. Did anything happen?"""
        closed = self.stream.closed()
        if self.leader:
            self.leader.pin(closed)
        ready = self._ready(closed)
        for days in self._open if ready > self.stream.front().sealed else ():
            days.release()
        return seal(self.shards, self.leader.lead if self.leader else None, ready)

    def tend(self, caught_up: Collection[int], backlog: float) -> None:
        """Clear what has sealed, move idle partitions on, and refresh the open days."""
        progress, sealed = self.stream.all_progress(), self.stream.front().sealed
        silence = self._feed_silence([counted.offset for counted in progress])
        for number, partition in self.partitions.items():
            before, own_silence = (
                partition.progress,
                self._silences[number](partition.progress.offset),
            )
            if number in caught_up:
                calendar = self.stream.calendar
                partition.advance(idle_watermark(calendar, before, progress, own_silence, silence))
            if partition.progress.watermark != before.watermark or before.cleared < sealed:
                partition.commit()
        self.refresh(backlog)
        if (leader := self.leader) and not self._run:
            self._alerts(0.01, lambda: leader.observe(progress, silence))

    def refresh(self, backlog: float) -> None:
        """While there is a backlog, what is refreshed is soon outdated, and gets less time."""
        steady = backlog < BACKLOG_RECORDS
        self._confidences(0.5 if steady else 0.06, self._refresh_confidences)
        self._shares(0.1 if steady else 0.03, self._refresh_shares)

    def finish(self) -> None:
        """Leave the confidences as the last day's model gives them."""
        for partition in self.partitions.values():
            partition.commit()
        self._refresh_confidences()

    def _refresh_confidences(self) -> None:
        progress = self.stream.all_progress()
        for days in self._open:
            days.refresh_confidences(progress)

    def _refresh_shares(self) -> None:
        progress = self.stream.all_progress()
        changed = [days.refresh_sums(progress) for days in self._open]
        if self.leader and (any(changed) or len(self.shards) < self.stream.shards):
            self.leader.refresh()

    def _ready(self, closed: date) -> date:
        """A closed day can seal once the polls topic has been read up to its pin."""
        day = self.stream.front().sealed + DAY
        pinned = day <= closed and self.stream.context().pin(self.stream.name, day) is not None
        return day if pinned else day - DAY
