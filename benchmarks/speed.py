"""Every goal for speed beside what is measured now, and for each miss what has been tried."""

from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

from benchmarks import backtest, scale
from benchmarks.measure import print_table

TRIED = {
    "live visits": "Whole fetches for the agents; JSON decoded by msgspec and checked in columns; "
    "each distinct user and host hashed once; sealing on a second thread. Each record is still a "
    "Python object twice, in aiokafka and in msgspec.",
    "live posts": "All that is listed for the backtest of posts; sealing on a second thread; no "
    "provisional figures while a backlog seals. Blocks that are read back from Redis are scored "
    "again at every seal: a cache by each row's content saved too little to keep. The peers "
    "neither train nor seal.",
    "visits": "Scores remembered until the next training; rows spilled to disk; sparse work in "
    "parts on several cores; one heap for all threads.",
    "posts": "Training only when the sample has grown by half, or weekly; day scores remembered "
    "between trainings; windows rescored only for users whose posts changed; scoring in parts on "
    "several cores; an inverted index for floods; diagnostics kept from the last training.",
    "paper": "Windows rescored only for users whose posts changed; scores remembered while the "
    "classifiers stand. The paper's method trains afresh whenever a candidate posts.",
    "publish": "JSON encoded by columns, and sent as whole record batches.",
    "delay": "Sealing, training and the open days' sums on a second thread; only touched users "
    "scored at once, and the rest a block at a time. The threads share one interpreter lock.",
    "memory": "Histories in blocks, of which few stay in memory; large days in slices; one heap "
    "for all threads.",
    "growth": "A bounded training sample, and training only when it has grown.",
}


@dataclass(frozen=True)
class Goal:
    work: str
    tried: str
    found: float | None
    at_least: float | None = None
    at_most: float | None = None
    unit: str = "x"

    def row(self) -> list[str]:
        goal = f"{self.at_least}" if self.at_least else f"at most {self.at_most}"
        if self.found is None:
            return [self.work, goal + self.unit, "not run without --long", ""]
        is_met = (self.at_least or 0) <= self.found <= (self.at_most or self.found)
        verdict = "Met" if is_met else f"**Missed.** {TRIED[self.tried]}"
        return [self.work, goal + self.unit, f"{self.found:.3g}{self.unit}", verdict]


def backtests(rounds: int) -> Iterator[Goal]:
    panel = backtest.visits(backtest.VISITS, rounds)
    crowds = list(backtest.posts(backtest.POSTS, rounds))
    backtest.report([panel, *crowds])
    speed, thrift = (median(panel.ratios(backtest.DEFAULT, f)) for f in ("wall_s", "peak_mb"))
    yield Goal("Backtest of visits against pandas and scikit-learn", "visits", speed, 2.5)
    yield Goal("Its memory against theirs", "visits", 1 / thrift, at_most=0.5)
    for race in crowds:
        default, paper = (
            median(race.ratios(program, "wall_s")) for program in (backtest.DEFAULT, backtest.PAPER)
        )
        yield Goal(f"Backtest against a daily refit: {race.name}", "posts", default, 2)
        yield Goal(f"`--method paper` against the same: {race.name}", "paper", paper, 1)


def live_runs(rounds: int) -> Iterator[Goal]:
    from benchmarks import live  # late, or its memory would count in the backtests' peaks

    for source, (quix, faust) in {"visits": (4, 20), "posts": (8, 15)}.items():
        found, name = live.report(source, live.EVENTS[source], rounds, 3), f"live {source}"
        yield Goal(f"Live {source} against Quix Streams", name, found.times_quix, quix)
        yield Goal(f"Live {source} against stock Faust", name, found.times_faust, faust)
        yield Goal(
            f"`publish` against a worker: {source}", "publish", found.publish_times_worker, 1
        )
        work = f"Event to confidence while days seal, 99th percentile: {source}"
        yield Goal(work, "delay", found.sealing_delay_s, at_most=0.5, unit=" s")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--long", action="store_true", help="add a worker on 100 million visits")
    asked = parser.parse_args()
    goals = list(backtests(asked.rounds))
    goals.append(Goal("Time for ten times the posts", "growth", scale.posts(0.1), at_most=10))
    goals += live_runs(asked.rounds)
    peak_mb = scale.live(1) if asked.long else None
    goals.append(Goal("A worker on 100 million visits", "memory", peak_mb, at_most=750, unit=" MB"))
    print_table(["Work", "Goal", "Measured", "Verdict, and what was tried"], map(Goal.row, goals))


if __name__ == "__main__":
    main()
