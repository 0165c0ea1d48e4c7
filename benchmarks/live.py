"""Real Kafka to counters in Redis to confidences: one Hustings worker beside its peers."""

import asyncio
import json
import os
import sys
import time
from argparse import ArgumentParser
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from uuid import uuid4
from zlib import crc32

import numpy as np
import polars as pl
from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from redis import Redis

from benchmarks.latency import delays
from benchmarks.measure import (
    CACHE,
    FILES,
    Command,
    hustings,
    peer,
    print_table,
    ratios,
    run,
    simulated,
    spread,
)
from benchmarks.peers.job import count, parse
from benchmarks.rig import Process, received, rig, state_of
from hustings.campaign import SourceName
from hustings.engine.source_state import SourceState
from hustings.inputs import load_campaign
from hustings.live.kafka.topics import DEFAULT_PARTITIONS, topic
from hustings_models.hashing import feature

DAYS = 14
PER_DAY: dict[SourceName, int] = {"visits": 15, "posts": 1}
"""Events per user. The browsing paper's panel made about 15 visits a day each."""
EVENTS: dict[SourceName, int] = {"visits": 2_000_000, "posts": 300_000}
QUIX = "quixstreams==3.28.1"
CHECKED_ONE_IN = 20
"""The counts of one user in so many are checked."""


@dataclass(frozen=True)
class Pace:
    start_s: float
    """Until the first events were in Redis."""
    rate: float
    peak_mb: float


@dataclass(frozen=True)
class Findings:
    times_quix: float
    times_faust: float
    publish_times_worker: float
    sealing_delay_s: float


@dataclass(frozen=True)
class Topic:
    name: str
    length: int
    checked: list[ConsumerRecord]


def quix_python() -> Path:
    """Quix Streams pins libraries that Hustings also uses, so it has its own environment."""
    python, uv = CACHE / "quix/bin/python", [sys.executable, "-m", "uv"]
    run([*uv, "venv", "--allow-existing", "--python", sys.executable, python.parents[1]])
    packages = QUIX, "redis[hiredis]", "numpy"
    run([*uv, "pip", "install", "--compile-bytecode", "--python", python, *packages])
    return python


async def read_topic(name: str) -> Topic:
    servers, checked, length = os.environ["HUSTINGS_KAFKA"], [], 0
    partitions = [TopicPartition(name, number) for number in range(DEFAULT_PARTITIONS)]
    async with AIOKafkaConsumer(
        bootstrap_servers=servers, auto_offset_reset="earliest"
    ) as consumer:
        consumer.assign(partitions)
        end = sum((await consumer.end_offsets(partitions)).values())
        while length < end:
            for records in (await consumer.getmany(timeout_ms=1000)).values():
                checked += [r for r in records if r.key and crc32(r.key) % CHECKED_ONE_IN == 0]
                length += len(records)
    return Topic(name, length, checked)


def time_hustings(folder: Path, source: SourceName, sent: Topic, redis: Redis) -> Pace:
    """The clock stops when the last day has been trained on and sealed."""
    redis.flushall()
    campaign = load_campaign(folder)
    with Process(hustings("worker", folder)) as worker:
        state = state_of(worker, campaign, source)
        start_s, first = worker.until(lambda: received(state)), received(state)
        end_s = worker.until(lambda: state.progress().sealed == campaign.end)
        pace = Pace(start_s, (received(state) - first) / (end_s - start_s), worker.peak_mb())
        worker.stop()
    check_hustings(state, sent)
    return pace


def check_hustings(state: SourceState, sent: Topic) -> None:
    """Terms are split differently from the peers', so posts are checked by event and user."""
    events = [parse(json.loads(record.value)) for record in sent.checked]
    users = state.pseudonyms(pl.Series([user for user, _, _ in events]))
    stored: Counter[tuple[int, int]] = Counter()
    for history in state.histories(users.to_numpy()):
        counts = history.total
        cells = counts.matrix.tocoo()
        places = zip(counts.users[cells.row].tolist(), cells.col.tolist(), strict=True)
        stored.update(dict(zip(places, cells.data.tolist(), strict=True)))
    record_counts = state.record_counts()
    same = record_counts.applied == record_counts.received and {user for user, _ in stored} == set(
        users
    )
    if state.name == "visits":
        sites = pl.select(feature(pl.lit(pl.Series([sites[0] for _, _, sites in events]))))
        expected = Counter(zip(users, sites.to_series(), strict=True))
        same &= all(stored[place] == times for place, times in expected.items())
    if not same:
        raise SystemExit(f"Hustings counted the {state.name} wrongly: {record_counts}")


