"""One source of one run: its settings, its method, and a view of its state in the store."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date
from importlib import import_module
from typing import Any, cast

import numpy as np
import polars as pl

from hustings.campaign import Campaign, SourceName
from hustings.engine.calendar import Calendar
from hustings.engine.context import Context
from hustings.engine.election import polls_by
from hustings.engine.ledger import Ledger
from hustings.engine.pseudonyms import Pseudonyms
from hustings.engine.shifts import Alert
from hustings.engine.source import AnySource, Known, Lesson
from hustings.engine.state import CONTEXT, Figures, Front, Mark, Progress, Served, Trail
from hustings.store import Store
from hustings_models.arrays import Users
from hustings_models.counts import Counts, History


class Stream:
    """Events arrive in partitions, however they were keyed. Users live in shards, by pseudonym."""

    def __init__(
        self,
        campaign: Campaign,
        name: SourceName,
        store: Store,
        key: str,
        partitions: int = 1,
        shards: int = 1,
    ) -> None:
        self.campaign, self.name, self.store = campaign, name, store
        self.partitions, self.shards = partitions, shards
        self.calendar = Calendar.of(campaign)
        self.pseudonyms = Pseudonyms(key, name)
        package = import_module(f"hustings.engine.{name}")
        self.source: AnySource = package.source(campaign, self.pseudonyms)
        _, model, track = self.source.types
        self.served_type: type[Served[Any]] = cast(Any, Served)[model]
        self._trail_type: type[Trail[Any]] = cast(Any, Trail)[track]
        self._cache: dict[str, tuple[object, Any]] = {}

    def partition_slot(self, partition: int) -> str:
        return f"{self.name}.p{partition}"

    def shard_slot(self, shard: int) -> str:
        return f"{self.name}.s{shard}"

    def progress(self, partition: int) -> Progress:
        stored = self.store.get(self.partition_slot(partition), "progress", Progress)
        return stored or Progress(self.calendar.eve)

    def all_progress(self) -> list[Progress]:
        return [self.progress(partition) for partition in range(self.partitions)]

    def closed(self) -> date:
        """The last day that every partition is past."""
        return min(self.calendar.closed(progress.watermark) for progress in self.all_progress())

    def mark(self, shard: int) -> Mark:
        eve = self.calendar.eve
        return self.store.get(self.shard_slot(shard), "mark", Mark) or Mark(eve, eve)

    def marks(self) -> list[Mark]:
        return [self.mark(shard) for shard in range(self.shards)]

    def starts(self, shard: int) -> list[int]:
        """The pseudonyms at which a shard's blocks begin."""
        return self.store.get(self.shard_slot(shard), "starts", list[int]) or [0]

    def history(self, shard: int, start: int) -> History:
        stored = self.store.get(self.shard_slot(shard), history_key(start), History)
        return stored or History(self.calendar.eve, Counts.empty())

    def histories(self, users: Users | None = None) -> list[History]:
        """Of these users or of everyone, in parts that are never empty."""
        starts = list(map(self.starts, range(self.shards)))
        parts: list[History] = []
        for shard, own in enumerate(starts):
            if users is not None:
                own = np.unique(homes(own, users[users % self.shards == shard])).tolist()
            blocks = (self.history(shard, start) for start in own)
            parts += blocks if users is None else [block.only(users) for block in blocks]
        if starts != list(map(self.starts, range(self.shards))):  # one was split meanwhile
            return self.histories(users)
        return [part for part in parts if len(part.total)]

    def expiry(self, day: date, *keys: str) -> dict[str, int]:
        """What is written about single users on the last day is kept only for a while."""
        seconds = self.campaign.keep_days * 86400
        return dict.fromkeys(keys if day == self.calendar.last else (), seconds)

    def front(self) -> Front:
        eve = self.calendar.eve
        return self.store.get(self.name, "front", Front) or Front(eve, eve)

    def served(self) -> Served[Any]:
        """An unchanged model stays the same object, by which its scores are remembered."""

        def read() -> Served[Any]:
            stored = self.store.get(self.name, "served", self.served_type)
            found = stored or Served(self.calendar.eve, None)
            return replace(found, model=self._cached("model", found.since, lambda: found.model))

        served: Served[Any] = self._cached("served", self.front().learned, read)
        return served

    def lesson(self) -> Lesson[Any, Any] | None:
        learner = self.store.get(self.name, "learner", self.source.types[0])
        served = self.served()
        return None if learner is None else Lesson(learner, served.model, served.version)

    def trail(self) -> Trail[Any]:
        return self.store.get(self.name, "trail", self._trail_type) or Trail()

    def sealed(self, start: int = 0) -> list[Figures]:
        """Each sealed day, from the calendar's first."""
        return self.store.items(self.name, "sealed", Figures, start)

    def alerts(self, start: int = 0) -> list[Alert]:
        return self.store.items(self.name, "alerts", dict, start)

    def ledger(self) -> Ledger:
        taken_back = [mark.ledger for mark in self.marks()]  # read first: it follows the counting
        return sum([*taken_back, *(progress.ledger for progress in self.all_progress())], Ledger())

    def context(self) -> Context:
        def read() -> Context:
            return self.store.get(CONTEXT, "context", Context) or Context()

        context: Context = self._cached("context", self.store.get(CONTEXT, "stamp", str), read)
        return context

    def forgotten(self) -> Users:
        return np.array(self.context().forgotten.get(self.name, []), np.uint64)

    def known(self, day: date) -> Known:
        """What was known when `day` sealed or, if it has not, what is known now."""
        context = self.context()
        pin = context.pin(self.name, day)
        roster, polls = context.roster(pin), context.polls_before(pin)
        published = (polls["published"] <= day).sum()
        version = max((o for o in context.rosters if pin is None or o < pin), default=None)
        return Known(
            self._cached("roster", version, lambda: self._pseudonymous(roster)),
            self._cached("polls", published, lambda: polls_by(self.campaign, polls, day)),
        )

    def _pseudonymous(self, roster: pl.DataFrame) -> pl.DataFrame:
        party = pl.col("party").cast(pl.Enum(self.campaign.party_ids), strict=False)
        roster = roster.with_columns(party.to_physical().cast(pl.Int32)).drop_nulls("party")
        both = [roster.with_columns(user=self.pseudonyms(roster[by])) for by in ("account", "id")]
        return pl.concat(both).drop_nulls("user").unique("user", keep="first", maintain_order=True)

    def _cached(self, name: str, stamp: object, read: Callable[[], Any]) -> Any:
        if name not in self._cache or self._cache[name][0] != stamp:
            self._cache[name] = stamp, read()
        return self._cache[name][1]


def history_key(start: int) -> str:
    return f"history:{start:016x}"


def homes(starts: list[int], users: Users) -> Users:
    """The start of each user's block."""
    bounds = np.array(starts, np.uint64)
    return bounds[np.searchsorted(bounds, users, "right") - 1]
