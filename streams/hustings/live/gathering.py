"""Counting a fetch has a fixed cost, so all that arrives meanwhile is counted in one turn."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

Place: TypeAlias = tuple[str, int]
"""A kind of topic, and a partition of it."""

MOST_RECORDS = 25_000
"""No more is fetched while so many wait."""


@dataclass(frozen=True)
class Fetch:
    """A partition's records from offset `start` on."""

    place: Place
    start: int
    records: Sequence[Any] = field(repr=False)


async def gathered(fetches: AsyncIterable[Fetch]) -> AsyncIterator[list[Fetch]]:
    waiting: list[Fetch] = []
    some, room = asyncio.Event(), asyncio.Event()

    async def receive() -> None:
        async for fetch in fetches:
            waiting.append(fetch)
            some.set()
            if sum(len(fetch.records) for fetch in waiting) >= MOST_RECORDS:
                room.clear()
                await room.wait()

    receiving = asyncio.ensure_future(receive())
    receiving.add_done_callback(lambda _: some.set())
    try:
        while waiting or not receiving.done():
            await some.wait()
            some.clear()
            room.set()
            yield _taken(waiting)
        receiving.result()
    finally:
        receiving.cancel()


def _taken(waiting: list[Fetch]) -> list[Fetch]:
    """Empties the list. Fetches that follow each other in a partition become one."""
    joined: list[Fetch] = []
    for fetch in sorted(waiting, key=lambda fetch: fetch.place):
        last = joined[-1] if joined else None
        if last and (last.place, last.records[-1].offset + 1) == (fetch.place, fetch.start):
            joined[-1] = Fetch(last.place, last.start, [*last.records, *fetch.records])
        else:
            joined.append(fetch)
    waiting.clear()
    return joined
