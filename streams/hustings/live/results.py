"""A live run's results, for `export` and the dashboard."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from time import monotonic
from typing import Any

import msgspec
from kafka.errors import KafkaError

from hustings.campaign import Campaign
from hustings.engine.state import COMBINED, Front
from hustings.engine.stream import Stream
from hustings.inputs import read_results, read_truth
from hustings.inputs.batch import Reject
from hustings.live import surroundings, topics
from hustings.live.run import NotStarted, Run
from hustings.live.status import position
from hustings.results import Results
from hustings.results.gather import blank, gather, with_progress
from hustings.results.outcome import Outcome, outcome

LAG_EVERY_S = 2


def export(
    campaign: Campaign, run: str | None, truth: Path | None, results: Path | None
) -> Outcome:
    answers = read_truth(truth, campaign) if truth else None
    actual = read_results(results, campaign) if results else None
    with surroundings.reaching():
        streams = Run(campaign, run).streams(surroundings.key() if truth else None)
        begun = [stream for stream in streams.values() if stream.ledger().received]
        return outcome(begun or list(streams.values()), list(_rejected(campaign)), answers, actual)


def _rejected(campaign: Campaign) -> Iterator[Reject]:
    """After a crash the topic can hold one twice."""
    seen = set()
    for _, records in topics.read(topics.topic(campaign, "rejected")):
        for record in records:
            if record.key not in seen:
                seen.add(record.key)
                yield msgspec.json.decode(record.value, type=Reject)


class LiveResults:
    """Can be polled: while nothing has changed, `read` returns the same object."""

    def __init__(self, campaign: Campaign, run: str | None = None) -> None:
        self._campaign, self._run = campaign, run
        self._streams: list[Stream] = []
        self._results = blank(campaign)
        self._sealed: object = None
        self._moved: object = None
        self._client: Any = None
        self._positions: dict[str, dict[str, Any]] = {}
        self._positions_at = 0.0

    def read(self) -> Results:
        """Raises `HustingsError` while Redis is away."""
        with surroundings.reaching():
            try:
                self._streams = self._streams or [
                    *Run(self._campaign, self._run).streams().values()
                ]
            except NotStarted:
                return self._results
            streams, store = self._streams, self._streams[0].store
            sealed = (
                [stream.front().sealed for stream in streams],
                [len(stream.alerts()) for stream in streams],
                store.get(COMBINED, "front", Front),
                len(streams[0].context().polls),
            )
            moved = (
                [[p.offset for p in stream.all_progress()] for stream in streams],
                [store.fields(stream.name, "open") for stream in streams],
                self._read_positions(),
            )
            if (sealed, moved) == (self._sealed, self._moved):
                return self._results
            fresh = (
                gather(streams) if sealed != self._sealed else with_progress(self._results, streams)
            )
        sources = {n: s | self._positions.get(n, {}) for n, s in fresh.summary["sources"].items()}
        self._results = replace(fresh, summary=fresh.summary | {"sources": sources})
        self._sealed, self._moved = sealed, moved
        return self._results

    def close(self) -> None:
        if self._client:
            self._client.close()

    def _read_positions(self) -> dict[str, dict[str, Any]]:
        if monotonic() > self._positions_at:
            try:
                self._client = self._client or topics.consumer()
                self._positions = {s.name: position(s, self._client) for s in self._streams}
                self._positions_at = monotonic() + LAG_EVERY_S
            except KafkaError:
                self._positions = {
                    s.name: {"waiting": "Kafka cannot be reached."} for s in self._streams
                }
                self._positions_at = monotonic() + topics.PATIENCE_S
        return self._positions
