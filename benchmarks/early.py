"""Early alerts: posts fed in order through the engine, as a worker feeds them, with no servers.

python -m benchmarks.early [CAMPAIGNS]
"""

import sys
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.shifts import DATA
from hustings.engine.calendar import DAY
from hustings.engine.coordinator import Coordinator, open_sums, provisional
from hustings.engine.open_days import OpenDays
from hustings.engine.partition import Partition
from hustings.engine.reference_data import ReferenceData
from hustings.engine.seal import seal
from hustings.engine.shard import Shard
from hustings.engine.shifts import HourlyState, hourly
from hustings.engine.source_state import SourceState
from hustings.engine.state_schema import REFERENCE
from hustings.inputs import load_campaign, read_events, read_roster
from hustings.inputs.batch import Batch
from hustings.simulation import Scenario, simulate
from hustings.sources import source_spec
from hustings.store.memory import MemoryStore
from hustings.store.spill import Spill
from hustings_models.shifts.tracker import Tracker

HOURS = 4
"""Between tests. A worker tests every hour, on sums that differ little."""


def early_alerts(folder: Path, hours: int) -> tuple[int, list[str]]:
    """How many tests there were, one in so many `hours`, and the days on which they alerted."""
    campaign, store = load_campaign(folder), MemoryStore(Spill())
    reference = ReferenceData().with_roster(read_roster(campaign), 0)
    store.commit(store.claim(REFERENCE), reference.change())
    state = SourceState(campaign, source_spec("posts"), store, "key")
    partition, shard, coordinator = Partition(state, 0), Shard(state, 0), Coordinator(state)
    open_days, time, calendar = OpenDays(shard), state.events.time, state.calendar
    batches = read_events(state.events, list(folder.glob("posts.*")), campaign)
    posts = pl.concat(batch.records for batch in batches).sort(time)
    tests, raised = 0, set()
    for (start,), part in posts.group_by_dynamic(time, every=f"{hours}h"):
        now = start + timedelta(hours=hours)
        partition.count(Batch(part))
        partition.on_watermark(now, more=True)
        partition.commit(partition.progress.offset + len(part))
        while seal([shard], coordinator, state.closed()):
            partition.commit()
        sealed = coordinator.progress.sealed
        if not campaign.start <= sealed + DAY <= calendar.last:
            continue
        if open_days.refresh_sums([partition.progress]) and (sums := open_sums(state, sealed)):
            first = provisional(state, sums)[0]
            _, alerts = hourly.early_alerts(
                campaign, "posts", HourlyState(), now, first.day, first.report, Tracker()
            )
            tests, raised = tests + 1, raised | {alert["day"] for alert in alerts}
    return tests, sorted(raised)


def main(campaigns: str = "3") -> None:
    runs = []
    for seed in range(int(campaigns) + 1):
        with TemporaryDirectory() as folder:
            shift = 0 if seed else 0.1
            scenario = Scenario(seed=seed, users=3000, days=21, shift=shift, sources=("posts",))
            simulate(scenario, Path(folder))
            runs.append(early_alerts(Path(folder), HOURS))
    (_, caught), *calm = runs
    print(f"10 points from {scenario.date_of(scenario.turning_day)}: first on {caught[:1]}")
    alarms, tests = sum(bool(days) for _, days in calm), sum(tests for tests, _ in calm)
    print(f"Calm: {alarms} of {campaigns} campaigns alerted, in {tests:,} tests", flush=True)
    if DATA.is_dir():
        tests, days = early_alerts(DATA / "us-2020-posts", HOURS)
        print(f"us-2020-posts: {len(days)} days alerted, in {tests:,} tests")


if __name__ == "__main__":
    main(*sys.argv[1:])
