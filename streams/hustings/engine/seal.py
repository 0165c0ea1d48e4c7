"""A seal, from top to bottom. Live, each worker runs the parts of it that it owns."""

from collections.abc import Collection, Sequence
from datetime import date
from typing import Any

from hustings.engine.calendar import DAY
from hustings.engine.lead import Lead
from hustings.engine.shard import Shard
from hustings.engine.state import COMBINED, Figures, Front
from hustings.engine.stream import Stream
from hustings.store import Change


def seal(shards: Collection[Shard], lead: Lead | None, ready: date) -> bool:
    """Take the next day as far as these parts can, if it is `ready`. Did anything happen?"""
    sampled = [shard.step(ready) for shard in shards]
    learned = lead is not None and lead.learn()
    folded = [shard.step(ready) for shard in shards]
    sealed = lead is not None and lead.seal()
    return any([*sampled, learned, *folded, sealed])


class Combiner:
    """Joins the polls and the sources, as aggregates, once every source has sealed a day."""

    def __init__(self, streams: Sequence[Stream]) -> None:
        self._streams, self._store = streams, streams[0].store
        self.lease = self._store.claim(COMBINED)
        eve = streams[0].calendar.eve
        self.sealed = (self._store.get(COMBINED, "front", Front) or Front(eve, eve)).sealed

    def step(self) -> bool:
        from hustings.engine.combined import Blend, combine

        visits = self._streams[-1]
        start, last = self.sealed + DAY, min(stream.front().sealed for stream in self._streams)
        if start > last:
            return False
        days = zip(
            *(s.sealed((start - s.calendar.first).days) for s in self._streams), strict=False
        )
        blend, joined = self._store.get(COMBINED, "blend", Blend), []
        for figures in days:
            self.sealed = day = figures[0].day
            shares: Any = {s.name: f.shares for s, f in zip(self._streams, figures, strict=True)}
            estimate = combine(visits.campaign, blend, day, visits.known(day), shares)
            blend = estimate.track
            joined.append(Figures(day, estimate.shares, tables=estimate.tables))
        put = {"front": Front(self.sealed, self.sealed), "blend": blend}
        self._store.commit(self.lease, Change(put, {"sealed": joined}))
        return True
