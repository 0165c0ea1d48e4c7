"""The partitions assigned to a worker, and the path of a commit."""

from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event
from typing import Any

import structlog
from msgspec.structs import replace

from hustings.engine.reference_data import ReferenceData
from hustings.engine.state_schema import COMBINED, PartitionProgress, SourceProgress
from hustings.live.kafka.decode import count_records, record_fingerprint
from hustings.live.kafka.producer import Producer
from hustings.live.run import Run
from hustings.live.worker.batching import Fetch, Place
from hustings.live.worker.outbox import send_rejected, send_sealed
from hustings.live.worker.polls_consumer import PollsConsumer
from hustings.live.worker.reviser import is_settled
from hustings.live.worker.source_tasks import SourceTasks
from hustings.sources.combined import Combiner, has_begun
from hustings.store import Change, Fenced

POLLS: Place = "polls", 0

log = structlog.get_logger()


class Assignment:
    """Making one claims the slots, fencing earlier owners.

    The caller's thread counts events and refreshes confidences. A second thread seals, trains and
    sums the open days. It learns of the events through Redis, as another worker would.
    """

    def __init__(self, run: Run, key: str, assigned: Collection[Place], producer: Producer) -> None:
        served = self.served = run.served(key)
        self.run, self.producer, self.states, self.store = (
            run,
            producer,
            served.states,
            served.store,
        )
        self._revision, campaign = served.manifest.revision, served.campaign
        self.polls = PollsConsumer(run, served, producer, key) if POLLS in assigned else None
        self.sources = {
            name: SourceTasks(
                state, [n for k, n in assigned if k == name], producer, run.name, self._revision
            )
            for name, state in self.states.items()
        }
        self.coordinators = [t.coordinator for t in self.sources.values() if t.coordinator]
        combines = (campaign.sources[0], 0) in assigned
        self.combiner = Combiner(list(self.states.values())) if combines else None
        self._sealer, self._closed = ThreadPoolExecutor(1, "sealer"), Event()
        self._sealing: Future[None] | None = None
        # Those whose days and alerts are sent out. A replay sends nothing.
        self.writers = [] if run.name else list(filter(None, [*self.coordinators, self.combiner]))
        if run.is_busy():  # whoever it is may have fenced the slots before they were claimed
            raise Fenced("everything")
        self.require_current()

    def require_current(self) -> None:
        if not self.run.is_current(self.served):
            raise Fenced("the manifest")

    def offsets(self) -> dict[Place, int]:
        """How far each partition has been committed."""
        return {place: position.offset for place, position in self._positions().items()}

    def _positions(self) -> dict[Place, PartitionProgress | ReferenceData]:
        positions: dict[Place, PartitionProgress | ReferenceData] = {}
        for name, tasks in self.sources.items():
            positions |= {(name, n): p.progress for n, p in tasks.partitions.items()}
        return positions | ({POLLS: self.polls.reference} if self.polls else {})

    def wanted(self) -> dict[Place, int]:
        """The offsets of the partitions that are not paused."""
        paused = {(name, n) for name, tasks in self.sources.items() for n in tasks.paused()}
        positions = self._positions().items()
        return {place: p.offset for place, p in positions if not (place in paused or p.diverged)}

    def diverge(self, lost: Mapping[Place, int]) -> None:
        """Kafka has lost the records before these offsets. A revision will read what it has."""
        for kind, number in (
            place for place, at in self.offsets().items() if lost.get(place) == at
        ):
            log.error("Kafka has lost records that were counted", topic=kind, partition=number)
            if self.polls and (kind, number) == POLLS:
                self.polls.store(replace(self.polls.reference, diverged=True))
            else:
                partition = self.sources[kind].partitions[number]
                partition.progress = replace(partition.progress, diverged=True)
                partition.commit()

    def commit(self, fetches: Sequence[Fetch], backlog: float) -> list[bool]:
        """Returns, for each fetch, whether it was committed. The others must be fetched again."""
        committed = [self._commit(fetch) for fetch in fetches]
        for tasks in self.sources.values():
            tasks.refresh_confidences(backlog)
        return committed

    def _commit(self, fetch: Fetch) -> bool:
        """The path of one commit of events. A crash at any step counts nothing twice."""
        # 1. Go on only from the offset in Redis: refuse a gap, and drop what is repeated.
        position, (kind, number) = self._positions().get(fetch.place), fetch.place
        if position is None or position.diverged or fetch.start > position.offset:
            return False
        # 2. Stop if the record before that offset is not the one that was counted.
        if fetch.contradicts(position.offset, position.fingerprint):
            self.diverge({fetch.place: position.offset})
            return False
        if not (records := fetch.since(position.offset)):
            return True
        if self.polls and fetch.place == POLLS:
            self.polls.commit(records)
            return True
        partition = self.sources[kind].partitions[number]
        # 3. Decode the records, hash each event into a row, and file it by day and shard.
        for rejected, origin in count_records(partition, number, records, self.producer):
            if not self.run.name:
                send_rejected(self.producer, rejected, origin)
        # 4. Wait until Kafka has the rejects. After a crash they are sent again.
        self.producer.flush()
        # 5. Write the rows and the new offset to Redis in one fenced step.
        partition.commit(records[-1].offset + 1, record_fingerprint(records[-1]))
        return True

    def tick(self, caught_up: Collection[Place], backlog: float) -> None:
        """Do what time alone makes due, and keep the sealing thread at work."""
        self.require_current()
        if self.polls and POLLS in caught_up:
            self.polls.watch_roster()
            self.polls.watch_survey()
        for name, tasks in self.sources.items():
            tasks.maintain([number for kind, number in caught_up if kind == name], backlog)
        if self._sealing and self._sealing.done():
            self._sealing.result()  # its error is raised here
            self._sealing = None
        self._sealing = self._sealing or self._sealer.submit(self._seal)
        self.send()

    def _seal(self) -> None:
        busy = True
        while busy and not self._closed.is_set():
            busy = sum(tasks.seal() for tasks in self.sources.values()) > 0
            if self.combiner:
                self.combiner.step()
            for tasks in self.sources.values():
                tasks.refresh_shares()

    def close(self) -> None:
        """Waits for the sealing thread to end its step."""
        self._closed.set()
        self._sealer.shutdown()

    def send(self) -> None:
        for writer in self.writers:
            send_sealed(
                self.served.campaign, self.store, writer.lease, self.producer, self._revision
            )

    def new_em_runs(self) -> dict[str, Any]:
        return {v: run for each in self.coordinators for v, run in each.new_em_runs().items()}

    def finish(self, caught_up: Collection[Place]) -> bool:
        """Tidy up, if every source that was published has sealed its last day for good."""
        campaign, store = self.served.campaign, self.store
        begun = list(filter(has_begun, self.states.values()))
        if not begun or not self.offsets().keys() <= set(caught_up):
            return False
        if any(state.progress().sealed < campaign.end for state in begun):
            return False
        combined = store.get(COMBINED, "front", SourceProgress)
        if combined is None or combined.sealed < campaign.end:
            return False
        awaits = self.polls and (self.polls.awaits_roster or self.polls.awaits_survey)
        if awaits or not is_settled(self.run, self.served):
            return False
        if self._sealing:
            self._sealing.result()
        self.require_current()
        self.send()
        for tasks in self.sources.values():
            tasks.finish()
        return True

    def check_leases(self) -> None:
        """Raises `Fenced` if this worker is the one that is out of date. Closes it."""
        self.close()
        self.require_current()
        for tasks in self.sources.values():
            for shard in tasks.shards:
                self.store.commit(shard.lease, Change())
