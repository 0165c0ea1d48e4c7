"""A Kafka and a Redis for one benchmark, which vanish with it, and the processes that use them."""

import asyncio
import json
import os
import re
import signal
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

import polars as pl
from aiokafka import AIOKafkaProducer
from aiokafka.producer.message_accumulator import BatchBuilder
from aiokafka.record.default_records import DefaultRecordBatch
from redis import Redis

import services
from benchmarks.measure import CACHE, FILES, ROOT, Command, hustings, run
from hustings.campaign import Campaign, SourceName
from hustings.engine.calendar import Calendar
from hustings.engine.source_state import SourceState
from hustings.inputs import encode_events, load_campaign, read_events
from hustings.live.kafka.event_writer import EventWriter
from hustings.live.kafka.producer import Producer
from hustings.live.kafka.topics import DEFAULT_PARTITIONS, LARGEST_RECORD_BYTES, topic
from hustings.live.run import NotStarted, Run
from hustings.sources import event_type

KEY = "a key for invented people"
POLL_S = 0.02
SLICE = 20_000


@dataclass(frozen=True)
class Rig:
    kafka: services.Kafka
    redis: Redis


@contextmanager
def rig() -> Iterator[Rig]:
    """Points the environment at the new servers."""
    CACHE.mkdir(exist_ok=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # or the servers would outlive us
    with (
        TemporaryDirectory(dir=CACHE) as folder,
        services.Kafka(Path(folder, "kafka")) as kafka,
        services.Redis(Path(folder, "redis")) as redis,
    ):
        for name in [name for name in os.environ if name.startswith("HUSTINGS_")]:
            del os.environ[name]
        os.environ.update(HUSTINGS_KAFKA=kafka.address, HUSTINGS_REDIS=redis.url, HUSTINGS_KEY=KEY)
        yield Rig(kafka, Redis.from_url(redis.url, decode_responses=True))


class Process:
    """A command that runs until the `with` block ends, and is then killed."""

    def __init__(self, command: Command) -> None:
        self._log = TemporaryFile("w+")  # noqa: SIM115
        self.began = time.perf_counter()
        words = list(map(str, command))
        self._scratch = TemporaryDirectory()  # a killed process cannot clear up after itself
        environment = os.environ | {"TMPDIR": self._scratch.name}
        self._child = subprocess.Popen(
            words, stdout=self._log, stderr=self._log, cwd=ROOT, env=environment
        )

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *_: object) -> None:
        self._child.kill()
        self._child.wait()
        self._log.close()
        self._scratch.cleanup()

    def stop(self) -> None:
        """A clean stop leaves the consumer group, so that the next member need not wait."""
        self._child.terminate()
        self._child.wait(60)

    def until(self, condition: Callable[[], Any], patience_s: float = 240) -> float:
        """The seconds from the process's start until the condition held."""
        deadline = time.perf_counter() + patience_s
        while not condition():
            if self._child.poll() is not None or time.perf_counter() > deadline:
                self._log.seek(0)
                raise SystemExit(f"{self._child.args!r} ended or stalled:\n{self._log.read()}")
            time.sleep(POLL_S)
        return time.perf_counter() - self.began

    def logged(self, event: str) -> list[dict[str, Any]]:
        """A worker's log entries of one kind."""
        size = os.fstat(self._log.fileno()).st_size
        lines = os.pread(self._log.fileno(), size, 0).splitlines()
        return [json.loads(line) for line in lines if f'"event": "{event}"'.encode() in line]

    def cpu_s(self) -> float:
        user, system = Path(f"/proc/{self._child.pid}/stat").read_text().split()[13:15]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def peak_mb(self) -> float:
        """From Linux's own record, which unlike `wait4` leaves out this process's memory."""
        status = Path(f"/proc/{self._child.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) * 1024 / 1e6


def state_of(worker: Process, campaign: Campaign, source: SourceName) -> SourceState:
    """A view of the worker's state, as soon as it has any."""
    run = Run(campaign)

    def started() -> bool:
        try:
            return bool(run.manifest())
        except NotStarted:
            return False

    worker.until(started)
    return run.states(KEY)[source]


def received(state: SourceState) -> int:
    return sum(progress.record_counts.received for progress in state.partitions_progress())


def pack(
    source: SourceName, records: pl.DataFrame, partitions: int = DEFAULT_PARTITIONS
) -> dict[int, BatchBuilder]:
    """A Kafka batch for each partition, which can be built before the clock starts."""
    keyed = pl.DataFrame(
        {
            "key": records[event_type(source).user],
            "value": encode_events(event_type(source), records),
        }
    ).cast(pl.Binary)
    groups = keyed.group_by(pl.col("key").hash().alias("home") % partitions)
    batches = {}
    for (partition,), own in groups:
        batch = batches[partition] = BatchBuilder(
            LARGEST_RECORD_BYTES, DefaultRecordBatch.CODEC_LZ4
        )
        for key, value in own.iter_rows():
            batch.append(timestamp=None, key=key, value=value)
    return batches


def send(campaign: Campaign, source: SourceName, packs: Iterable[dict[int, BatchBuilder]]) -> None:
    """Each pack has reached Kafka before the next is asked for."""

    async def produce() -> None:
        name = topic(campaign, source)
        async with AIOKafkaProducer(bootstrap_servers=os.environ["HUSTINGS_KAFKA"]) as producer:
            for pack in packs:
                sent = [await producer.send_batch(b, name, partition=p) for p, b in pack.items()]
                await asyncio.gather(*sent)

    asyncio.run(produce())


def publish(folder: Path, source: SourceName, partitions: int = DEFAULT_PARTITIONS) -> int:
    """As `hustings publish --finish`, but sending while it reads. Returns the count."""
    campaign, sizes = load_campaign(folder), []
    run(hustings("publish", folder, "--partitions", partitions))

    with closing(Producer(campaign)) as producer:
        feed = EventWriter(campaign, source, producer, partitions)
        for batch in read_events(event_type(source), [folder / FILES[source]], campaign):
            for records in batch.records.iter_slices(SLICE * partitions // DEFAULT_PARTITIONS):
                feed.send(records)
                sizes.append(len(records))
        feed.close(Calendar.of(campaign).closes(campaign.end))
    return sum(sizes)
