"""A backtest: the steps of a live run, on files, with the store in memory."""

import os
import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import polars as pl

from hustings.campaign import Campaign, SourceName
from hustings.engine.context import Context
from hustings.engine.count import Partition
from hustings.engine.lead import Lead
from hustings.engine.seal import Combiner, seal
from hustings.engine.shard import Shard
from hustings.engine.state import CONTEXT
from hustings.engine.stream import Stream
from hustings.errors import InputError
from hustings.inputs import read_events, read_polls, read_results, read_roster, read_truth
from hustings.inputs.batch import Batch, Reject
from hustings.results.outcome import Outcome, outcome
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
    posts: Inputs = (),
    visits: Inputs = (),
    truth: Path | None = None,
    results: Path | None = None,
    keep_users: bool = False,
    report: Report = silent,
) -> Outcome:
    given: dict[SourceName, Inputs] = {"posts": posts, "visits": visits}
    feeds = {name: read_events(name, files, campaign) for name, files in given.items() if files}
    context, polls = Context(), Batch(pl.DataFrame())
    if campaign.roster and posts:
        context = context.with_roster(read_roster(campaign), 0)
    if campaign.polls:
        polls = read_polls(campaign.polls, campaign)
        context = context.with_polls(polls.records, 0)
    return replay(campaign, feeds, context, truth, results, keep_users, report, polls)


def replay(
    campaign: Campaign,
    feeds: Mapping[SourceName, Iterable[Batch]],
    context: Context,
    truth: Path | None = None,
    results: Path | None = None,
    keep_users: bool = False,
    report: Report = silent,
    polls: Batch | None = None,
) -> Outcome:
    """Count everything, in whatever order it comes, then seal the days in turn."""
    check_sources(campaign, feeds)
    if not feeds:
        raise InputError("nothing to run: give --posts, --visits or --topics")
    answers = read_truth(truth, campaign) if truth else None
    actual = read_results(results, campaign) if results else None
    own_key = os.environ.get("HUSTINGS_KEY")
    key = own_key or (secrets.token_hex(32) if keep_users else PUBLIC_KEY)
    context.require_key(key)
    rejected: list[Reject] = list(polls.rejected if polls else ())
    notes = list(polls.notes if polls else ())
    if rejected:
        notes.append(f"Polls set aside: {len(rejected):,}. See rejected.jsonl.")
    with closing(Spill()) as spill:
        store = MemoryStore(spill)
        store.commit(store.claim(CONTEXT), context.change())
        streams = [Stream(campaign, name, store, key) for name in feeds]
        for stream in streams:
            partition = Partition(stream, 0)
            partition.mark(None, more=True)
            for batch in feeds[stream.name]:
                partition.count(batch)
                partition.commit()
                rejected += batch.rejected
                notes += batch.notes
                report(f"Reading {stream.name}", partition.progress.ledger.received, None)
            _seal_all(stream, partition, report)
        if campaign.polls and list(feeds) == campaign.sources:
            Combiner(streams).step()
        done = outcome(streams, rejected, answers, actual, notes)
    return replace(done, kept=streams, key=None if own_key else key) if keep_users else done


def archive_of(path: Path) -> Path | None:
    """The archive that this folder is, or is a source's folder of."""
    folders = [path, path.parent] if path.name in ("posts", "visits") else [path]
    return next((f for f in folders if (f / MANIFEST).is_file() and (f / "polls").is_dir()), None)


def check_sources(campaign: Campaign, given: Iterable[SourceName]) -> None:
    for name in given:
        if name not in campaign.sources:
            needs = "a roster" if name == "posts" else "polls"
            raise InputError(f"{name} need {needs}: name the file in the campaign file")


def _seal_all(stream: Stream, partition: Partition, report: Report) -> None:
    calendar, ledger = stream.calendar, partition.progress.ledger
    if not ledger.applied:
        reasons = ", ".join(
            f"{n:,} {why}" for why, n in {**ledger.skipped, **ledger.rejected}.items()
        )
        raise InputError(
            f"no usable {stream.name} up to the campaign's end, {calendar.last} ({reasons})"
        )
    report(f"Reading {stream.name}", ledger.received, ledger.received)
    partition.mark(calendar.closes(calendar.last), more=False)
    partition.commit()
    shard, lead = Shard(stream, 0), Lead(stream)
    while seal([shard], lead, calendar.last):
        partition.commit()
        done, total = ((day - calendar.eve).days for day in (lead.front.sealed, calendar.last))
        report(f"Sealing {stream.name}", done, total)
