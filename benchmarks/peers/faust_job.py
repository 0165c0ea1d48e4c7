"""The live job as a stock Faust agent: River for each event, and Redis pipelined by the thousand.

Usage: faust_job TOPIC PREFIX
"""

import asyncio
import sys
from collections import Counter, defaultdict
from tempfile import TemporaryDirectory

import faust
from redis import Redis
from river.linear_model import LogisticRegression

from benchmarks.peers.job import KAFKA, PARTIES, REDIS, count, is_event, parse, store

PIPELINED = 1000


async def work(topic: str, prefix: str, folder: str) -> None:
    app = faust.App(
        prefix,
        broker=f"kafka://{KAFKA}",
        datadir=folder,
        web_enabled=False,
        web_bind="127.0.0.1",
        topic_disable_leader=True,
    )
    redis = Redis.from_url(REDIS)
    models = [LogisticRegression() for _ in range(PARTIES)]
    means: defaultdict[str, list[float]] = defaultdict(lambda: [0.0] * PARTIES)
    seen: Counter[str] = Counter()

    @app.agent(app.topic(topic))
    async def score(stream: faust.Stream) -> None:
        events, offsets = [], {}
        async for event in stream.events():
            if not is_event(event.value):
                continue
            user, _, features = parsed = parse(event.value)
            counts = Counter(features)
            seen[user] += 1
            means[user] = [
                mean + (model.predict_proba_one(counts)[True] - mean) / seen[user]
                for mean, model in zip(means[user], models, strict=True)
            ]
            events.append(parsed)
            offsets[event.message.partition] = event.message.offset + 1
            if len(events) == PIPELINED:
                confidences = {user: means[user] for user, _, _ in events}
                store(redis, prefix, count(events), confidences, offsets)
                events.clear()

    await app.start()
    await asyncio.Event().wait()


if __name__ == "__main__":
    with TemporaryDirectory() as state:
        asyncio.run(work(sys.argv[1], sys.argv[2], state))
