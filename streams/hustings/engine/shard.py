"""A shard's part in a seal: all the work that grows with the number of users."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date
from functools import cached_property
from typing import Any

import polars as pl

from hustings.engine import shifts
from hustings.engine.blocks import Blocks
from hustings.engine.calendar import DAY
from hustings.engine.fold import fold
from hustings.engine.ledger import Ledger
from hustings.engine.rows import closed_rows, no_rows, unspelt
from hustings.engine.settle import Slice, settle
from hustings.engine.state import Broken, Mark, Sums
from hustings.engine.stream import Stream
from hustings.store import Change
from hustings_models.counts import Counts, History


class Shard:
    def __init__(self, stream: Stream, number: int, sharing: int = 1) -> None:
        self.stream, self.number = stream, number
        self.lease = stream.store.claim(stream.shard_slot(number))
        self.mark = stream.mark(number)
        self.blocks = Blocks(stream, number, self.lease, sharing)
        self._settled: list[Slice] = []

    @cached_property
    def no_rows(self) -> pl.DataFrame:
        return no_rows(self.stream)

    def step(self, ready: date) -> bool:
        """Take the next step for the days up to `ready`, if there is one."""
        front = self.stream.front()
        day = front.sealed + DAY
        if not front.sealed <= self.mark.folded <= front.learned:
            raise Broken(f"{self.lease.slot} is at {self.mark.folded}, its lead at {front.sealed}")
        if day > ready or self.mark.folded == day:
            return False
        if front.learned == day:
            self._fold(day)
        elif self.mark.sampled < day:
            self._sample(day)
        else:
            return False
        return True

    def sums(self, model: Any, history: History, with_shifts: bool = True) -> Sums:
        if model is None:
            return Sums()
        campaign, source = self.stream.campaign, self.stream.source
        scores = source.scores(model, history)
        if not with_shifts:
            return Sums(source.tally(model, history, scores))
        with ThreadPoolExecutor(1) as beside:  # NumPy lets go of the interpreter
            moves = beside.submit(shifts.tally, campaign, source, model, history, scores)
            return Sums(source.tally(model, history, scores), moves.result())

    def _sample(self, day: date) -> None:
        stream = self.stream
        model, known, samples = stream.served().model, stream.known(day), []
        self._settled = []
        for part in self._settle(day):
            samples.append(stream.source.sample(part.rows, model, known))
            self._settled.append(replace(part, rows=unspelt(part.rows).drop("event")))
        sample = pl.concat(samples)
        if len(samples) > 1:  # each is as large as the shard's may be
            sample = stream.source.sample(sample.sort("user", maintain_order=True), model, known)
        self.mark = replace(self.mark, sampled=day)
        stream.store.commit(self.lease, Change({"mark": self.mark, "sample": sample}))

    def _fold(self, day: date) -> None:
        """Block by block. After a crash, some have the day already."""
        model, sums = self.stream.served().model, Sums()
        counts, ledger, deleters = self._counts(day, model)
        for start in self.blocks.starts:
            history = self.blocks.read(start)
            if history.day not in (day - DAY, day):
                raise Broken(f"{self.lease.slot} has lost its history")
            parts = [history]
            if history.day < day:
                parts = self.blocks.write(start, history.then(self.blocks.part(start, counts)))
            sums = sum((self.sums(model, part) for part in parts), sums)
        self.mark = Mark(day, day, self.mark.ledger + ledger)
        change = Change(
            {"mark": self.mark, "sums": sums},
            delete=["sample"] if model is not None else ["sample", "confidences"],
            delete_fields={"confidences": deleters},  # any who have posts left are scored anew
            expire_s=self.stream.expiry(day, "starts"),
        )
        self.stream.store.commit(self.lease, change)

    def _counts(self, day: date, model: Any) -> tuple[Counts, Ledger, list[str]]:
        slices, self._settled = self._settled or list(self._settle(day)), []
        ledger = sum((part.ledger for part in slices), Ledger())
        deleters = [str(user) for part in slices for user in part.deleters]
        return fold(self.stream, slices, model, day), ledger, deleters

    def _settle(self, day: date) -> Iterator[Slice]:
        rows = pl.concat(closed_rows(self.stream, self.number, day) or [self.no_rows])
        return settle(self.stream, self.number, rows)
