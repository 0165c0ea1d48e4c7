"""The engine on a store in memory, with any number of partitions and shards."""

import polars as pl

from hustings.engine.context import Context
from hustings.engine.count import Partition
from hustings.engine.lead import Lead
from hustings.engine.seal import seal
from hustings.engine.shard import Shard
from hustings.engine.state import CONTEXT
from hustings.engine.stream import Stream
from hustings.inputs import read_events, read_polls, read_roster
from hustings.inputs.batch import Batch
from hustings.results.estimates import estimates
from hustings.store.memory import MemoryStore


class Rig:
    def __init__(self, campaign, source, spill, partitions=1, shards=1, key="key"):
        store, context = MemoryStore(spill), Context()
        if campaign.roster:
            context = context.with_roster(read_roster(campaign), 0)
        if campaign.polls:
            context = context.with_polls(read_polls(campaign.polls, campaign).records, 0)
        store.commit(store.claim(CONTEXT), context.change())
        self.stream = Stream(campaign, source, store, key, partitions, shards)
        self.restart()

    def restart(self):
        """As after a crash: only what was committed is left."""
        self.partitions = [Partition(self.stream, n) for n in range(self.stream.partitions)]
        self.shards = [Shard(self.stream, n) for n in range(self.stream.shards)]
        self.lead = Lead(self.stream)

    def count(self, records, partition=0):
        self.partitions[partition].count(Batch(records))
        self.partitions[partition].commit(self.partitions[partition].progress.offset + len(records))

    def mark(self, reached, more=True):
        for partition in self.partitions:
            partition.mark(reached, more)
            partition.commit()

    def seal(self, through=None):
        if through:
            self.mark(self.stream.calendar.closes(through))
        while seal(self.shards, self.lead, self.stream.closed()):
            pass
        return estimates(self.stream.campaign, self.stream.name, self.stream.sealed())


def records_of(campaign, source, inputs):
    return pl.concat(batch.records for batch in read_events(source, inputs, campaign))
