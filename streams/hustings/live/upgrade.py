"""Brings a source's state in Redis from an earlier format to this one, in place.

Histories and sealed days open as they are: each later field has a default. What is left is the
model and the work in progress. Every step here can be done twice, so a crash loses nothing.
"""

import polars as pl
from msgspec import structs

from hustings.engine.rows import empty_rows
from hustings.engine.shard import Shard
from hustings.engine.source_state import SourceState
from hustings.engine.state_schema import Sums
from hustings.store import Change
from hustings.versions import upgraded_model


def upgrade(state: SourceState) -> None:
    """No worker may be at work meanwhile."""
    if served := state.store.get(state.name, "served", dict):
        change = Change({"served": upgraded_model(served)})
        state.store.commit(state.store.claim(state.name), change)
    for partition in range(state.partitions):
        _add_columns(state, partition)
    for number in range(state.shards):
        _redo_seal(Shard(state, number))


def _add_columns(state: SourceState, partition: int) -> None:
    """The open days' rows get the columns that they lack, as nulls."""
    slot, columns = state.partition_slot(partition), empty_rows(state)
    lease = state.store.claim(slot)
    for key in state.partition_progress(partition).chunks:
        for name in (f"rows:{key}", f"loose:{key}"):
            chunks = state.store.items(slot, name, pl.DataFrame)
            widened = [pl.concat([columns, chunk], how="diagonal") for chunk in chunks]
            state.store.commit(lease, Change(append={name: widened}, delete=[name]))


def _redo_seal(shard: Shard) -> None:
    """What the shard has handed in for a day that has not sealed is worked out again."""
    state, progress = shard.state, shard.progress
    put: dict[str, object] = {"mark": structs.replace(progress, sampled=progress.folded)}
    if progress.folded > state.progress().sealed:
        blocks = map(shard.blocks.read, shard.blocks.starts)
        put["sums"] = sum((shard.sums(state.served().model, block) for block in blocks), Sums())
    state.store.commit(shard.lease, Change(put, delete=["sample", "open"]))
