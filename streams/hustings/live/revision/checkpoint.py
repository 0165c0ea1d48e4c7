"""A copy of a source's shards and coordinator from before the latest seal."""

from collections.abc import Iterable
from datetime import date

from hustings.engine.calendar import DAY
from hustings.engine.coordinator import Coordinator
from hustings.engine.shard import Shard
from hustings.engine.source_state import SourceState, history_key
from hustings.engine.state_schema import CHECKPOINT, Checkpoint, InconsistentState
from hustings.store import Change, Lease
from hustings.store.redis import RedisStore

COORDINATOR_KEYS = "front", "learner", "served", "trail"


def save(day: date, shards: Iterable[Shard], coordinator: Coordinator | None) -> None:
    """Call before each step in the seal of `day`. Those that have not begun it are copied."""
    for shard in shards:
        if shard.progress.sampled < day and shard.state.progress().learned < day:
            keys = ["mark", "starts", *map(history_key, shard.blocks.starts)]
            _save(shard.state, shard.lease, Checkpoint(day - DAY, keys))
    if coordinator and coordinator.progress.learned < day:
        _save(coordinator.state, coordinator.lease, Checkpoint(day - DAY, list(COORDINATOR_KEYS)))


def _save(state: SourceState, lease: Lease, checkpoint: Checkpoint) -> None:
    if state.store.get(lease.slot, CHECKPOINT, Checkpoint) != checkpoint:
        copies = {key: f"{CHECKPOINT}:{key}" for key in checkpoint.keys}
        state.store.commit(lease, Change({CHECKPOINT: checkpoint}, copy=copies))


def latest(state: SourceState) -> date | None:
    """The last day that the checkpoint includes, if all its parts agree."""
    days = {part.day if part else None for part in _parts(state).values()}
    return days.pop() if len(days) == 1 else None


def restore(state: SourceState, day: date, served: RedisStore, draft: RedisStore) -> None:
    for slot, checkpoint in _parts(state).items():
        for key in checkpoint.keys if checkpoint else ():
            served.client.copy(served.key(slot, f"{CHECKPOINT}:{key}"), draft.key(slot, key))
    if latest(state) != day:
        raise InconsistentState(f"the checkpoint of {state.name} moved on")


def _parts(state: SourceState) -> dict[str, Checkpoint | None]:
    slots = [state.name, *map(state.shard_slot, range(state.shards))]
    return {slot: state.store.get(slot, CHECKPOINT, Checkpoint) for slot in slots}
