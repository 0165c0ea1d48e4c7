"""A shard's histories in blocks of bounded size, so that a worker never holds them all."""

from collections.abc import Iterator
from threading import RLock

from hustings.engine.source_state import SourceState, block_starts, history_key
from hustings.store import Change, Lease
from hustings_models.counts import Counts, History

BLOCK_BYTES = 20 << 20
"""A block is split when it outgrows this. Each block adds a fixed cost to a seal."""
RESIDENT_BYTES = 40 << 20
"""So much of a source's blocks stays in memory. The rest is read whenever it is needed."""


class HistoryBlocks:
    """A block is a range of pseudonyms, and is known by where that starts."""

    def __init__(self, state: SourceState, shard: int, lease: Lease, sharing: int) -> None:
        """`sharing` is how many shards the process holds."""
        self._state, self._shard, self._lease = state, shard, lease
        self.starts, self._room_bytes = state.starts(shard), RESIDENT_BYTES // sharing
        self._resident: dict[int, History] = {}
        self.lock = RLock()
        """While a thread holds it, no block changes."""

    def read(self, start: int) -> History:
        with self.lock:
            history = self._resident.get(start) or self._state.history(self._shard, start)
            self._keep(start, history)
        return history

    def part(self, start: int, counts: Counts) -> Counts:
        return counts.where(block_starts(self.starts, counts.users) == start)

    def write(self, start: int, history: History) -> list[History]:
        """Commits a block, and returns the blocks that it has become."""
        end = min((later for later in self.starts if later > start), default=1 << 64)
        blocks = dict(_split(start, end, history))
        with self.lock:
            self.starts = sorted({*self.starts, *blocks})
            put = {history_key(first): block for first, block in blocks.items()}
            self._state.store.commit(self._lease, Change({"starts": self.starts, **put}))
            for first, block in blocks.items():
                self._keep(first, block)
        return list(blocks.values())

    def _keep(self, start: int, history: History) -> None:
        self._resident[start] = history
        if sum(block.nbytes for block in self._resident.values()) > self._room_bytes:
            del self._resident[start]


def _split(start: int, end: int, history: History) -> Iterator[tuple[int, History]]:
    """Halves the range and not the users, so that a block's name is nobody's pseudonym."""
    users, middle = history.total.users, (start + end) // 2
    if history.nbytes <= BLOCK_BYTES or len(users) < 2:
        yield start, history
    else:
        yield from _split(start, middle, history.only(users[users < middle]))
        yield from _split(middle, end, history.only(users[users >= middle]))
