"""Keeps the latest results, and tells viewers when they change."""

import asyncio
import gzip
import logging
from collections import Counter
from collections.abc import AsyncIterator, Callable, Hashable
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qsl, urlencode

from fastapi.sse import ServerSentEvent

from hustings.results import Results
from hustings.web.condition import Condition, condition
from hustings.web.results_view import ResultsView
from hustings.web.views.alerts import headline, label

MAX_ANSWERS = 64
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Origin:
    """Where results come from."""

    first: Results
    """Names the campaign until `read` has answered."""
    read: Callable[[], Results]
    """Gives the same object for as long as nothing has changed."""
    explain: Callable[[str], dict[str, Any]]
    store: str = "its results"
    """What `read` reads, to name in an outage."""
    state: str = ""
    """A word for the masthead, while all is well."""
    interval_s: float = 0.2
    waits_for_viewer: bool = False


class Broadcaster:
    def __init__(self, origin: Origin) -> None:
        self.origin, self.condition = (
            origin,
            Condition(origin.state if origin.waits_for_viewer else "Loading"),
        )
        self.results = ResultsView.of(origin.first)
        self.loaded = origin.waits_for_viewer
        """Has anything been read? Until then `results` is not to be shown."""
        self.tried = asyncio.Event()
        self._answers = lru_cache(MAX_ANSWERS)(self._build)
        self._changed, self._wanted = asyncio.Event(), asyncio.Event()
        self._closed = False
        (self.tried if origin.waits_for_viewer else self._wanted).set()

    async def poll(self) -> None:
        await self._wanted.wait()
        while True:
            results, found = await asyncio.to_thread(self._read)
            if results is not self.results:
                self.results, self.condition = results, found
                self.loaded |= not results.outage
                self._answers.cache_clear()
                self._wake()
            self.tried.set()
            await asyncio.sleep(self.origin.interval_s)

    async def answer(self, build: Callable[..., bytes], *arguments: Hashable) -> bytes:
        """`build(results, *arguments)` in gzip, worked out once for all viewers."""
        return await asyncio.shield(self._answers(build, *arguments))

    async def events(self, last_id: str | None) -> AsyncIterator[ServerSentEvent]:
        """An update now and after each change, and every alert since `last_id`.

        An id counts the alerts sent from each list, so it outlives the server.
        """
        if not self._wanted.is_set():
            self._wanted.set()
            await self._changed.wait()
        while not (self.loaded or self._closed):
            changed = self._changed
            yield self._update(None)
            await changed.wait()
        sent = _counts(self.results) if last_id is None else _parse(last_id)
        shown: set[str] | None = None  # a revision can take an alert out of its list
        while not self._closed:
            results, changed, seen = self.results, self._changed, Counter[str]()
            for alert in results.raw.alerts:
                name = _list_of(alert)
                seen[name] += 1
                if seen[name] > sent[name] if shown is None else alert["id"] not in shown:
                    sent[name] = max(seen[name], sent[name])
                    data = alert | {
                        "headline": headline(results, alert),
                        "label": label(results, alert),
                    }
                    yield ServerSentEvent(event="alert", data=data, id=_id(sent))
            shown = {*(shown or ()), *(alert["id"] for alert in results.raw.alerts)}
            yield self._update(_id(sent))
            await changed.wait()

    def close(self) -> None:
        """End every stream."""
        self._closed = True
        self._wake()

    def _read(self) -> tuple[ResultsView, Condition]:
        known = self.results
        try:
            raw = self.origin.read()
        except Exception as error:  # viewers keep the last results until the store is back
            if known.outage:
                return known, self.condition
            log.warning("Cannot read the latest results: %s", error)
            results = replace(known, outage=f"The server cannot read {self.origin.store}.")
        else:
            if raw is known.raw and self.tried.is_set() and not known.outage:
                return known, self.condition
            results = known.next(raw)
        return results, condition(results, self.origin.state)

    def _update(self, id: str | None) -> ServerSentEvent:
        data = asdict(self.condition) | {"loaded": self.loaded}
        return ServerSentEvent(event="update", data=data, id=id, retry=1000)

    def _build(self, build: Callable[..., bytes], *arguments: Hashable) -> asyncio.Task[bytes]:
        results = self.results
        work = asyncio.to_thread(lambda: gzip.compress(build(results, *arguments), 1))
        return asyncio.create_task(work)

    def _wake(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()


def _list_of(alert: dict[str, Any]) -> str:
    return ".".join(filter(None, (alert["source"], alert["kind"], alert.get("status"))))


def _counts(results: ResultsView) -> Counter[str]:
    return Counter(map(_list_of, results.raw.alerts))


def _id(sent: Counter[str]) -> str:
    return urlencode(sent) or "start"


def _parse(id: str) -> Counter[str]:
    return Counter({name: int(n) for name, n in parse_qsl(id) if n.isdecimal() and len(n) < 10})
