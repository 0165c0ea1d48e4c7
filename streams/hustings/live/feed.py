"""Sends one source's events to its topic, and marks in every partition how far it has got."""

from datetime import datetime
from functools import lru_cache

import polars as pl
from kafka.partitioner.default import murmur2

from hustings.campaign import Campaign, SourceName
from hustings.engine import watermark
from hustings.engine.calendar import Calendar
from hustings.engine.pseudonyms import TIME_COLUMN, USER_COLUMN
from hustings.hashing import hash64
from hustings.inputs import encode_events
from hustings.inputs.batch import Batch
from hustings.live.control import Aside, Mark
from hustings.live.sender import Sender

REJECTS_PER_RECORD = 1000


class Feed:
    """Give it events in time order, to within the grace period, and `close` it at the end."""

    def __init__(
        self, campaign: Campaign, source: SourceName, sender: Sender, partitions: int
    ) -> None:
        self._source, self._sender, self._partitions = source, sender, partitions
        self._calendar = Calendar.of(campaign)
        self._latest: dict[int, datetime] = {}
        self.mark(None)

    def send(self, records: pl.DataFrame) -> None:
        """Returns once Kafka has them."""
        users = records[USER_COLUMN[self._source]]
        keys = users.cast(pl.Binary).to_list()
        values = encode_events(self._source, records).cast(pl.Binary).to_list()
        homes = [_hash(key or b"") % self._partitions for key in keys]
        self._sender.records(self._source, zip(keys, values, homes, strict=True))
        self._sender.flush()  # so that no mark can stand behind an event that failed
        hashed, times = (
            pl.select(hash64(pl.lit(users))).to_series(),
            records[TIME_COLUMN[self._source]],
        )
        self._latest = watermark.heard(self._latest, hashed, times, self._calendar)
        self.mark(watermark.reached(self._latest))

    def set_aside(self, batch: Batch) -> None:
        """Tell the run what the reader rejected and skipped."""
        if batch.skipped:
            self._sender.control(self._source, Aside((), dict(batch.skipped)))
        for start in range(0, len(batch.rejected), REJECTS_PER_RECORD):
            rejected = batch.rejected[start : start + REJECTS_PER_RECORD]
            self._sender.control(self._source, Aside(rejected, {}))

    def mark(self, reached: datetime | None, more: bool = True) -> None:
        for partition in range(self._partitions):
            self._sender.control(self._source, Mark(reached, more), partition)
        self._sender.flush()

    def close(self, reached: datetime | None = None) -> None:
        self.mark(reached, more=False)


@lru_cache(maxsize=1 << 20)
def _hash(key: bytes) -> int:
    """Kafka's own partitioner, once per user instead of once per record."""
    return int(murmur2(key)) & 0x7FFFFFFF
