"""Writes to a campaign's topics: single records with kafka-python, and events in batches."""

from collections.abc import Iterable
from typing import Any

import msgspec
import polars as pl
from kafka import KafkaProducer

from hustings.campaign import Campaign
from hustings.live.config import kafka_options
from hustings.live.kafka.batch_producer import BatchProducer
from hustings.live.kafka.control import FORMAT, Control, headers
from hustings.live.kafka.topics import LARGEST_RECORD_BYTES, topic


class Producer:
    """Nothing counts as sent until `flush` has returned."""

    def __init__(self, campaign: Campaign, patience_s: int = 120) -> None:
        self._campaign = campaign
        self._sent: list[Any] = []
        self._batches = BatchProducer(patience_s)
        self._producer = KafkaProducer(
            compression_type="zstd",
            batch_size=512 << 10,
            linger_ms=1000,  # flushing ends the wait
            max_request_size=LARGEST_RECORD_BYTES,
            delivery_timeout_ms=patience_s * 1000,
            request_timeout_ms=patience_s * 500,
            max_block_ms=patience_s * 1000,
            reconnect_backoff_max_ms=1000,
            allow_auto_create_topics=False,
            metrics_enabled=False,
            **kafka_options(),
        )

    def records(self, kind: str, records: Iterable[tuple[bytes | None, bytes, int]]) -> None:
        """Each is a key, a value and a partition."""
        name, send = topic(self._campaign, kind), self._producer.send
        self._sent += [send(name, value, key, partition=number) for key, value, number in records]

    def events(self, kind: str, records: pl.DataFrame) -> None:
        """`partition, key, value`. Returns once Kafka has them, after all that was sent before."""
        self.flush()
        self._batches.send(topic(self._campaign, kind), records)

    def json(self, kind: str, key: str, value: Any) -> None:
        self.records(kind, [(key.encode(), msgspec.json.encode(value), 0)])

    def control(self, kind: str, message: Control, partition: int = 0) -> None:
        name, value = topic(self._campaign, kind), msgspec.json.encode(message)
        self._sent.append(
            self._producer.send(name, value, headers=headers(FORMAT), partition=partition)
        )

    def flush(self) -> None:
        sent, self._sent = self._sent, []
        self._producer.flush()
        for future in sent:
            if not future.succeeded():
                future.get()

    def close(self) -> None:
        self._producer.close(timeout=1)
        self._batches.close()
