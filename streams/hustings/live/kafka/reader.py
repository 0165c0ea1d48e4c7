"""Reads a topic up to a fixed end with aiokafka, which has every codec and parses in C."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from time import monotonic
from typing import Any

import aiokafka
from kafka.errors import KafkaTimeoutError

from hustings.live import config
from hustings.live.kafka import topics
from hustings.live.kafka.loop_thread import LoopThread

FETCH_BYTES = 1 << 20


def read(
    name: str, after: Mapping[int, int] | None = None, until: Mapping[int, int] | None = None
) -> Iterator[tuple[int, list[Any]]]:
    """Each partition's records, from `after` or its oldest, up to `until` or its present end."""
    with closing(topics.consumer()) as client:
        extents = topics.extents(client, name)
    with closing(Reader()) as reader:
        for number, held in enumerate(extents):
            start = (after or {}).get(number, held.start)
            if not held.start <= start <= held.stop:
                raise topics.OutOfReach(topics.out_of_reach(name, number, start, held))
            stop = min((until or {}).get(number, held.stop), held.stop)
            for records in reader.fetches(name, number, range(start, stop)):
                yield number, records


def records(name: str) -> list[Any]:
    return [record for _, fetched in read(name) for record in fetched]


class Reader:
    def __init__(self) -> None:
        self._loop = LoopThread()
        self._consumer: Any = None

    def fetches(self, name: str, number: int, offsets: range) -> Iterator[list[Any]]:
        partition, at = aiokafka.TopicPartition(name, number), offsets.start
        while at < offsets.stop:
            fetched, at = self._loop.run(self._fetch(partition, at), name)
            if at > offsets.stop:
                fetched = [record for record in fetched if record.offset < offsets.stop]
            if fetched:
                yield fetched

    def close(self) -> None:
        if self._consumer:
            self._loop.run(self._consumer.stop(), "")
        self._loop.close()

    async def _fetch(self, partition: Any, offset: int) -> tuple[list[Any], int]:
        """The next records, and the offset after them. A transaction's marker has no record."""
        if not self._consumer:
            self._consumer = aiokafka.AIOKafkaConsumer(
                bootstrap_servers=config.kafka_servers(),
                auto_offset_reset="none",
                isolation_level="read_committed",
                fetch_max_wait_ms=50,
                max_partition_fetch_bytes=FETCH_BYTES,
                **config.kafka_security(),
            )
            await self._consumer.start()
        if partition not in self._consumer.assignment():
            self._consumer.assign([partition])
            self._consumer.seek(partition, offset)
        deadline = monotonic() + topics.PATIENCE_S
        while monotonic() < deadline:
            fetched = await self._consumer.getmany(partition, timeout_ms=200)
            if (position := await self._consumer.position(partition)) > offset:
                return fetched.get(partition, []), position
        raise KafkaTimeoutError(f"{partition.topic} stopped answering")
