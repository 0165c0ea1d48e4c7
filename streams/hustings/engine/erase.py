"""Removes forgotten users from everything that a stream has stored about single people."""

from dataclasses import replace
from functools import partial

import polars as pl

from hustings.engine.state import day_and_shard
from hustings.engine.stream import Stream, history_key, homes
from hustings.store import Change, rewrite
from hustings_models.arrays import Users
from hustings_models.counts import History


def erase(stream: Stream, users: Users) -> None:
    """Works down the flow. Each claim fences a worker, which then reads the erased state anew."""
    store = stream.store
    for number in range(stream.partitions):
        rewrite(store, stream.partition_slot(number), partial(_rows, stream, number, users))
    for number in range(stream.shards):
        rewrite(store, stream.shard_slot(number), partial(_counts, stream, number, users))
    rewrite(store, stream.name, lambda _: _lesson(stream, users))


def _rows(stream: Stream, partition: int, users: Users, slot: str) -> Change:
    progress, shards = stream.progress(partition), set((users % stream.shards).tolist())
    latest = {user: time for user, time in progress.latest.items() if user not in users.tolist()}
    keys = [key for key in progress.chunks if day_and_shard(key)[1] in shards]
    others = ~pl.col("user").is_in(pl.Series(users).implode())
    lists = {
        name: [chunk.filter(others) for chunk in stream.store.items(slot, name, pl.DataFrame)]
        for key in keys
        for name in (f"rows:{key}", f"loose:{key}")
    }
    return Change({"progress": replace(progress, latest=latest)}, lists, delete=list(lists))


def _counts(stream: Stream, shard: int, users: Users, slot: str) -> Change:
    mark = stream.mark(shard)
    put: dict[str, object] = {"mark": replace(mark, sampled=mark.folded)}
    for key in map(history_key, set(homes(stream.starts(shard), users).tolist())):
        if history := stream.store.get(slot, key, History):
            put[key] = history.without(users)
    return Change(put, delete=["sample"], delete_fields={"confidences": list(map(str, users))})


def _lesson(stream: Stream, users: Users) -> Change:
    # The stream's own copy of the model is from before any earlier erasing.
    lesson, served = stream.lesson(), stream.store.get(stream.name, "served", stream.served_type)
    if lesson is None or served is None:
        return Change()
    lesson = stream.source.forget(replace(lesson, model=served.model), users)
    return Change({"learner": lesson.learner, "served": replace(served, model=lesson.model)})
