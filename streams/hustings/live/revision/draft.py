"""A revision from top to bottom. Until its last commit, nobody reads what it has written."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from datetime import UTC, date, datetime
from math import inf
from time import monotonic

import polars as pl
from msgspec import structs

from hustings.campaign import SourceName
from hustings.engine.calendar import DAY
from hustings.engine.reference_data import ReferenceData
from hustings.engine.shifts import Alert, HourlyState
from hustings.engine.shifts.alert import slot_of
from hustings.engine.state_schema import COMBINED, REFERENCE, DayResult
from hustings.inputs import read_roster
from hustings.live import published
from hustings.live.kafka import topics
from hustings.live.kafka.control import Forget
from hustings.live.kafka.producer import Producer
from hustings.live.manifest import RevisionRow
from hustings.live.recorded import recorded_reference
from hustings.live.revision import checkpoint
from hustings.live.revision.alerts import from_seal, reconcile
from hustings.live.revision.plan import POLLS, Plan
from hustings.live.revision.replay import SourceReplay
from hustings.live.run import Run
from hustings.results.estimates import ORDER, estimates
from hustings.sources.combined import Combiner
from hustings.store import Change, Lease
from hustings.store.memory import MemoryStore
from hustings.store.overlay import OverlayStore
from hustings.store.spill import Spill

SHORT_ROUND_S = 2
"""The workers pause for the last round of catching up, so rounds go on while they get shorter."""


def revise(run: Run, key: str, proceed: Callable[[], None]) -> int | None:
    """Returns the revision's number, or None if there was no cause after all."""
    # 1. Take the right to revise from any other worker, and delete what it left.
    lease, generation = run.new_generation()
    plan = Plan.of(run.campaign, run.served(key))
    if not plan.causes:
        return None
    with closing(Spill(0)) as spill, closing(Producer(run.campaign, patience_s=10)) as producer:
        # 2. Start from each source's checkpoint, or else from nothing.
        draft = Draft(run, key, plan, generation, spill, producer, proceed)
        try:
            # 3. Replay the topics as far as the served state has got, which goes on moving.
            before_s = inf
            while SHORT_ROUND_S < (took_s := _timed(draft.catch_up)) < 0.8 * before_s:
                before_s = took_s
            # 4. Stop the served state, catch up with the rest, and swap in one commit.
            with run.alone():
                run.store.commit(lease, Change())
                plan.served.fence()
                draft.catch_up()
                draft.swap(lease)
        except Exception:
            draft.check_leases()  # state that is deleted in mid-step can cause any error
            raise
    # 5. Delete the state that was served.
    run.sweep(generation)
    return draft.manifest.revision


