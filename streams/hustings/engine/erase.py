"""Removes forgotten users from everything that a stream has stored about single people."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import polars as pl

from hustings.engine.stream import Stream
from hustings.store import Change, Fenced
from hustings_models.arrays import Users
from hustings_models.counts import History


def erase(stream: Stream, users: Users) -> None:
    """Works down the flow. Each claim fences a worker, which then reads the erased state anew."""
    for partition in range(stream.partitions):
        rewrite(stream, stream.partition_slot(partition), partial(_rows, stream, partition, users))
    for shard in range(stream.shards):
        rewrite(stream, stream.shard_slot(shard), partial(_counts, stream, shard, users))
    rewrite(stream, stream.name, partial(_lesson, stream, users))


def rewrite(stream: Stream, slot: str, change: Callable[[], Change]) -> None:
    while True:
        lease = stream.store.claim(slot)
        try:
            return stream.store.commit(lease, change())
        except Fenced:  # its worker took the slot back in the meantime
            continue


def _rows(stream: Stream, partition: int, users: Users) -> Change:
    slot, shards = stream.partition_slot(partition), set((users % stream.shards).tolist())
    keys = [k for k in stream.progress(partition).chunks if int(k.rpartition(":")[2]) in shards]
    others = ~pl.col("user").is_in(pl.Series(users).implode())
    lists = {
        name: [chunk.filter(others) for chunk in stream.store.items(slot, name, pl.DataFrame)]
        for key in keys
        for name in (f"rows:{key}", f"loose:{key}")
    }
    return Change(append=lists, delete=list(lists))


def _counts(stream: Stream, shard: int, users: Users) -> Change:
    slot, mark = stream.shard_slot(shard), stream.mark(shard)
    put: dict[str, object] = {"mark": replace(mark, sampled=mark.folded)}
    if history := stream.store.get(slot, "history", History):
        put["history"] = history.without(users)
    return Change(put, delete=["sample"], delete_fields={"confidences": list(map(str, users))})


def _lesson(stream: Stream, users: Users) -> Change:
    lesson = stream.lesson()
    if lesson is None:
        return Change()
    lesson = stream.source.forget(lesson, users)
    return Change(
        {"learner": lesson.learner, "served": replace(stream.served(), model=lesson.model)}
    )
