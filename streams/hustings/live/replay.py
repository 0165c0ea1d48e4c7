"""Kafka's retained topics, or an archive of them, as the input of a backtest."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

import polars as pl

from hustings.campaign import Campaign, SourceName
from hustings.engine.context import Context
from hustings.errors import InputError
from hustings.inputs import read_roster
from hustings.inputs.batch import Batch
from hustings.live import topics
from hustings.live.archive import archived_context, archived_feed, read_manifest
from hustings.live.decode import batches, told
from hustings.results.backtest import archive_of


def recording(
    campaign: Campaign,
    posts: Sequence[Path],
    visits: Sequence[Path],
    live: bool,
    archive: Path | None,
) -> tuple[dict[SourceName, Iterator[Batch]], Context]:
    """The events, and the polls and rosters as they became known."""
    given: dict[SourceName, Sequence[Path]] = {"posts": posts, "visits": visits}
    origins = {archive_of(file) for file in (*posts, *visits)} | ({archive} if archive else set())
    if len(origins) + live != 1 or None in origins:
        raise InputError("give the topics, or one archive, or files, but not a mixture")
    if folder := next(iter(origins), None):
        held = {part.topic for part in read_manifest(folder).parts}
        names = [name for name in campaign.sources if name in held and (archive or given[name])]
        feeds = {name: archived_feed(folder, name) for name in names}
        context = archived_context(campaign, folder)
    else:
        feeds, context = _recorded_feeds(campaign), recorded_context(campaign)
    if not feeds:
        raise InputError(f"no events have been recorded in {folder or 'the topics'}")
    return feeds, context.under(read_roster(campaign)) if campaign.roster else context


def recorded_context(campaign: Campaign) -> Context:
    context = Context()
    for _, records in topics.read(topics.topic(campaign, "polls")):
        context, _ = told(campaign, context, records)
    return context


def _recorded_feeds(campaign: Campaign) -> dict[SourceName, Iterator[Batch]]:
    """Of the sources that have been published."""
    topics.require(campaign)
    with closing(topics.consumer()) as client:
        held = {n: topics.extents(client, topics.topic(campaign, n)) for n in campaign.sources}
    return {name: _feed(campaign, name, parts) for name, parts in held.items() if any(parts)}


def _feed(campaign: Campaign, source: SourceName, held: list[range]) -> Iterator[Batch]:
    name = topics.topic(campaign, source)
    for partition, records in topics.read(name):
        yield from batches(campaign, source, partition, records)
    if gone := sum(part.start for part in held):
        note = f"Kafka no longer holds the first {gone:,} records of {name}, so they are left out."
        yield Batch(pl.DataFrame(), notes=(note,))
