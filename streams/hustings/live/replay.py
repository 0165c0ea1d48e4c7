"""Kafka's retained topics as the input of a backtest."""

from collections.abc import Iterator
from contextlib import closing

import polars as pl

from hustings.campaign import Campaign, SourceName
from hustings.engine.context import Context
from hustings.inputs.batch import Batch
from hustings.live import topics
from hustings.live.decode import batches, told


def recorded_context(campaign: Campaign) -> Context:
    context = Context()
    for _, records in topics.read(topics.topic(campaign, "polls")):
        context, _ = told(campaign, context, records)
    return context


def recorded_feeds(campaign: Campaign) -> dict[SourceName, Iterator[Batch]]:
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
