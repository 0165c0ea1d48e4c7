"""A worker's recovery: when anything fails or changes, it drops its state and rereads Redis."""

from collections.abc import Callable, Collection
from time import monotonic
from typing import Any

import structlog
from kafka.errors import KafkaError

from hustings.alerts import Dispatcher
from hustings.campaign import Campaign, SourceName
from hustings.engine.state_schema import InconsistentState
from hustings.live.config import REDIS_ERRORS, outage
from hustings.live.kafka import topics
from hustings.live.kafka.producer import Producer
from hustings.live.run import Run
from hustings.live.worker.assignment import POLLS, Assignment
from hustings.live.worker.batching import Place
from hustings.live.worker.reviser import Reviser
from hustings.store import Fenced

FINISH_EVERY_S = 0.5
FENCED_WAIT_S = 2.0
"""Longer than a heartbeat, so that a worker which lost its partitions hears of it first."""
LONGEST_WAIT_S = 5.0
OUTAGES = KafkaError, *REDIS_ERRORS

log = structlog.get_logger()


class Worker:
    """Not thread-safe: one thread calls its methods, while others only read its attributes."""

    def __init__(self, campaign: Campaign, name: str | None, key: str) -> None:
        self.campaign, self._name, self._key = campaign, name, key
        self.assignment: Assignment | None = None
        self.reviser: Reviser | None = None
        self.wanted: dict[Place, int] = {}
        self.offsets: dict[Place, int] = {}
        self._assigned: Collection[Place] | None = None
        self._dispatchers: dict[SourceName, Dispatcher] = {}
        self._producer: Producer | None = None
        self._run: Run | None = None
        self._resume_at = self._wait_s = self._finish_at = 0.0

    def assign(self, assigned: Collection[Place] | None) -> None:
        """None while the group is rebalancing."""
        self._release()
        self._assigned, self._resume_at = assigned, 0.0

    def attempt(self, work: Callable[..., Any], *arguments: Any) -> Any:
        """The work's result, or None if it has to wait. Either way no event is skipped."""
        if self._assigned is None or monotonic() < self._resume_at:
            return None
        if self.reviser and self.reviser.failure:
            raise self.reviser.failure
        try:
            assignment = self.assignment = self.assignment or self._take_up(self._assigned)
            try:
                result = work(assignment, *arguments)
            except InconsistentState as error:
                assignment.check_leases()
                log.warning("rebuilding from the topics", cause=str(error))
                topics.require_whole(self.campaign)
                assignment.run.drop()
                raise Fenced("everything") from error
            except (Fenced, *OUTAGES):
                raise
            except Exception:
                assignment.check_leases()  # a Redis that goes back in mid-turn can cause any error
                raise
            self.wanted, self.offsets, self._wait_s = assignment.wanted(), assignment.offsets(), 0.0
            return result
        except Fenced as error:
            log.info("state changed under this worker; reading it again", slot=str(error))
            self._pause(FENCED_WAIT_S)
        except OUTAGES as error:
            self._wait_s = min(max(2 * self._wait_s, 0.25), LONGEST_WAIT_S)
            log.warning("paused", cause=outage(error), seconds=self._wait_s)
            self._pause(self._wait_s)
            self._disconnect()
        except Exception:
            self.assign(None)  # what is held may be half changed, and must never be committed
            raise
        return None

    def interrupt(self) -> None:
        """Kafka does not answer. Starting afresh keeps the outage from passing for idleness."""
        self._pause(0)

    def finished(self, assignment: Assignment, caught_up: Collection[Place]) -> bool:
        if monotonic() < self._finish_at:
            return False
        self._finish_at = monotonic() + FINISH_EVERY_S
        return assignment.finish(caught_up) and all(c.is_done() for c in self._dispatchers.values())

    def close(self) -> None:
        self.assign(None)
        self._disconnect()
        if self.reviser:
            self.reviser.stop(LONGEST_WAIT_S)

    def _take_up(self, assigned: Collection[Place]) -> Assignment:
        run = self._run = self._run or Run(self.campaign, self._name)
        if run.is_busy():
            raise Fenced("everything")
        run.begin(self._key, topics.require(self.campaign))
        self._producer = self._producer or Producer(self.campaign, patience_s=10)
        assignment = Assignment(run, self._key, assigned, self._producer)
        for slot in (writer.lease.slot for writer in assignment.writers):
            self._dispatchers[slot] = Dispatcher(self.campaign, assignment.store, slot)
            self._dispatchers[slot].start()
        if POLLS in assigned:
            self.reviser = self.reviser or Reviser(self.campaign, self._name, self._key)
        elif self.reviser:
            self.reviser.stop()
            self.reviser = None
        log.info("working", partitions=[f"{kind} {number}" for kind, number in sorted(assigned)])
        return assignment

    def _pause(self, seconds: float) -> None:
        self._release()
        self._resume_at = monotonic() + seconds

    def _release(self) -> None:
        assignment, self.assignment, self.wanted = self.assignment, None, {}
        if assignment:
            assignment.close()
        while self._dispatchers:
            self._dispatchers.popitem()[1].stop()

    def _disconnect(self) -> None:
        if self._producer:
            self._producer.close()
        self._producer = self._run = None
