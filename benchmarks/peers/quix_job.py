"""The live job in Quix Streams: a batching sink that sums before it writes, and scores in NumPy.

Usage: quix_job TOPIC PREFIX
"""

import sys
from collections import defaultdict
from tempfile import TemporaryDirectory
from zlib import crc32

import numpy as np
from quixstreams import Application
from quixstreams.sinks import BatchingSink, SinkBatch
from redis import Redis

from benchmarks.peers.job import KAFKA, PARTIES, REDIS, count, is_event, parse, store

WEIGHTS = np.random.default_rng(0).normal(0, 0.01, (2**18, PARTIES))


class Counters(BatchingSink):
    def __init__(self, prefix: str) -> None:
        super().__init__()
        self.prefix = prefix
        self.redis = Redis.from_url(REDIS)
        self.logits: defaultdict[str, np.ndarray] = defaultdict(lambda: np.zeros(PARTIES))

    def write(self, batch: SinkBatch) -> None:
        items = list(batch)
        counts = count([item.value for item in items])
        users: dict[str, int] = {}
        rows = [users.setdefault(user, len(users)) for user, _, _ in counts]
        columns = [crc32(feature.encode()) % len(WEIGHTS) for _, _, feature in counts]
        logits = np.array([self.logits[user] for user in users])
        np.add.at(logits, rows, WEIGHTS[columns] * np.fromiter(counts.values(), float)[:, None])
        self.logits.update(zip(users, logits, strict=True))
        confidences = dict(zip(users, (1 / (1 + np.exp(-logits))).tolist(), strict=True))
        store(self.redis, self.prefix, counts, confidences, {batch.partition: items[-1].offset + 1})


def work(topic: str, prefix: str, folder: str) -> None:
    app = Application(
        KAFKA,
        consumer_group=prefix,
        auto_offset_reset="earliest",
        commit_interval=0.25,  # for confidences that are fresh within a second
        state_dir=folder,
        loglevel="WARNING",
    )
    app.dataframe(app.topic(topic)).filter(is_event).apply(parse).sink(Counters(prefix))
    app.run()


if __name__ == "__main__":
    with TemporaryDirectory() as state:
        work(sys.argv[1], sys.argv[2], state)
