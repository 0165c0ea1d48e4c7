"""Is a live run moving? Asks Kafka for its group's workers, and what they have not read."""

from collections.abc import Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack, closing, suppress
from datetime import UTC, datetime
from threading import Thread
from time import monotonic
from typing import Any, TypeAlias

from kafka import KafkaAdminClient
from kafka.errors import BrokerResponseError, KafkaError

from hustings.engine.source_state import SourceState
from hustings.live.config import kafka_options
from hustings.live.kafka import topics
from hustings.live.status import position

EVERY_S, PATIENCE_S, STALLED_S = 2, 5, 30
Reading: TypeAlias = tuple[dict[str, Any], dict[str, dict[str, Any]]]
"""What holds for the whole run, and each source's position."""
NO_KAFKA: Reading = {"kafka": False}, {}


class Probe:
    """Asks in a thread, because a client whose broker has gone can wait for half a minute."""

    def __init__(self, run_id: str) -> None:
        self._group = f"hustings.{run_id}"
        self._closing = ExitStack()
        self._clients: list[Any] = []
        self._asking: Future[Reading] | None = None
        self._reading: Reading | None = None
        self._asked_at = self._moved_at = monotonic()
        self._offsets: object = None

    def read(self, states: Sequence[SourceState]) -> Reading:
        """`states` is empty until a worker has begun the run. Only the first call waits."""
        if not self._asking and (not self._reading or monotonic() > self._asked_at + EVERY_S):
            self._asking, self._asked_at = Future(), monotonic()
            Thread(target=self._answer, args=(self._asking, states), daemon=True).start()
        if asking := self._asking:
            if wait([asking], 0 if self._reading else PATIENCE_S).done:
                self._asking = None
                self._reading = asking.result()
            elif monotonic() >= self._asked_at + PATIENCE_S:
                self._reading = NO_KAFKA
        return self._reading or NO_KAFKA

    def _answer(self, answer: Future[Reading], states: Sequence[SourceState]) -> None:
        try:
            answer.set_result(self._ask(states))
        except KafkaError:
            self._clients = []
            with suppress(KafkaError):
                self._closing.close()
            answer.set_result(NO_KAFKA)
        except Exception as error:
            answer.set_exception(error)

    def _ask(self, states: Sequence[SourceState]) -> Reading:
        if not self._clients:
            admin = self._closing.enter_context(closing(KafkaAdminClient(**kafka_options())))
            self._clients = [admin, self._closing.enter_context(closing(topics.consumer()))]
        admin, consumer = self._clients
        workers = self._workers(admin)
        positions = {state.name: position(state, consumer) for state in states}
        lag = sum(found["lag"] for found in positions.values())
        offsets = [p["offset"] for found in positions.values() for p in found["partitions"]]
        if offsets != self._offsets or not lag:
            self._offsets, self._moved_at = offsets, monotonic()
        return {
            "kafka": True,
            "workers": workers if states else 0,
            "lag": lag,
            "stalled": monotonic() > self._moved_at + STALLED_S,
            "finished": bool(states) and not any(p["waiting"] for p in positions.values()),
            "hour": datetime.now(UTC).replace(minute=0, second=0, microsecond=0),
        }, positions

    def _workers(self, admin: Any) -> int | None:
        """None without the right to describe the group, or while it has no coordinator."""
        try:
            group = admin.describe_groups([self._group])[self._group]
        except BrokerResponseError:
            return None
        if group["error"]:  # some brokers call a group that does not exist an error
            return 0 if "GroupIdNotFound" in group["error"] else None
        return len(group["members"])
