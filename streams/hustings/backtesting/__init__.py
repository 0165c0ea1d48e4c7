"""A backtest: the steps of a live run, on files, with the store in memory."""

import os
import secrets
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import polars as pl
from msgspec import structs

from hustings.campaign import Campaign, SourceName
from hustings.engine.coordinator import Coordinator
from hustings.engine.erase import erase
from hustings.engine.partition import Partition
from hustings.engine.pseudonyms import fingerprint
from hustings.engine.reference_data import BEFORE_ALL, ReferenceData
from hustings.engine.seal import seal
from hustings.engine.shard import Shard
from hustings.engine.source_state import SourceState
from hustings.engine.state_schema import REFERENCE
from hustings.errors import InputError
from hustings.inputs import read_events, read_polls, read_results, read_roster, read_truth
from hustings.inputs.batch import Batch, Reject
from hustings.inputs.file_names import without_folders
from hustings.results.outcome import Outcome, outcome
from hustings.results.predictions import predictions
from hustings.sources import NAMES, check_sources, event_type, source_spec
from hustings.sources.combined import Combiner
from hustings.sources.surveys import read_surveys
from hustings.store.memory import MemoryStore
from hustings.store.spill import Spill

Inputs: TypeAlias = Sequence[Path | pl.DataFrame]
Report: TypeAlias = Callable[[str, int, int | None], None]
"""Hears of progress: what is being done, how much of it is done, and of how much."""

MANIFEST = "manifest.json"
PUBLIC_KEY = "backtest"
"""Pseudonyms that never leave the process need no secret, and a fixed one repeats its results."""


def silent(task: str, done: int, total: int | None) -> None:
    pass


def backtest(
    campaign: Campaign,
    *,
    truth: Path | None = None,
    results: Path | None = None,
    keep_users: bool = False,
    report: Report = silent,
    confidences: bool = False,
    **inputs: Inputs,
) -> Outcome:
    """Run a campaign on the `inputs` of each source, given by its name."""
    feeds = {
        name: without_folders(read_events(event_type(name), files, campaign), files)
        for name, files in inputs.items()
        if files
    }
    reference, polls = ReferenceData(), Batch(pl.DataFrame())
    if campaign.roster and any(source_spec(name).needs == "roster" for name in feeds):
        reference = reference.with_roster(read_roster(campaign), 0)
    if campaign.polls:
        [polls] = without_folders([read_polls(campaign.polls, campaign)], [campaign.polls])
        reference = reference.with_polls(polls.records, 0)
    return replay(
        campaign, feeds, reference, truth, results, keep_users, report, polls, confidences
    )


def replay(
    campaign: Campaign,
    feeds: Mapping[SourceName, Iterable[Batch]],
    reference: ReferenceData,
    truth: Path | None = None,
    results: Path | None = None,
    keep_users: bool = False,
    report: Report = silent,
    polls: Batch | None = None,
    confidences: bool = False,
) -> Outcome:
    """Count everything, in whatever order it comes, then seal the days in turn.

    With no feeds the days seal empty, and the estimate is that of the polls alone.
    """
    check_sources(campaign, feeds)
    if not (feeds or campaign.polls):
        raise InputError("nothing to run: give --posts or --topics, or name polls in the campaign")
    answers = read_truth(truth, campaign) if truth else None
    actual = read_results(results, campaign) if results else None
    own_key = os.environ.get("HUSTINGS_KEY")
    key = own_key or (secrets.token_hex(32) if keep_users else PUBLIC_KEY)
    reference.require_key(key)
    if feeds and reference.survey_check != fingerprint(key):  # none on record, under this key
        reference = reference.with_survey(read_surveys(campaign, key), fingerprint(key), BEFORE_ALL)
    rejected: list[Reject] = list(polls.rejected if polls else ())
    notes = list(polls.notes if polls else ())
    if rejected:
        notes.append(f"Polls set aside: {len(rejected):,}. See rejected.jsonl.")
    with closing(Spill()) as spill:
        store = MemoryStore(spill)
        store.commit(store.claim(REFERENCE), reference.change())
        states = [
            SourceState(campaign, source_spec(name), store, key)
            for name in campaign.sources
            if name in feeds or not feeds
        ]
        users: dict[SourceName, set[str]] = defaultdict(set)
        for state in states:
            partition = Partition(state, 0)
            partition.on_watermark(None, more=True)
            leavers = set[int]()
            for batch in feeds.get(state.name, ()):
                leavers.update(state.leavers(batch.records))
                partition.count(batch)
                partition.commit()
                if confidences and len(batch.records):
                    users[state.name].update(batch.records[state.events.user].unique().drop_nulls())
                rejected += batch.rejected
                notes += batch.notes
                report(f"Reading {state.name}", partition.progress.record_counts.received, None)
            if leavers:
                _forget(state, leavers)
                partition = Partition(state, 0)
            if partition.progress.record_counts.received or not campaign.polls:
                _require_events(state, partition)
            _seal_all(state, partition, report)
        Combiner(states).step()
        done = outcome(states, rejected, answers, actual, notes)
        asked = [state for state in states if state.name in users]
        scored = {s.name: predictions(s, pl.Series(sorted(users[s.name]))) for s in asked}
        done = replace(done, confidences=scored)
    return replace(done, kept=states, key=None if own_key else key) if keep_users else done


def archive_of(path: Path) -> Path | None:
    """The archive that this folder is, or is a source's folder of."""
    folders = [path, path.parent] if path.name in NAMES else [path]
    return next((f for f in folders if (f / MANIFEST).is_file() and (f / "polls").is_dir()), None)


def _forget(state: SourceState, users: set[int]) -> None:
    reference = state.reference()
    everyone = sorted(users.union(reference.forgotten.get(state.name, ())))
    reference = structs.replace(reference, forgotten=reference.forgotten | {state.name: everyone})
    state.store.commit(state.store.claim(REFERENCE), reference.change())
    erase(state, np.array(everyone, np.uint64))


def _require_events(state: SourceState, partition: Partition) -> None:
    calendar, record_counts = state.calendar, partition.progress.record_counts
    if not record_counts.applied:
        reasons = ", ".join(
            f"{n:,} {why}" for why, n in {**record_counts.skipped, **record_counts.rejected}.items()
        )
        raise InputError(
            f"no usable {state.name} up to the campaign's end, {calendar.last} ({reasons})"
        )


def _seal_all(state: SourceState, partition: Partition, report: Report) -> None:
    calendar, received = state.calendar, partition.progress.record_counts.received
    report(f"Reading {state.name}", received, received)
    partition.on_watermark(calendar.closes(calendar.last), more=False)
    partition.commit()
    shard, coordinator = Shard(state, 0), Coordinator(state)
    while seal([shard], coordinator, calendar.last):
        partition.commit()
        done, total = (
            (day - calendar.eve).days for day in (coordinator.progress.sealed, calendar.last)
        )
        report(f"Sealing {state.name}", done, total)
