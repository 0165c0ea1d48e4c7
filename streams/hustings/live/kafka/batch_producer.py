"""Writes events as whole record batches, which aiokafka builds in compiled code."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from time import time_ns
from typing import Any

import aiokafka
import polars as pl
from kafka.errors import KafkaError

from hustings.live import config
from hustings.live.kafka.loop_thread import LoopThread

BATCH_BYTES = 900_000
"""Before compression. A topic that someone else made may keep Kafka's limit of a megabyte."""


class BatchProducer:
    def __init__(self, patience_s: int) -> None:
        self._loop, self._patience_s = LoopThread(), patience_s
        self._producer: Any = None

    def send(self, topic: str, records: pl.DataFrame) -> None:
        """`partition, key, value`. Returns once Kafka has them all."""
        self._loop.run(self._send(topic, records), topic, self._patience_s)

    def close(self) -> None:
        if self._producer:
            with suppress(KafkaError):  # it would wait for ever for a broker that is away
                self._loop.run(self._producer.stop(), "", patience_s=1)
        self._loop.close()

    async def _send(self, topic: str, records: pl.DataFrame) -> None:
        if not self._producer:
            self._producer = aiokafka.AIOKafkaProducer(
                bootstrap_servers=config.kafka_servers(),
                compression_type="zstd",  # aiokafka's LZ4 is its slow, high-compression mode
                enable_idempotence=True,
                max_batch_size=BATCH_BYTES,
                request_timeout_ms=self._patience_s * 500,
                **config.kafka_security(),
            )
            await self._producer.start()

        async def send(partition: int, own: pl.DataFrame) -> None:
            for batch in self._batches(own):
                await (await self._producer.send_batch(batch, topic, partition=partition))

        parts = records.partition_by("partition", as_dict=True)
        await asyncio.gather(*(send(partition, own) for (partition,), own in parts.items()))

    def _batches(self, records: pl.DataFrame) -> Iterator[Any]:
        batch, now_ms = self._producer.create_batch(), time_ns() // 1_000_000
        for key, value in zip(records["key"].to_list(), records["value"].to_list(), strict=True):
            while batch.append(timestamp=now_ms, key=key, value=value) is None:
                yield batch  # it is full; an empty one takes a record of any size
                batch = self._producer.create_batch()
        yield batch
