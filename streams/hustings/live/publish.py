"""Publishes files: the polls and the roster first, then the events in time order."""

import heapq
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from pathlib import Path
from time import monotonic, sleep

import polars as pl
from msgspec import Raw

from hustings.backtesting import Inputs, Report, archive_of, silent
from hustings.campaign import Campaign, SourceName
from hustings.engine.calendar import Calendar
from hustings.engine.pseudonyms import fingerprint
from hustings.errors import InputError
from hustings.inputs import encode_polls, read_events, read_polls, read_roster
from hustings.inputs.batch import Batch
from hustings.inputs.file_names import without_folders
from hustings.live import config, published
from hustings.live.archive import archived_feed, archived_polls
from hustings.live.kafka import topics
from hustings.live.kafka.control import Forget, PollFile, Roster, control
from hustings.live.kafka.event_writer import EventWriter
from hustings.live.kafka.producer import Producer
from hustings.live.key_check import check_key
from hustings.live.recorded import recorded_reference
from hustings.live.survey import announce
from hustings.sources import check_sources, event_type
from hustings.sources.surveys import read_surveys
from hustings.store.spill import Spill, Spilled

SLICE_RECORDS = 20_000
SLICE_S = 0.1
"""With a speed, events go out in slices of this much wall time."""


@dataclass
class Sorted:
    """A source's input by day, and what its reader set aside."""

    days: defaultdict[date, list[pl.DataFrame | Spilled]] = field(
        default_factory=lambda: defaultdict(list)
    )
    aside: list[Batch] = field(default_factory=list)
    events: Counter[date] = field(default_factory=Counter)


def publish(
    campaign: Campaign,
    inputs: Mapping[SourceName, Inputs],
    polls: Sequence[Path] = (),
    partitions: int | None = None,
    speed: float | None = None,
    through: date | None = None,
    report: Report = silent,
    tell: Callable[[Batch], None] = lambda batch: None,
) -> dict[SourceName, int]:
    """Everything is read before anything is sent, so an unusable file leaves the topics alone."""
    check_sources(campaign, inputs)
    if speed is not None and not 0 < speed <= 1e9:
        raise InputError("--speed must be above 0, and at most a billion")
    calendar = Calendar.of(campaign)
    roster = read_roster(campaign) if campaign.roster else None
    key = os.environ.get("HUSTINGS_KEY", "")
    survey = read_surveys(campaign, key)
    archives = _archives([file for files in inputs.values() for file in files])
    for folder in archives if key else ():
        _require_key(folder, key)
    poll_batches = [read_polls(file, campaign) for file in filter(None, [campaign.polls, *polls])]
    with closing(Spill()) as spill:
        read = {
            name: _by_day(name, _batches(name, files, campaign), calendar, spill, report)
            for name, files in inputs.items()
        }
        for batch in (*poll_batches, *(batch for s in read.values() for batch in s.aside)):
            tell(batch)
        infos = topics.create(campaign, partitions)
        tell(
            Batch(pl.DataFrame(), notes=(*topics.check_settings(campaign), *_late(campaign, read)))
        )
        limit = calendar.closes(min(through, calendar.last)) if through else None
        with closing(Producer(campaign)) as producer:
            if key:
                check_key(campaign, key, producer)
            _restore(producer, archives)
            for at, batch in enumerate(poll_batches):
                values = encode_polls(batch.records, campaign).cast(pl.Binary)
                if campaign.polls and at == 0:
                    producer.control("polls", PollFile(list(map(Raw, values))))
                producer.records("polls", ((None, value, 0) for value in values))
            if roster is not None:
                producer.control("polls", Roster.of(roster))
            if key and len(survey):  # without the key it is left to the workers
                announce(survey, recorded_reference(campaign), key, producer)
            producer.flush()
            marked = _concerned(campaign, inputs) if through else list(inputs)
            feeds = {
                name: EventWriter(campaign, name, producer, infos[name].partitions, limit)
                for name in marked
            }
            for name, source in read.items():
                for batch in without_folders(source.aside, inputs[name]):
                    feeds[name].set_aside(batch)
            _send(read, feeds, speed, calendar.end(campaign.start - timedelta(1)), report)
            for feed in feeds.values():
                feed.close(limit)
    return {name: source.events.total() for name, source in read.items()}


