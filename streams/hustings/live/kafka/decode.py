"""Turns a run of Kafka records into what the engine takes."""

from collections.abc import Iterator, Sequence
from typing import Any
from zlib import crc32

from msgspec.structs import replace

from hustings.campaign import Campaign, SourceName
from hustings.engine.partition import Partition
from hustings.engine.pseudonyms import fingerprint
from hustings.engine.reference_data import ReferenceData
from hustings.inputs import decode_events, decode_polls
from hustings.inputs.batch import Batch, Reject
from hustings.live.kafka.control import (
    Barrier,
    Forget,
    Key,
    PollFile,
    Roster,
    Survey,
    Unsent,
    Watermark,
    control,
    controls,
)
from hustings.live.kafka.producer import Producer
from hustings.live.kafka.topics import topic
from hustings.sources import event_type


def batch_of(
    campaign: Campaign, source: SourceName, partition: int, records: Sequence[Any]
) -> Batch:
    def place(at: int) -> str:
        return f"{topic(campaign, source)} partition {partition} offset {records[at].offset}"

    return decode_events(event_type(source), [record.value for record in records], campaign, place)


def split(records: Sequence[Any]) -> Iterator[tuple[Sequence[Any], Watermark | Unsent | None]]:
    """Each run of events, with the control record that follows it."""
    start = 0
    for at, message in controls(records):
        if isinstance(message, Watermark | Unsent):
            yield records[start:at], message
            start = at + 1
    yield records[start:], None


def batches(
    campaign: Campaign, source: SourceName, partition: int, records: Sequence[Any]
) -> Iterator[Batch]:
    """For a backtest, which has no use for watermarks: to it nothing is late."""
    events: list[Any] = []
    for run, message in split(records):
        events += run
        if isinstance(message, Unsent):
            yield message.batch()
    if events:
        yield batch_of(campaign, source, partition, events)


def record_fingerprint(record: Any) -> int:
    """Tells a record from another that has taken its offset."""
    return crc32(b"%d %b" % (record.timestamp, record.value or b""))


def count_records(
    partition: Partition, number: int, records: Sequence[Any], producer: Producer
) -> Iterator[tuple[Sequence[Reject], str]]:
    """Applies events and watermarks in their order. Yields each batch's rejects and origin.

    A deleted account is announced as `hustings forget` would, so flush before committing.
    """
    state = partition.state
    for part in _batches_and_watermarks(partition, number, records):
        if isinstance(part, Watermark):
            partition.on_watermark(part.reached, part.more)
        else:
            partition.count(part[0])
            for user in state.leavers(part[0].records):
                check = fingerprint(state.pseudonyms.key)
                producer.control("polls", Forget({state.name: user}, check))
            yield part[0].rejected, part[1]


def _batches_and_watermarks(
    partition: Partition, number: int, records: Sequence[Any]
) -> Iterator[tuple[Batch, str] | Watermark]:
    """Each must be applied to the partition before the next is asked for.

    A batch comes with its origin, which keeps the rejects of two publishes of a file apart.
    """
    state, passed, waiting = partition.state, 0, list[Any]()
    for events, message in split(records):
        waiting += events
        passed += len(events) + 1
        if isinstance(message, Unsent):
            yield message.batch(), f"{state.name} {records[passed - 1].offset}"
            continue
        # Most watermarks change nothing for the events before them, which can share a batch.
        routine = message and message.more and partition.progress.marked
        same_day = message and state.calendar.closed(message.reached) <= partition.closed
        if waiting and not (routine and same_day):
            yield batch_of(state.campaign, state.name, number, waiting), state.name
            waiting = []
        if message:
            yield message


def apply_polls(
    campaign: Campaign, reference: ReferenceData, records: Sequence[Any], run: str | None = None
) -> tuple[ReferenceData, list[Reject]]:
    """The reference data after these records of the polls topic, and the unusable polls."""
    rejected: list[Reject] = []
    polls: list[Any] = []

    def with_polls(reference: ReferenceData) -> ReferenceData:
        if not polls:
            return reference
        places = [f"{topic(campaign, 'polls')} offset {poll.offset}" for poll in polls]
        batch = decode_polls([poll.value for poll in polls], campaign, places.__getitem__)
        rejected.extend(batch.rejected)
        offset = polls[0].offset  # no barrier stands among them, so one offset does for all
        polls.clear()
        return reference.with_polls(batch.records, offset)

    for record in records:
        match control(record):
            case Roster() as roster:
                reference = reference.with_roster(roster.frame(), record.offset)
            case Survey() as survey:
                reference = reference.with_survey(survey.frame(), survey.check, record.offset)
            case Barrier() as barrier:
                reference = with_polls(reference)
                if barrier.run in (None, run):
                    reference = reference.with_barrier(barrier.source, barrier.day, record.offset)
            case Forget() as forget:
                reference = reference.with_forgotten(forget.users, forget.check, record.offset)
            case PollFile() as file:
                held = decode_polls(list(map(bytes, file.polls)), campaign, str).records
                reference = with_polls(reference).with_poll_file(held, record.offset)
            case Key():
                pass
            case _:
                polls.append(record)
    return replace(with_polls(reference), offset=records[-1].offset + 1), rejected