def time_peer(command: Command, counts: bool, sent: Topic, redis: Redis, seconds: float) -> Pace:
    """A peer's work is the same throughout, so it is timed for a while and not to the end."""
    redis.flushall()
    prefix = f"peer-{uuid4().hex}"

    def done() -> int:
        return sum(map(int, redis.hvals(f"{prefix}:offsets")))

    def written() -> tuple[float, int]:
        """The end of its next burst of writes, since Quix writes all partitions at a checkpoint."""
        last = done()
        process.until(lambda: done() > last or last == sent.length)
        return time.perf_counter(), done()

    with Process([*command, sent.name, prefix]) as process:
        start_s, steps = process.until(done), [(time.perf_counter(), done())]
        while steps[-1][1] < sent.length and steps[-1][0] < steps[0][0] + seconds:
            steps.append(written())
        peak_mb = process.peak_mb()
    if len(steps) < 2:
        raise SystemExit("There are too few events to time the peers on")
    if counts:
        check_peer(redis, prefix, sent)
    return Pace(start_s, np.polyfit(*zip(*steps, strict=True), 1)[0], peak_mb)


def check_peer(redis: Redis, prefix: str, sent: Topic) -> None:
    offsets = redis.hgetall(f"{prefix}:offsets")
    read = [r for r in sent.checked if r.offset < int(offsets.get(str(r.partition), 0))]
    expected = count([parse(json.loads(record.value)) for record in read])
    stored = {
        (user, *field.split(" ", 1)): int(times)
        for user in {record.key.decode() for record in sent.checked}
        for field, times in redis.hgetall(f"{prefix}:counts:{user}").items()
    }
    if not stored or stored != expected:
        raise SystemExit(f"A peer counted {sent.name} wrongly")


def race(
    folder: Path, source: SourceName, rounds: int, seconds: float
) -> tuple[dict[str, list[Pace]], float]:
    """With the rate of `publish`."""
    peers = {
        "Quix Streams": ([quix_python(), *peer("quix_job")[1:]], True),
        "Stock Faust, River for each event": (peer("faust_job"), True),
        "Bare aiokafka, doing nothing": (peer("bare_consumer"), False),
    }
    paces: dict[str, list[Pace]] = {name: [] for name in ("Hustings", *peers)}
    with rig() as servers:
        file = folder / FILES[source]
        publishing = run(hustings("publish", folder, f"--{source}", file, "--finish"))
        sent = asyncio.run(read_topic(topic(load_campaign(folder), source)))
        print(
            f"`publish` sends {sent.length / publishing.wall_s:,.0f} {source} a second from start "
            f"to exit, and {sent.length / publishing.cpu_s:,.0f} a CPU second.\n"
        )
        for _ in range(rounds):
            paces["Hustings"].append(time_hustings(folder, source, sent, servers.redis))
            for name, (command, counts) in peers.items():
                paces[name].append(time_peer(command, counts, sent, servers.redis, seconds))
    return paces, sent.length / publishing.wall_s


def report(source: SourceName, events: int, rounds: int, seconds: float) -> Findings:
    users = events // (DAYS * PER_DAY[source])
    per_day = {f"{source}_per_day": PER_DAY[source]}
    folder = simulated(only=source, users=users, days=DAYS, sites=50_000, **per_day)
    paces, publish_rate = race(folder, source, rounds, seconds)
    ours = [pace.rate for pace in paces["Hustings"]]
    print(f"About {events:,} {source} by {users:,} users over {DAYS} days, {rounds} rounds:\n")
    print_table(
        ["Program", "Events a second", "Hustings' rate, times", "Start-up seconds", "Peak MB"],
        [
            [
                name,
                spread((pace.rate for pace in runs), ",.0f"),
                ratios(ours, (pace.rate for pace in runs), ".2f"),
                spread(pace.start_s for pace in runs),
                spread((pace.peak_mb for pace in runs), ",.0f"),
            ]
            for name, runs in paces.items()
        ],
    )
    half, rows = median(ours) / 2, []
    for name, sealing in {"On one open day": False, "With a seal every few seconds": True}.items():
        waits = delays(folder, source, half, 2 * seconds, sealing)
        rows.append([name, len(waits), *(f"{s:.2f}" for s in np.percentile(waits, [50, 99]))])
    print_table(
        [f"Event to confidence at {half:,.0f} a second", "Probes", "Median s", "99th percentile s"],
        rows,
    )
    quix, faust = (
        median(own / pace.rate for own, pace in zip(ours, paces[name], strict=True))
        for name in list(paces)[1:3]
    )
    return Findings(quix, faust, publish_rate / median(ours), float(np.percentile(waits, 99)))


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    for source, events in EVENTS.items():
        parser.add_argument(f"--{source}", type=int, default=events, help="0 leaves them out")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=4, help="for which each peer is timed")
    asked = parser.parse_args()
    for source in PER_DAY:
        if events := getattr(asked, source):
            report(source, events, asked.rounds, asked.seconds)


if __name__ == "__main__":
    main()