def _late(campaign: Campaign, read: Mapping[SourceName, Sorted]) -> Iterator[str]:
    for name, sealed in published.last_days(campaign).items() if read else ():
        events = read[name].events if name in read else Counter()
        if late := sum(count for day, count in events.items() if day <= sealed):
            yield f"{late:,} {name} fall on sealed days, up to {sealed}. Workers will revise those."


def _archives(files: Inputs) -> list[Path]:
    found = (archive_of(file) for file in files if isinstance(file, Path))
    return list(dict.fromkeys(filter(None, found)))


def _batches(name: SourceName, files: Inputs, campaign: Campaign) -> Iterator[Batch]:
    for folder in _archives(files):
        yield from archived_feed(folder, name)
    if others := [file for file in files if not _archives([file])]:
        yield from read_events(event_type(name), others, campaign)


def _require_key(archive: Path, key: str) -> None:
    forgets = (m for m in map(control, archived_polls(archive)) if isinstance(m, Forget))
    if any(forget.check != fingerprint(key) for forget in forgets):
        raise InputError(f"{archive}: its forgotten users are named under another HUSTINGS_KEY")


def _restore(producer: Producer, archives: list[Path]) -> None:
    """An archive brings its polls topic along, so whoever was forgotten stays so."""
    for folder in archives:
        for record in archived_polls(folder):
            if message := control(record):
                producer.control("polls", message)
            else:
                producer.records("polls", [(None, record.value or b"", 0)])


def _concerned(campaign: Campaign, given: Iterable[SourceName]) -> list[SourceName]:
    """The sources that `--through` speaks for. One that has not begun may still be published.

    A campaign of polls alone has no events to tell the time, so there it speaks for the empty feed.
    """
    with closing(topics.consumer()) as client:
        begun = [
            name
            for name in campaign.sources
            if name in given or any(topics.extents(client, topics.topic(campaign, name)))
        ]
    return begun if begun or campaign.roster else campaign.sources


def _by_day(
    name: SourceName, batches: Iterable[Batch], calendar: Calendar, spill: Spill, report: Report
) -> Sorted:
    read, events = Sorted(), event_type(name)
    for batch in batches:
        records = events.redact(batch.records, config.key) if events.redact else batch.records
        dated = records.with_columns(_day=calendar.days(pl.col(events.time)))
        for (day,), part in dated.partition_by("_day", as_dict=True, include_key=False).items():
            read.days[day].append(spill.keep(part))
            read.events[day] += len(part)
        read.aside.append(replace(batch, records=pl.DataFrame()))
        report(f"Reading {name}", read.events.total(), None)
    report(f"Reading {name}", read.events.total(), read.events.total())
    return read


def _send(
    read: Mapping[SourceName, Sorted],
    feeds: Mapping[SourceName, EventWriter],
    speed: float | None,
    start: datetime,
    report: Report,
) -> None:
    span = timedelta(seconds=SLICE_S * speed) if speed else None
    slices = heapq.merge(*(_slices(n, s, span) for n, s in read.items()), key=lambda s: s[0])
    origin: tuple[datetime, float] | None = None
    sent, total = 0, sum(source.events.total() for source in read.values())
    for instant, name, records in slices:
        if (
            speed and instant >= start
        ):  # what comes before the start only trains, so it is not paced
            origin = origin or (instant, monotonic())
            due = origin[1] + (instant - origin[0]).total_seconds() / speed
            sleep(max(0, min(due - monotonic(), 86400 / speed)))
        feeds[name].send(records)
        sent += len(records)
        report("Publishing", sent, total)


def _slices(
    name: SourceName, source: Sorted, span: timedelta | None
) -> Iterator[tuple[datetime, SourceName, pl.DataFrame]]:
    for day in sorted(source.days):
        records = pl.concat(map(Spill.load, source.days.pop(day))).sort(event_type(name).time)
        times, at = records[event_type(name).time], 0
        while at < len(records):
            end = times.search_sorted(times[at] + span, "right") if span else len(records)
            part = records[at : min(end, at + SLICE_RECORDS)]
            yield times[at], name, part
            at += len(part)
