"""How soon one worker works in a late file, and what a steady share of late events costs it."""

from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, date, datetime
from pathlib import Path
from time import perf_counter, sleep

import polars as pl

from benchmarks.measure import FILES, hustings, print_table, run
from benchmarks.rig import SLICE, Process, received, rig, state_of
from benchmarks.scale import panel
from hustings.campaign import Campaign
from hustings.engine.calendar import DAY, Calendar
from hustings.inputs import load_campaign, read_events
from hustings.live.kafka.event_writer import EventWriter
from hustings.live.kafka.producer import Producer
from hustings.live.kafka.topics import DEFAULT_PARTITIONS
from hustings.live.status import status
from hustings.sources import event_type

PATIENCE_S = 1200
LATE_BY, TIME = 2 * DAY, pl.col("time")


def slices(folder: Path, campaign: Campaign) -> Iterator[pl.DataFrame]:
    for batch in read_events(event_type("visits"), [folder / FILES["visits"]], campaign):
        yield from batch.records.iter_slices(SLICE)


def publish(campaign: Campaign, frames: Iterator[pl.DataFrame], through: date) -> None:
    with closing(Producer(campaign)) as producer:
        limit = Calendar.of(campaign).closes(through)
        feed = EventWriter(campaign, "visits", producer, DEFAULT_PARTITIONS, limit)
        for records in frames:
            feed.send(records)
        feed.close(limit)


def until(worker: Process, campaign: Campaign, sealed: date, revision: int = 0) -> list[float]:
    """The seconds, and the worker's CPU seconds, until all is read and that revision is served."""

    def is_done() -> bool:
        sleep(0.5)
        found = status(campaign)
        state = found["lag"], found["sources"]["visits"]["sealed"]
        is_revised = found["revision"] >= revision and not found["revising"]
        return state == (0, str(sealed)) and (is_revised or not revision)

    started, cpu_s = perf_counter(), worker.cpu_s()
    worker.until(is_done, PATIENCE_S)
    return [perf_counter() - started, worker.cpu_s() - cpu_s, worker.peak_mb()]


def late_files(folder: Path) -> Iterator[list]:
    """A tenth of yesterday's visits, and of the first day's, are held back."""
    campaign = load_campaign(folder)
    yesterday, day = campaign.end - DAY, Calendar.of(campaign).days(pl.col("time"))
    is_held = day.is_in([campaign.start, yesterday]) & (pl.int_range(pl.len()) % 10 == 0)
    held = []

    def on_time() -> Iterator[pl.DataFrame]:
        for records in slices(folder, campaign):
            held.append(records.filter(is_held))
            yield records.filter(~is_held)

    publish(campaign, on_time(), yesterday)
    with Process(hustings("worker", folder)) as worker:
        state = state_of(worker, campaign, "visits")
        took = until(worker, campaign, yesterday)
        yield ["Count and seal, with nothing late", received(state), *took]
        files = {"yesterday": yesterday, "the first day": campaign.start}
        for revision, (name, late) in enumerate(files.items(), 1):
            records = pl.concat(held).filter(day == late)
            publish(campaign, iter([records]), yesterday)
            took = until(worker, campaign, yesterday, revision)
            yield [f"A late file for {name}", len(records), *took]


def trickle(folder: Path, feed_s: float) -> Iterator[list]:
    """The campaign is sent at an even pace, and one visit in a hundred comes two days late."""
    campaign = load_campaign(folder)
    yesterday, is_held = campaign.end - DAY, pl.int_range(pl.len()) % 100 == 0
    days = campaign.end - campaign.start + DAY

    def delayed() -> Iterator[pl.DataFrame]:
        held, began = [], perf_counter()
        for records in slices(folder, campaign):
            now = records[0, "time"]
            due_s = (now - Calendar.of(campaign).end(campaign.start - DAY)) / days * feed_s
            sleep(max(began + due_s - perf_counter(), 0))
            waiting, is_due = pl.concat([*held, records.filter(is_held)]), TIME.lt(now - LATE_BY)
            held = [waiting.filter(~is_due)]
            yield pl.concat([waiting.filter(is_due), records.filter(~is_held)])
        yield from held

    with Process(hustings("worker", folder)) as worker:
        state_of(worker, campaign, "visits")
        began = perf_counter()
        publish(campaign, delayed(), yesterday)
        fed_s, done = perf_counter() - began, worker.logged("revised")
        revising_s = sum(entry["seconds"] for entry in done)
        if len(begun := worker.logged("revising")) > len(done):
            since = datetime.fromisoformat(begun[-1]["timestamp"])
            revising_s += (datetime.now(UTC) - since).total_seconds()
        figures = status(campaign)["received"], fed_s, worker.cpu_s(), worker.peak_mb()
        cost = f"{len(begun)} revisions begun, for {revising_s / fed_s:.0%} of the time"
        yield [f"A feed with 1% late: {cost}", *figures]
        late = status(campaign)["late"]
        yield ["Work the rest in", late, *until(worker, campaign, yesterday, len(done) + 1)]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=float, default=0.1, help="of 100 million visits")
    parser.add_argument("--feed-seconds", type=float, default=1200, help="of the steady feed")
    asked = parser.parse_args()
    folder, rows = panel(asked.size), []
    for trial in (late_files(folder), trickle(folder, asked.feed_seconds)):
        with rig():
            run(hustings("publish", folder))
            rows += [[name, *(f"{n:,.0f}" for n in figures)] for name, *figures in trial]
    print_table(["Step", "Visits", "Seconds", "CPU seconds", "Peak MB so far"], rows)


if __name__ == "__main__":
    main()
