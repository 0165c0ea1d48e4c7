"""Turns a run of Kafka records into what the engine takes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from hustings.campaign import Campaign, SourceName
from hustings.engine.context import Context
from hustings.inputs import decode_events, decode_polls
from hustings.inputs.batch import Batch, Reject
from hustings.live.control import Aside, Forget, Mark, Pin, Roster, control, controls
from hustings.live.topics import topic


def batch_of(
    campaign: Campaign, source: SourceName, partition: int, records: Sequence[Any]
) -> Batch:
    def place(at: int) -> str:
        return f"{topic(campaign, source)} partition {partition} offset {records[at].offset}"

    return decode_events(source, [record.value for record in records], campaign, place)


def split(records: Sequence[Any]) -> Iterator[tuple[Sequence[Any], Mark | Aside | None]]:
    """Each run of events, with the control record that follows it."""
    start = 0
    for at, message in controls(records):
        if isinstance(message, Mark | Aside):
            yield records[start:at], message
            start = at + 1
    yield records[start:], None


def batches(
    campaign: Campaign, source: SourceName, partition: int, records: Sequence[Any]
) -> Iterator[Batch]:
    """For a backtest, which has no use for marks: to it nothing is late."""
    events: list[Any] = []
    for run, message in split(records):
        events += run
        if isinstance(message, Aside):
            yield message.batch()
    if events:
        yield batch_of(campaign, source, partition, events)


def told(
    campaign: Campaign, context: Context, records: Sequence[Any], run: str | None = None
) -> tuple[Context, list[Reject]]:
    """The context after these records of the polls topic, and the polls that were unusable."""
    rejected: list[Reject] = []
    polls: list[Any] = []

    def with_polls(context: Context) -> Context:
        if not polls:
            return context
        places = [f"{topic(campaign, 'polls')} offset {poll.offset}" for poll in polls]
        batch = decode_polls([poll.value for poll in polls], campaign, places.__getitem__)
        rejected.extend(batch.rejected)
        offset = polls[0].offset  # no pin stands among them, so one offset does for all
        polls.clear()
        return context.with_polls(batch.records, offset)

    for record in records:
        match control(record):
            case Roster() as roster:
                context = context.with_roster(roster.frame(), record.offset)
            case Pin() as pin:
                context = with_polls(context)
                if pin.run in (None, run):
                    context = context.with_pin(pin.source, pin.day, record.offset)
            case Forget() as forget:
                context = context.with_forgotten(forget.users, forget.check)
            case _:
                polls.append(record)
    return replace(with_polls(context), offset=records[-1].offset + 1), rejected
