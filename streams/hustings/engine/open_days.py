"""Provisional figures: the open days' rows, scored with the last sealed day's model."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date

import numpy as np
import polars as pl

from hustings.engine.calendar import DAY
from hustings.engine.count import day_of
from hustings.engine.fold import fold, settle
from hustings.engine.shard import Shard
from hustings.engine.state import Figures, OpenSums, Progress, Sums
from hustings.engine.stream import Stream
from hustings.store import Change
from hustings_models.arrays import Users
from hustings_models.counts import History

DAYS_SHOWN = 2
"""Two days are open during the grace period."""


@dataclass
class Copy:
    """What has been read of one partition's rows for a day."""

    merged: int = 0
    rows: list[pl.DataFrame] = field(default_factory=list)
    loose: list[pl.DataFrame] = field(default_factory=list)


class OpenRows:
    """A shard's copy of its open rows, kept up to date by reading only what is new."""

    def __init__(self, stream: Stream, shard: int) -> None:
        self._stream, self._shard = stream, shard
        self._copies: defaultdict[date, defaultdict[int, Copy]] = defaultdict(
            lambda: defaultdict(Copy)
        )

    def read(self, progress: Sequence[Progress], sealed: date) -> list[pl.DataFrame]:
        """Returns the new rows. One may be read twice, which settling undoes."""
        store, new = self._stream.store, []
        for day in [day for day in self._copies if day <= sealed]:
            del self._copies[day]
        for partition, counted in enumerate(progress):
            slot = self._stream.partition_slot(partition)
            for key, (merged, loose) in counted.chunks.items():
                day = day_of(key)
                if key != f"{day}:{self._shard}" or not sealed < day <= sealed + DAYS_SHOWN * DAY:
                    continue
                copy = self._copies[day][partition]
                if merged > copy.merged:
                    frames = store.items(slot, f"rows:{key}", pl.DataFrame, copy.merged)
                    copy.merged += len(frames)
                    copy.rows, copy.loose = _compact(copy.rows + frames), []
                    new += frames
                if loose > len(copy.loose):
                    frames = store.items(slot, f"loose:{key}", pl.DataFrame, len(copy.loose))
                    copy.loose += frames
                    new += frames
        return new

    def days(self, sealed: date) -> Iterator[tuple[date, list[pl.DataFrame]]]:
        """Every day from the first open one to the last with rows."""
        for ahead in range(1, (max(self._copies, default=sealed) - sealed).days + 1):
            copies: dict[int, Copy] = self._copies.get(sealed + ahead * DAY, {})
            yield sealed + ahead * DAY, [f for c in copies.values() for f in (*c.rows, *c.loose)]


class OpenDays:
    """Keeps a shard's confidences and its sums for the open days fresh."""

    def __init__(self, shard: Shard) -> None:
        self._shard, self._stream = shard, shard.stream
        self._rows = OpenRows(shard.stream, shard.number)
        self._scored: date | None = None
        self._summed: date | None = None
        self._touched: list[pl.Series] = []
        self._offsets: list[int] = []

    def refresh_confidences(self, progress: Sequence[Progress]) -> bool:
        """Of those who have new events or, after a seal, of everyone."""
        if not self._catch_up(progress):
            return False
        sealed = self._shard.mark.folded
        if self._scored == sealed and not self._touched:
            return False
        users = pl.concat(self._touched).unique().to_numpy() if self._scored == sealed else None
        self._scored, self._touched = sealed, []
        history = self._shard.history if users is None else self._shard.history.only(users)
        *_, history = history, *self._histories(history, users)
        if len(history.total):
            finished = sealed == self._stream.calendar.last
            expire = {"confidences": self._stream.campaign.keep_days * 86400} if finished else {}
            change = Change(fields={"confidences": self._confidences(history)}, expire_s=expire)
            self._stream.store.commit(self._shard.lease, change)
        return True

    def refresh_sums(self, progress: Sequence[Progress]) -> bool:
        sealed = self._shard.mark.folded
        if not self._catch_up(progress) or self._summed == sealed:
            return False
        self._summed, model = sealed, self._stream.served().model
        keys = [key for counted in progress for key in counted.chunks]
        last = min(max(map(day_of, keys), default=sealed), sealed + DAYS_SHOWN * DAY)
        histories = self._histories(self._shard.history, None, last)
        early = self._stream.name == "posts"  # only posts are tested for shifts by the hour
        days = {history.day: self._shard.sums(model, history, early) for history in histories}
        self._stream.store.commit(self._shard.lease, Change({"open": OpenSums(sealed, days)}))
        return True

    def _catch_up(self, progress: Sequence[Progress]) -> bool:
        """False while there is no model, or a seal is under way."""
        front = self._stream.front()
        if front.trained is None or not front.learned == front.sealed == self._shard.mark.folded:
            return False
        self._touched += [rows["user"] for rows in self._rows.read(progress, front.sealed)]
        offsets = [counted.offset for counted in progress]
        if offsets != self._offsets:
            self._offsets, self._summed = offsets, None
        return True

    def _histories(
        self, history: History, users: Users | None, last: date | None = None
    ) -> Iterator[History]:
        shard, model = self._shard, self._stream.served().model
        days = dict(self._rows.days(history.day))
        while history.day < (last or max(days, default=history.day)):
            rows = pl.concat(days.get(history.day + DAY) or [shard.no_rows])
            if users is not None:  # deletions are filed under user 0
                rows = rows.filter(
                    pl.col("user").is_in(pl.Series(np.append(users, np.uint64(0))).implode())
                )
            counts = fold(self._stream, shard.number, settle(rows)[0], model, history.day + DAY)
            history = history.then(counts if users is None else counts.only(users))
            yield history

    def _confidences(self, history: History) -> dict[str, str]:
        confidences = self._stream.source.confidences(self._stream.served().model, history)
        table = pl.from_numpy(
            confidences.astype(float).round(4), self._stream.campaign.party_ids, orient="row"
        )
        values = table.select(pl.struct(pl.all()).struct.json_encode()).to_series()
        return dict(zip(map(str, history.total.users.tolist()), values.to_list(), strict=True))


def open_sums(stream: Stream, sealed: date) -> dict[date, Sums] | None:
    """The open days' sums over all shards; None until each has caught up with the last seal."""
    parts = [stream.store.get(stream.shard_slot(s), "open", OpenSums) for s in range(stream.shards)]
    current = [part.days for part in parts if part and part.sealed == sealed]
    if len(current) < len(parts):
        return None
    days = sorted(set.intersection(*map(set, current)))
    return {day: sum((part[day] for part in current), Sums()) for day in days}


def provisional(stream: Stream, sums: dict[date, Sums]) -> list[Figures]:
    served, track, figures = stream.served(), stream.trail().track, []
    for day, summed in sums.items():
        estimate = stream.source.estimate(
            served.model, track, summed.shares, day, stream.known(day)
        )
        figures.append(Figures(day, estimate.shares, served.version))
        track = estimate.track
    return figures


def _compact(frames: list[pl.DataFrame]) -> list[pl.DataFrame]:
    return [pl.concat(frames).rechunk()] if len(frames) > 16 else frames
