"""The browsing paper's full size, a million posting users, and how time grows with the input."""

import json
import shutil
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import FILES, Run, hustings, print_table, run, simulated

DAYS = 56
PANELISTS, SITES, VISITS_PER_DAY = 120_000, 380_000, 15
"""Those of the browsing paper, which make just over 100 million visits."""
USERS, POSTS_PER_DAY = 2_100_000, 0.06
"""Just over a million of them ever post."""
HEADER = "Backtest", "Events", "Seconds", "CPU seconds", "Peak MB", "Events a second"


def panel(size: float) -> Path:
    return simulated(
        only="visits",
        users=round(PANELISTS * size),
        sites=round(SITES * size),
        visits_per_day=VISITS_PER_DAY,
        days=DAYS,
        parties=2,
        regions=51,
    )


def crowd(size: float) -> Path:
    users = round(USERS * size)
    return simulated(only="posts", users=users, posts_per_day=POSTS_PER_DAY, days=DAYS)


def backtest(source: str, folder: Path) -> tuple[Run, list[str]]:
    with TemporaryDirectory() as out:
        took = run(
            hustings("backtest", folder, f"--{source}", folder / FILES[source], "--out", out)
        )
        events = json.loads(Path(out, "summary.json").read_text())["applied"]
    figures = events, took.wall_s, took.cpu_s, took.peak_mb, events / took.wall_s
    name = f"{users_in(folder):,} users' {source}"
    return took, [name, *(f"{figure:,.0f}" for figure in figures)]


def users_in(folder: Path) -> int:
    """Those who appear in the events."""
    with (folder / "truth.csv").open() as truth:
        return sum(1 for _ in truth) - 1


def tenfold(source: str, tenth: Path, whole: Path) -> float:
    (small, first), (large, second) = backtest(source, tenth), backtest(source, whole)
    print_table(HEADER, [first, second])
    print(f"Ten times the users took {large.wall_s / small.wall_s:.1f} times as long.\n")
    return large.wall_s / small.wall_s


def visits(size: float) -> None:
    tenfold("visits", panel(size / 10), panel(size))


def posts(size: float) -> float:
    return tenfold("posts", crowd(size / 10), crowd(size))


def live(size: float) -> float:
    """The worker runs beside the publisher, and is killed and restarted near the end. Returns its
    peak in MB."""
    # Imported late, or their memory would count in the backtests' peaks.
    from benchmarks.rig import Process, publish, received, rig, state_of
    from hustings.inputs import load_campaign

    folder = panel(size)
    campaign, command = load_campaign(folder), hustings("worker", folder)
    with rig() as servers, ThreadPoolExecutor() as threads:
        publishing = threads.submit(publish, folder, "visits")
        with Process(command) as worker:
            state = state_of(worker, campaign, "visits")
            nearly = campaign.end - timedelta(7)
            first_s = worker.until(lambda: state.progress().sealed >= nearly, patience_s=7200)
            first_mb = worker.peak_mb()
        with Process(command) as worker:
            before = received(state), state.progress()
            restart_s = worker.until(lambda: (received(state), state.progress()) != before)
            last_s = worker.until(lambda: state.progress().sealed == campaign.end, 7200)
            worker_mb = max(first_mb, worker.peak_mb())
        if (applied := state.record_counts().applied) != publishing.result():
            raise SystemExit(f"{publishing.result():,} visits were sent, but {applied:,} applied")
        memory, users = servers.redis.info("memory"), users_in(folder)
        segments = servers.kafka.folder.glob("data/hustings.*/*.log")
        disk = sum(segment.stat().st_size for segment in segments)
    figures = {
        "Visits": applied,
        "Panelists": users,
        "Seconds, sharing the machine with the publisher": first_s + last_s,
        "Worker's peak, MB": worker_mb,
        "Redis's peak, MB": memory["used_memory_peak"] / 1e6,
        "Redis at the end, MB": memory["used_memory"] / 1e6,
        "Redis at the end, bytes a panelist": memory["used_memory"] / users,
        "Kafka's disk, MB": disk / 1e6,
        "Kafka's disk, bytes a visit": disk / applied,
        "Seconds from a restart after `kill -9` to processing": restart_s,
    }
    print_table(["One live worker", ""], [[name, f"{n:,.0f}"] for name, n in figures.items()])
    return worker_mb


def workers(size: float) -> None:
    """Each worker's CPU seconds for one backlog, sealing included, with a shard a partition."""
    from benchmarks.rig import Process, publish, rig, state_of
    from hustings.inputs import load_campaign

    rows = []
    for count in (2, 4):
        with rig(), TemporaryDirectory() as scratch, ExitStack() as stack:
            folder = shutil.copytree(panel(size / 10), Path(scratch, "campaign"))
            file = folder / "campaign.toml"
            file.write_text(f"partitions_per_shard = 1\n{file.read_text()}")
            run(hustings("publish", folder))
            crew = [stack.enter_context(Process(hustings("worker", folder))) for _ in range(count)]
            campaign = load_campaign(folder)
            state = state_of(crew[0], campaign, "visits")
            for worker in crew:
                worker.until(partial(worker.logged, "working"))
            idle_s = [worker.cpu_s() for worker in crew]
            visits = publish(folder, "visits")
            crew[0].until(lambda s=state, end=campaign.end: s.progress().sealed == end, 7200)
            spent = sorted(w.cpu_s() - before for w, before in zip(crew, idle_s, strict=True))
        shares = ", ".join(f"{seconds / sum(spent):.0%}" for seconds in spent)
        rows.append([count, f"{visits:,}", f"{sum(spent):.0f}", shares])
    print_table(["Workers", "Visits", "CPU seconds in all", "Each one's share"], rows)


def inputs(size: float) -> None:
    """Only simulate, so that the timed parts can start at once."""
    print(panel(size / 10), panel(size), crowd(size / 10), crowd(size), sep="\n")


def main() -> None:
    parts = {part.__name__: part for part in (inputs, visits, posts, live, workers)}
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts, help="all, if left out")
    parser.add_argument("--size", type=float, default=1, help="as a share of the full size")
    asked = parser.parse_args()
    for part in [parts[asked.part]] if asked.part else [visits, posts, live, workers]:
        part(asked.size)


if __name__ == "__main__":
    main()
