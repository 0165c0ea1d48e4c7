"""Sends one source's events to its topic, with watermarks in every partition."""

from datetime import datetime

import polars as pl
from kafka.partitioner.default import murmur2

from hustings.campaign import Campaign, SourceName
from hustings.column_cache import ColumnCache
from hustings.engine import watermark
from hustings.engine.calendar import Calendar
from hustings.inputs import encode_events
from hustings.inputs.batch import Batch
from hustings.live.kafka.control import Unsent, Watermark
from hustings.live.kafka.producer import Producer
from hustings.sources import event_type
from hustings_models.hashing import hash64

REJECTS_PER_RECORD = 1000


class EventWriter:
    """Give it events in time order, to within the grace period, and `close` it at the end."""

    def __init__(
        self,
        campaign: Campaign,
        source: SourceName,
        producer: Producer,
        partitions: int,
        limit: datetime | None = None,
    ) -> None:
        """No watermark passes `limit`, whatever the events' times."""
        self._limit = limit
        self._source, self._producer, self._partitions = source, producer, partitions
        self._calendar = Calendar.of(campaign)
        self._latest: dict[int, datetime] = {}
        self._hashes = ColumnCache.each(_hash, pl.Int32())
        self.watermark(None)

    def send(self, records: pl.DataFrame) -> None:
        """Returns once Kafka has them."""
        events = event_type(self._source)
        users = records[events.user]
        keyed = {
            "partition": self._hashes(users.fill_null("")) % self._partitions,
            "key": users.cast(pl.Binary),
            "value": encode_events(events, records).cast(pl.Binary),
        }
        self._producer.events(self._source, pl.DataFrame(keyed))
        hashed, times = pl.select(hash64(pl.lit(users))).to_series(), records[events.time]
        self._latest = watermark.track_recent(self._latest, hashed, times, self._calendar)
        self.watermark(watermark.infer(self._latest))

    def set_aside(self, batch: Batch) -> None:
        """Tell the run what the reader rejected and skipped."""
        if batch.skipped:
            self._producer.control(self._source, Unsent((), dict(batch.skipped)))
        for start in range(0, len(batch.rejected), REJECTS_PER_RECORD):
            rejected = batch.rejected[start : start + REJECTS_PER_RECORD]
            self._producer.control(self._source, Unsent(rejected, {}))

    def watermark(self, reached: datetime | None, more: bool = True) -> None:
        if reached and self._limit:
            reached = min(reached, self._limit)
        for partition in range(self._partitions):
            self._producer.control(self._source, Watermark(reached, more), partition)
        self._producer.flush()

    def close(self, reached: datetime | None = None) -> None:
        self.watermark(reached, more=False)


def _hash(key: str) -> int:
    """Kafka's own partitioner."""
    return int(murmur2(key.encode())) & 0x7FFFFFFF
