"""The Faust app.

an agent for each source    counts its events, and commits them with their offset
the polls agent             keeps the polls, the roster and the barriers in Redis
the sealing timer           seals each day that is complete, and runs the EM when it is due
the table `em`              holds the rounds and thresholds of each run of the EM
"""

import asyncio
from collections.abc import AsyncIterable, Callable
from concurrent.futures import Executor
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

import faust

from hustings.live import config
from hustings.live.kafka.topics import topic
from hustings.live.worker.assignment import Assignment
from hustings.live.worker.batching import MAX_RECORDS, Fetch, batched
from hustings.live.worker.fetch_consumer import use_whole_fetches
from hustings.live.worker.recovery import Worker

TICK_S = 0.05


def build(
    worker: Worker,
    engine: Executor,
    run_id: str,
    folder: Path,
    stop: Callable[[Exception | None], None],
    until_done: bool,
) -> faust.App:
    campaign, app = worker.campaign, _configured(run_id, folder)
    kinds = {topic(campaign, kind): kind for kind in (*campaign.sources, "polls")}
    consumer = use_whole_fetches(app)
    consumer.places, consumer.wanted, consumer.fail = kinds, lambda: worker.wanted, stop

    async def call(function: Callable[..., Any], *arguments: Any) -> Any:
        """Off the event loop, which has to answer Kafka. Faust would skip an event that raised."""
        try:
            return await asyncio.get_running_loop().run_in_executor(engine, function, *arguments)
        except Exception as error:
            stop(error)

    attempt = partial(call, worker.attempt)

    # The agents: one for each source, such as posts and visits, and one for the polls.

    async def consume(fetches: AsyncIterable[Fetch]) -> None:
        async for batch in batched(fetches):
            committed = await attempt(Assignment.commit, batch, consumer.backlog(worker.offsets))
            for fetch, done in zip_longest(batch, committed or ()):
                if not done:
                    consumer.rewind(fetch.place)

    for name, kind in kinds.items():
        app.agent(app.topic(name, value_serializer="fetch", acks=False), name=kind)(consume)

    # The sealing timer, and the table that it keeps of the periodic EM.

    em = app.GlobalTable("em", partitions=1, recovery_buffer_size=1, use_partitioner=True)
    em.partition_for_key = lambda key: 0  # type: ignore[method-assign]  # Faust would ask Kafka

    async def seal_and_train() -> None:
        held = worker.assignment
        if lost := dict(consumer.lost):
            consumer.lost.clear()
            await attempt(Assignment.diverge, lost)
        at = worker.offsets
        await attempt(Assignment.tick, consumer.caught_up(at), consumer.backlog(at))
        done = until_done and await attempt(worker.finished, consumer.caught_up(worker.offsets))
        runs = await attempt(Assignment.new_em_runs)
        for version, record in (runs or {}).items():
            if version not in em or em[version] != record:
                em[version] = record
        if worker.assignment is not held:  # Redis may have come back with earlier offsets
            consumer.rewind()
        if done and runs is not None:  # a rebalance can come between the two
            stop(None)

    app.timer(TICK_S)(seal_and_train)

    # Housekeeping: outages, the lag that Kafka's tools show, and rebalances.

    async def watch_kafka() -> None:
        if worker.assignment and not await consumer.answers():
            await call(worker.interrupt)

    async def show_lag() -> None:
        if worker.assignment and worker.offsets and not app.rebalancing:
            await consumer.publish_offsets(worker.offsets)

    async def revoked(*_: Any, **__: Any) -> None:
        await call(worker.assign, None)
        consumer.rewind()

    async def assigned(_: Any, /, *arguments: Any, **__: Any) -> None:
        await call(worker.assign, [(kinds[t], number) for t, number in arguments[0] if t in kinds])

    app.timer(1.0)(watch_kafka)
    app.timer(2.0)(show_lag)
    app.on_partitions_revoked.connect(revoked, weak=False)
    app.on_partitions_assigned.connect(assigned, weak=False)
    return app


def _configured(run_id: str, folder: Path) -> faust.App:
    return faust.App(
        f"hustings.{run_id}",
        broker=[f"kafka://{server}" for server in config.kafka_servers()],
        broker_credentials=_credentials(),
        broker_heartbeat_interval=1.0,
        broker_session_timeout=6.0,  # the shortest that a broker allows by default
        broker_max_poll_records=MAX_RECORDS,
        broker_request_timeout=40.0,
        broker_rebalance_timeout=30.0,
        consumer_max_fetch_size=1 << 20,
        consumer_metadata_max_age_ms=5000,  # so that new partitions are soon assigned
        datadir=folder,
        stream_buffer_maxsize=1,
        stream_recovery_delay=0.0,
        stream_wait_empty=False,
        table_standby_replicas=0,
        topic_allow_declare=False,
        topic_disable_leader=True,
        web_enabled=False,
    )


def _credentials() -> Any:
    security = config.kafka_security()
    if "sasl_mechanism" in security:
        return faust.SASLCredentials(
            username=security["sasl_plain_username"],
            password=security["sasl_plain_password"],
            mechanism=security["sasl_mechanism"],
            ssl_context=security.get("ssl_context"),
        )
    return faust.SSLCredentials(security["ssl_context"]) if "ssl_context" in security else None
