"""A live run's results, for `export` and the dashboard."""

from collections.abc import Iterator
from dataclasses import astuple, replace
from pathlib import Path

import msgspec
import polars as pl

from hustings.campaign import Campaign
from hustings.engine.source_state import SourceState
from hustings.engine.state_schema import COMBINED, REFERENCE, SourceProgress
from hustings.errors import InputError
from hustings.inputs import read_results, read_truth
from hustings.inputs.batch import Reject
from hustings.live import config
from hustings.live.kafka import reader, topics
from hustings.live.manifest import Generation
from hustings.live.probe import Probe
from hustings.live.published import first_published
from hustings.live.revision.plan import Plan
from hustings.live.run import NotStarted, Run
from hustings.results import Results
from hustings.results.gather import blank, gather, with_progress
from hustings.results.outcome import Outcome, outcome

REVISIONS = pl.Schema(
    {
        "revised_at": pl.Datetime("ms", "UTC"),
        "day": pl.Date(),
        "source": pl.String(),
        "cause": pl.String(),
        "events": pl.Int64(),
        "largest_change": pl.Float64(),
        "revision": pl.Int64(),
    }
)


def export(
    campaign: Campaign, run: str | None, truth: Path | None, results: Path | None
) -> Outcome:
    answers = read_truth(truth, campaign) if truth else None
    actual = read_results(results, campaign) if results else None

    def ask(served: Generation) -> Outcome:
        if changed := ", ".join(served.manifest.changed_settings(campaign)):
            raise InputError(
                f"{live.id} was computed with other settings ({changed}). A worker that is given "
                "these revises it; `hustings worker --run NAME` replays beside it"
            )
        states, plan = list(served.states.values()), Plan.of(campaign, served)
        begun = [state for state in states if state.record_counts().received]
        notes = [f"A revision is waiting: {', '.join(plan.names())}."] if plan.causes else []
        done = outcome(begun or states, list(_rejected(campaign)), answers, actual, notes)
        tables = {"revisions": _revisions(live)}
        tables |= {} if run else {"first_published": first_published(campaign)}
        summary = done.results.summary | {"revision": served.manifest.revision}
        revised = replace(done.results, summary=summary, tables=done.results.tables | tables)
        return replace(done, results=revised)

    with config.reaching():
        live = Run(campaign, run)
        return live.read(ask, config.key() if truth else None)


def _rejected(campaign: Campaign) -> Iterator[Reject]:
    """After a crash the topic can hold one twice."""
    seen = set()
    for _, records in reader.read(topics.topic(campaign, "rejected")):
        for record in records:
            if record.key not in seen:
                seen.add(record.key)
                yield msgspec.json.decode(record.value, type=Reject)


def _revisions(run: Run) -> pl.DataFrame:
    return pl.DataFrame(list(map(astuple, run.revisions())), REVISIONS, orient="row")


class LiveResults:
    """Can be polled: while nothing has changed, `read` returns the same object.

    The summary's `live` is what `Probe` has found, and each source gains its position.
    """

    def __init__(self, campaign: Campaign, run: str | None = None) -> None:
        self._campaign, self._name = campaign, run
        self._run: Run | None = None
        self._served: Generation | None = None
        self._results = self._stored = blank(campaign)
        self._sealed: object = None
        self._moved: object = None
        self._seen: object = None
        self._probe = Probe(f"{campaign.name}.{run}" if run else campaign.name)

    def read(self) -> Results:
        """Raises `HustingsError` while Redis is away."""
        before = self._stored
        with config.reaching():
            try:
                states = self._read_store()
            except NotStarted:
                states = []
            seen = live, positions = self._probe.read(states)
        if self._stored is not before or seen != self._seen:
            summary, self._seen = self._stored.summary, seen
            sources = {n: s | positions.get(n, {}) for n, s in summary["sources"].items()}
            self._results = replace(
                self._stored, summary=summary | {"sources": sources, "live": live}
            )
        return self._results

    def _read_store(self) -> list[SourceState]:
        run = self._run = self._run or Run(self._campaign, self._name)
        if not (self._served and run.is_current(self._served)):
            self._served = run.served()
        served = self._served
        states = list(served.states.values())
        sealed = (
            served.manifest,
            [state.progress().sealed for state in states],
            [len(state.alerts()) for state in states],
            served.store.get(COMBINED, "front", SourceProgress),
            served.store.get(REFERENCE, "stamp", str),
        )
        moved = (
            [[p.offset for p in state.partitions_progress()] for state in states],
            [served.store.fields(state.name, "open") for state in states],
        )
        if sealed != self._sealed:
            fresh = run.read(lambda served: gather(list(served.states.values())))
            self._stored = replace(fresh, tables=fresh.tables | {"revisions": _revisions(run)})
        elif moved != self._moved:
            fresh = with_progress(self._stored, states)
            if run.is_current(served):  # or else a revision has taken the state away
                self._stored = fresh
        self._sealed, self._moved = sealed, moved
        return states
