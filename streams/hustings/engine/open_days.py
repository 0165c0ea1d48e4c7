"""The open days' rows, scored with the last sealed day's model."""

from collections.abc import Sequence
from datetime import date
from functools import reduce
from typing import Any

import numpy as np
import polars as pl

from hustings.engine.open_rows import OpenRows
from hustings.engine.shard import Shard
from hustings.engine.state import OpenSums, Progress, Sums
from hustings.engine.stream import homes
from hustings.store import Change
from hustings_models.arrays import Users
from hustings_models.counts import History


class OpenDays:
    """Keeps a shard's confidences and its sums for the open days fresh."""

    def __init__(self, shard: Shard) -> None:
        self._shard, self._stream = shard, shard.stream
        self.release()

    def release(self) -> None:
        """Start afresh. Before a seal, this frees the memory for it."""
        self._rows = OpenRows(self._stream, self._shard.number, self._shard.mark.folded)
        self._stale: Users | None = None
        """Whose confidences are outdated; None for everyone's."""
        self._offsets: list[int] = []
        self._summed = False

    def refresh_confidences(self, progress: Sequence[Progress]) -> None:
        """Of those who have new events or, after a seal, of everyone."""
        if (model := self._catch_up(progress)) is None:
            return
        blocks, users, self._stale = self._shard.blocks, self._stale, np.empty(0, np.uint64)
        for start in blocks.starts:
            own = None if users is None else users[homes(blocks.starts, users) == start]
            if own is None or len(own):
                self._score(model, start, own)

    def _score(self, model: Any, start: int, users: Users | None) -> None:
        stream, blocks = self._stream, self._shard.blocks
        parts = [blocks.read(start).total, *(blocks.part(start, day) for day in self._rows.days)]
        total, *days = parts if users is None else [part.only(users) for part in parts]
        history = reduce(History.then, days, History(self._rows.sealed, total))
        gone = () if users is None else users[~history.total.has(users)]  # all their posts deleted
        change = Change(
            fields={"confidences": self._confidences(model, history) if len(history.total) else {}},
            delete_fields={"confidences": list(map(str, gone))},
            expire_s=stream.expiry(self._rows.sealed, "confidences"),
        )
        stream.store.commit(self._shard.lease, change)

    def refresh_sums(self, progress: Sequence[Progress]) -> bool:
        """Did they need it?"""
        if (model := self._catch_up(progress)) is None or self._summed:
            return False
        shard = self._shard
        early = self._stream.name == "posts"  # only posts are tested for shifts by the hour
        days: dict[date, Sums] = {}
        for start in shard.blocks.starts if self._rows.days else ():
            history = shard.blocks.read(start)
            for counts in self._rows.days:
                history = history.then(shard.blocks.part(start, counts))
                sums = shard.sums(model, history, early)
                days[history.day] = days.get(history.day, Sums()) + sums
        self._stream.store.commit(shard.lease, Change({"open": OpenSums(self._rows.sealed, days)}))
        self._summed = True
        return True

    def _catch_up(self, progress: Sequence[Progress]) -> Any:
        """Returns the model to score with: None while there is none, or a seal is under way."""
        front, mark = self._stream.front(), self._shard.mark
        if front.trained is None or not front.learned == front.sealed == mark.sampled:
            return None
        if self._rows.sealed != front.sealed:
            self.release()
        if (offsets := [counted.offset for counted in progress]) != self._offsets:
            self._offsets, self._summed = offsets, False
            touched = self._rows.read(progress)
            self._stale = None if self._stale is None else np.append(self._stale, touched)
        return self._stream.served().model

    def _confidences(self, model: Any, history: History) -> dict[str, str]:
        confidences = self._stream.source.confidences(model, history)
        table = pl.from_numpy(
            confidences.astype(float).round(4), self._stream.campaign.party_ids, orient="row"
        )
        values = table.select(pl.struct(pl.all()).struct.json_encode()).to_series()
        return dict(zip(map(str, history.total.users.tolist()), values.to_list(), strict=True))
