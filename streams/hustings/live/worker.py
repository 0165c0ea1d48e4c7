"""What a worker owns, and what it does when something fails: it drops all and reads Redis again."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from time import monotonic
from typing import Any, TypeAlias

import structlog
from kafka.errors import KafkaError

from hustings.campaign import Campaign, SourceName
from hustings.engine.seal import Combiner
from hustings.engine.state import COMBINED, Broken, Front
from hustings.live import topics
from hustings.live.briefing import Briefing
from hustings.live.desk import Desk
from hustings.live.outbox import send_sealed
from hustings.live.run import Run
from hustings.live.sender import Sender
from hustings.live.surroundings import REDIS_ERRORS, outage
from hustings.store import Change, Fenced

Place: TypeAlias = tuple[str, int]
"""A kind of topic, and a partition of it."""

SEALING_TURN_S = 0.5
"""A backlog of days is sealed in turns of this length, between which events are counted."""
FENCED_WAIT_S = 2.0
"""Longer than a heartbeat, so that a worker which lost its partitions hears of it first."""
LONGEST_WAIT_S = 5.0

log = structlog.get_logger()


@dataclass(frozen=True)
class Fetch:
    """A partition's records from offset `start` on."""

    place: Place
    start: int
    records: Sequence[Any] = field(repr=False)


class Holdings:
    """All that a worker holds in memory. Making it claims the slots, fencing earlier owners."""

    def __init__(self, run: Run, key: str, assigned: Collection[Place], sender: Sender) -> None:
        self.run, self.sender = run, sender
        self.streams = run.streams(key)
        self.briefing = Briefing(run, self.streams, sender) if ("polls", 0) in assigned else None
        self.desks = {
            str(name): Desk(stream, [p for kind, p in assigned if kind == name], sender, run.name)
            for name, stream in self.streams.items()
        }
        combines = run.campaign.polls and (run.campaign.sources[0], 0) in assigned
        self.combiner = Combiner(list(self.streams.values())) if combines else None

    def offsets(self) -> dict[Place, int]:
        offsets = {("polls", 0): self.briefing.context.offset} if self.briefing else {}
        for name, desk in self.desks.items():
            offsets |= {(name, n): p.progress.offset for n, p in desk.partitions.items()}
        return offsets

    def wanted(self) -> dict[Place, int]:
        wanted = {("polls", 0): self.briefing.context.offset} if self.briefing else {}
        for name, desk in self.desks.items():
            wanted |= {(name, number): offset for number, offset in desk.wanted().items()}
        return wanted

    def apply(self, fetch: Fetch) -> bool:
        """False if something is missing before it, so that it must be fetched again."""
        offset = self.offsets().get(fetch.place)
        if offset is None or fetch.start > offset:
            return False
        records = fetch.records
        if records[0].offset < offset:
            records = [record for record in records if record.offset >= offset]
        kind, number = fetch.place
        if records and kind in self.desks:
            self.desks[kind].count(number, records)
        elif records and self.briefing:
            self.briefing.read(records)
        return True

    def tick(self, caught_up: Collection[Place]) -> bool:
        """Returns whether more sealing is waiting."""
        if self.briefing and ("polls", 0) in caught_up:
            self.briefing.watch_roster()
        deadline = monotonic() + SEALING_TURN_S
        busy = True
        while busy and monotonic() < deadline:
            busy = sum(desk.seal() for desk in self.desks.values()) > 0
        if self.combiner:
            self.combiner.step()
        for name, desk in self.desks.items():
            desk.tend([number for kind, number in caught_up if kind == name])
        self.send()
        return busy

    def send(self) -> None:
        leases = [desk.leader.lead.lease for desk in self.desks.values() if desk.leader]
        leases += [self.combiner.lease] if self.combiner else []
        for lease in leases if not self.run.name else ():
            send_sealed(self.run.campaign, self.run.store, lease, self.sender)

    def check_leases(self) -> None:
        """Raises `Fenced` if this worker is the one that is out of date."""
        for desk in self.desks.values():
            for shard in desk.shards:
                self.run.store.commit(shard.lease, Change())


