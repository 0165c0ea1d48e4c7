"""An aiokafka consumer that only notes how far it has read: the ceiling for any Faust worker.

Usage: bare_consumer TOPIC PREFIX
"""

import asyncio
import sys

from aiokafka import AIOKafkaConsumer
from redis import Redis

from benchmarks.peers.job import KAFKA, REDIS


async def work(topic: str, prefix: str) -> None:
    redis = Redis.from_url(REDIS)
    consumer = AIOKafkaConsumer(
        topic, bootstrap_servers=KAFKA, group_id=prefix, auto_offset_reset="earliest"
    )
    async with consumer:
        while True:
            for partition, records in (await consumer.getmany(timeout_ms=100)).items():
                redis.hset(f"{prefix}:offsets", partition.partition, records[-1].offset + 1)


if __name__ == "__main__":
    asyncio.run(work(sys.argv[1], sys.argv[2]))
