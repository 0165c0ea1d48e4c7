"""All that a worker holds of a run, and the work that it does with it."""

from collections.abc import Collection, Sequence
from time import monotonic

from hustings.engine.seal import Combiner
from hustings.engine.state import COMBINED, Front
from hustings.live.briefing import Briefing
from hustings.live.desk import Desk
from hustings.live.gathering import Fetch, Place
from hustings.live.outbox import send_sealed
from hustings.live.run import Run
from hustings.live.sender import Sender
from hustings.store import Change

SEALING_TURN_S = 0.5
"""A backlog of days is sealed in turns of this length, between which events are counted."""


class Holdings:
    """Making one claims the slots, fencing earlier owners."""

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

    def count(self, fetches: Sequence[Fetch], backlog: float) -> list[bool]:
        """Which of them were applied. Something is missing before the others."""
        applied = [self._apply(fetch) for fetch in fetches]
        for desk in self.desks.values():
            desk.refresh(backlog)
        return applied

    def _apply(self, fetch: Fetch) -> bool:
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

    def tick(self, caught_up: Collection[Place], backlog: float) -> bool:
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
            desk.tend([number for kind, number in caught_up if kind == name], backlog)
        self.send()
        return busy

    def send(self) -> None:
        leases = [desk.leader.lead.lease for desk in self.desks.values() if desk.leader]
        leases += [self.combiner.lease] if self.combiner else []
        for lease in leases if not self.run.name else ():
            send_sealed(self.run.campaign, self.run.store, lease, self.sender)

    def finish(self, caught_up: Collection[Place]) -> bool:
        """Tidy up, if every source that was published has sealed its last day and all is read."""
        campaign, store = self.run.campaign, self.run.store
        begun = [s for s in self.streams.values() if any(p.offset for p in s.all_progress())]
        if not begun or not self.offsets().keys() <= set(caught_up):
            return False
        if any(stream.front().sealed < campaign.end for stream in begun):
            return False
        if campaign.polls and len(begun) == len(self.streams):
            combined = store.get(COMBINED, "front", Front)
            if combined is None or combined.sealed < campaign.end:
                return False
        self.send()
        for desk in self.desks.values():
            desk.finish()
        return True

    def check_leases(self) -> None:
        """Raises `Fenced` if this worker is the one that is out of date."""
        for desk in self.desks.values():
            for shard in desk.shards:
                self.run.store.commit(shard.lease, Change())