class Worker:
    """Not thread-safe: one thread calls its methods, while others only read its attributes."""

    def __init__(self, campaign: Campaign, name: str | None, key: str) -> None:
        self.campaign, self._name, self._key = campaign, name, key
        self.holdings: Holdings | None = None
        self.wanted: dict[Place, int] = {}
        self.offsets: dict[Place, int] = {}
        self._assigned: Collection[Place] | None = None
        self._couriers: dict[SourceName, Any] = {}
        self._sender: Sender | None = None
        self._run: Run | None = None
        self._resume_at, self._wait_s = 0.0, 0.0

    def assign(self, assigned: Collection[Place] | None) -> None:
        """None while the group is rebalancing."""
        self._release()
        self._assigned, self._resume_at = assigned, 0.0

    def attempt(self, work: Callable[..., Any], *arguments: Any) -> Any:
        """The work's result, or None if it has to wait. Either way no event is skipped."""
        if self._assigned is None or monotonic() < self._resume_at:
            return None
        try:
            holdings = self.holdings = self.holdings or self._take_up(self._assigned)
            try:
                result = work(holdings, *arguments)
            except Broken as error:
                holdings.check_leases()
                log.warning("rebuilding from the topics", cause=str(error))
                topics.require_whole(self.campaign)
                holdings.run.drop()
                raise Fenced("everything") from error
            self.wanted, self.offsets, self._wait_s = holdings.wanted(), holdings.offsets(), 0.0
            return result
        except Fenced as error:
            log.info("state changed under this worker; reading it again", slot=str(error))
            self._pause(FENCED_WAIT_S)
        except (KafkaError, *REDIS_ERRORS) as error:
            self._wait_s = min(max(2 * self._wait_s, 0.25), LONGEST_WAIT_S)
            log.warning("paused", cause=outage(error), seconds=self._wait_s)
            self._pause(self._wait_s)
            self._disconnect()
        return None

    def close(self) -> None:
        self._release()
        self._disconnect()

    def _take_up(self, assigned: Collection[Place]) -> Holdings:
        run = self._run = self._run or Run(self.campaign, self._name)
        run.begin(self._key, topics.require(self.campaign))
        self._sender = self._sender or Sender(self.campaign, patience_s=10)
        holdings = Holdings(run, self._key, assigned, self._sender)
        for source in self.campaign.sources:
            if (source, 0) in assigned and self.campaign.alerts.subscribers and not self._name:
                from hustings.alerts import Courier

                self._couriers[source] = Courier(self.campaign, run.store, source)
                self._couriers[source].start()
        log.info("working", partitions=[f"{kind} {number}" for kind, number in sorted(assigned)])
        return holdings

    def _pause(self, seconds: float) -> None:
        self._release()
        self._resume_at = monotonic() + seconds

    def _release(self) -> None:
        self.holdings, self.wanted = None, {}
        while self._couriers:
            self._couriers.popitem()[1].stop()

    def _disconnect(self) -> None:
        if self._sender:
            self._sender.close()
        self._sender = self._run = None


def finished(holdings: Holdings, caught_up: Collection[Place]) -> bool:
    """Has every source that was published sealed its last day, and has all been read and sent?"""
    campaign, store = holdings.run.campaign, holdings.run.store
    begun = [s for s in holdings.streams.values() if any(p.offset for p in s.all_progress())]
    if not begun or not holdings.offsets().keys() <= set(caught_up):
        return False
    if any(stream.front().sealed < campaign.end for stream in begun):
        return False
    if campaign.polls and len(begun) == len(holdings.streams):
        combined = store.get(COMBINED, "front", Front)
        if combined is None or combined.sealed < campaign.end:
            return False
    holdings.send()
    for desk in holdings.desks.values():
        desk.finish()
    return True