class Draft:
    """The rows of a whole campaign would not fit in Redis, so the partitions' slots stay in memory
    and temporary files until only the open days are left."""

    def __init__(
        self,
        run: Run,
        key: str,
        plan: Plan,
        generation: int,
        spill: Spill,
        producer: Producer,
        proceed: Callable[[], None],
    ) -> None:
        self._run, self._plan, old = run, plan, plan.served.manifest
        last = (
            old.revision if run.name else max(old.revision, published.last_revision(run.campaign))
        )
        self._resends_all = old.rebuilt or last > old.revision  # Redis has lost revisions
        fresh = run.new_manifest(key, topics.require(run.campaign) | old.topics)
        self.manifest = replace(fresh, generation=generation, revision=last + 1)
        self._redis = run.store.of_generation(generation, is_served=False)
        self._store = OverlayStore(self._redis, MemoryStore(spill), _is_partition)
        self._leases = {REFERENCE: self._store.claim(REFERENCE)}
        self._reference = self._latest_reference(producer)
        self._store.commit(self._leases[REFERENCE], self._reference.change())
        self._states = self.manifest.states(run.campaign, self._store, key)
        bases = {name: self._restore(name) for name in self._states}
        self._sources = {
            name: SourceReplay(state, producer, run.name, self.manifest.revision, proceed)
            for name, state in self._states.items()
        }
        self._combiner = Combiner(list(self._states.values()))
        self._unread = dict(bases)
        for name, source in self._sources.items():
            self._leases |= {shard.lease.slot: shard.lease for shard in source.shards}
            self._leases[name] = source.coordinator.lease
        self._leases[COMBINED] = self._combiner.lease

    def catch_up(self) -> None:
        for name, source in self._sources.items():
            served = self._plan.served.states.get(name)
            if base := self._unread.pop(name, None):
                source.resume(self._plan.offsets(name, base), self._plan.partitions[name])
            sealed = served.progress().sealed if served else date.max
            source.read(served.partitions_progress() if served else ())
            source.seal(sealed)
            source.refresh()
        self._combiner.step()

    def swap(self, lease: Lease) -> None:
        reference = self._reference
        for name, source in self._sources.items():
            self._move_partitions(source)
            day = source.state.calendar.eve
            while (day := day + DAY) <= source.coordinator.progress.sealed:
                reference = reference.with_barrier(name, day, reference.offset)
        self._store.commit(self._leases[REFERENCE], reference.change())
        # The combined log is rewritten last, because every outbox reads its revised alerts.
        changes = {slot: self._changes(slot) for slot in (*self._sources, COMBINED)}
        for slot, changed in changes.items():
            self._store.commit(self._leases[slot], self._outbox(slot, changed))
        self.check_leases()
        self._redis.expose({*self._plan.served.slots(), *self._leases})
        rows = list(self._rows(changes))
        self._run.store.commit(lease, Change({"charter": self.manifest}, {"revisions": rows}))

    def check_leases(self) -> None:
        """Raises `Fenced` if Redis has lost any of the draft, or another revision has begun."""
        for lease in self._leases.values():
            self._redis.commit(lease, Change())

    def _latest_reference(self, producer: Producer) -> ReferenceData:
        """Without barriers, so that every day knows all of it."""
        run, reference = self._run, self._plan.reference
        if not self._plan.keeps_reference():
            served, reference = reference, recorded_reference(run.campaign)
            if run.name and run.campaign.roster:
                reference = reference.under(read_roster(run.campaign))
            for source, users in served.forgotten.items():  # Kafka may have lost the record
                for user in set(users) - set(reference.forgotten.get(source, ())):
                    reference = reference.with_forgotten({source: user}, self.manifest.check)
                    producer.control("polls", Forget({source: user}, self.manifest.check))
            producer.flush()
        return structs.replace(reference, barriers={})

    def _restore(self, name: SourceName) -> date | None:
        if base := self._plan.base(name):
            served, lease = self._plan.served.states[name], self._store.claim(name)
            checkpoint.restore(served, base, self._plan.served.store, self._redis)
            days = [result for result in served.sealed() if result.day <= base]
            alerts = [a for a in served.alerts() if from_seal(a) and a["day"] <= str(base)]
            self._store.commit(lease, Change(append={"sealed": days, "alerts": alerts}))
        return base

    def _move_partitions(self, source: SourceReplay) -> None:
        for number, partition in enumerate(source.partitions):
            slot = source.state.partition_slot(number)
            lease = self._leases[slot] = self._redis.claim(slot)
            for key in set(self._store.keys(slot)) - {"progress"}:
                rows = self._store.items(slot, key, pl.DataFrame)
                self._redis.commit(lease, Change(append={key: rows}))
            self._redis.commit(lease, Change({"progress": partition.progress}))

    def _changes(self, slot: str) -> dict[date, float | None]:
        """The days whose estimates differ, each with its largest change in a share."""
        served = self._plan.served
        old = estimates(served.campaign, slot, served.store.items(slot, "sealed", DayResult))
        new = estimates(self._run.campaign, slot, self._store.items(slot, "sealed", DayResult))
        both = old.join(new, ORDER, "full", coalesce=True, suffix="_new")
        figures = (name for name in old.columns if name not in ORDER)
        differs = pl.any_horizontal(pl.col(n).ne_missing(pl.col(f"{n}_new")) for n in figures)
        change = (pl.col("share") - pl.col("share_new")).abs().max()
        return dict(both.filter(differs).group_by("day").agg(change).iter_rows())

    def _outbox(self, slot: str, changed: dict[date, float | None]) -> Change:
        """Estimates go out again from the first day that changed, and alerts only if new."""
        served, days = self._plan.served.store, self._store.items(slot, "sealed", DayResult)
        days_sent, alerts_sent = served.get(slot, "sent", tuple[int, int]) or (0, 0)
        announced = {result.day for result in served.items(slot, "sealed", DayResult)[:days_sent]}
        current = set() if self._resends_all else announced - changed.keys()
        same = next((at for at, result in enumerate(days) if result.day not in current), len(days))
        log: list[Alert] = served.items(slot, "alerts", dict)
        if self._resends_all:  # the topic knows better than Redis what has gone out
            gone = [a for a in published.sent_alerts(self._run.campaign) if slot_of(a) == slot]
            ids = {alert["id"] for alert in gone}
            log, alerts_sent = gone + [a for a in log if a["id"] not in ids], len(gone)
        sent, owed = reconcile(
            *(self._run.campaign, log, alerts_sent),
            self._store.items(slot, "alerts", dict),
            days[-1].day if days else date.min,
            self.manifest.revision,
            self._store.items(COMBINED, "alerts", dict),
        )
        hourly = served.get(slot, "vigil", HourlyState)
        put = {"sent": (same, len(sent))} | ({"vigil": hourly} if hourly else {})
        return Change(put, {"alerts": [*sent, *owed]}, delete=["alerts"])

    def _rows(self, changes: dict[str, dict[date, float | None]]) -> Iterator[RevisionRow]:
        causes, now = self._plan.causes, datetime.now(UTC).replace(microsecond=0)
        polls = [replace(c, source=COMBINED) for c in causes if c.cause == POLLS]
        for cause in dict.fromkeys([*causes, *polls]):
            later = (by for day, by in changes.get(cause.source, {}).items() if day >= cause.day)
            largest = max(filter(None, later), default=0.0)
            yield RevisionRow(
                now,
                cause.day,
                cause.source,
                cause.cause,
                cause.events,
                largest,
                self.manifest.revision,
            )


def _timed(job: Callable[[], None]) -> float:
    started = monotonic()
    job()
    return monotonic() - started


def _is_partition(slot: str) -> bool:
    return bool(re.search(r"\.p\d+$", slot))
