"""Whole backtests beside the scripts that a researcher would write, from start to exit."""

import json
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import (
    SHARED,
    Command,
    Run,
    hustings,
    peer,
    print_table,
    run,
    simulated,
    spread,
)

DAYS, VISITS_PER_DAY, POSTS_PER_DAY = 56, 4, 0.2
VISITS, POSTS = 4_000_000, 100_000
REAL_POSTS = SHARED / "us-2020-posts/posts.parquet"
DEFAULT, PAPER = "Hustings", "Hustings, `--method paper`"
HEADER = "Input", "Program", "Seconds", "CPU seconds", "Peak MB", "Times as fast", "Share of memory"


@dataclass(frozen=True)
class Race:
    name: str
    runs: dict[str, Sequence[Run]]
    """By program, the peer first."""

    def ratios(self, program: str, figure: str) -> list[float]:
        """The peer's figure over the program's, in each round."""
        theirs = next(iter(self.runs.values()))
        pairs = zip(theirs, self.runs[program], strict=True)
        return [getattr(their, figure) / getattr(own, figure) for their, own in pairs]

    def rows(self) -> Iterator[list[str]]:
        for program, runs in self.runs.items():
            yield [
                self.name,
                program,
                spread(one.wall_s for one in runs),
                spread(one.cpu_s for one in runs),
                spread((one.peak_mb for one in runs), ",.0f"),
                spread(self.ratios(program, "wall_s"), ".2f"),
                spread((1 / ratio for ratio in self.ratios(program, "peak_mb")), ".2f"),
            ]


def compare(name: str, rival: tuple[str, Command], source: str, events: Path, rounds: int) -> Race:
    """The programs take turns, so that a busy spell on the machine slows them all."""
    with TemporaryDirectory() as out:
        backtest = hustings("backtest", events.parent, f"--{source}", events, "--out", out)
        programs = dict([rival]) | {DEFAULT: backtest, PAPER: [*backtest, "--method", "paper"]}
        turns = [[run(command) for command in programs.values()] for _ in range(rounds)]
        applied = json.loads(Path(out, "summary.json").read_text())["applied"]
    runs = dict(zip(programs, zip(*turns, strict=True), strict=True))
    return Race(f"{applied:,} {source}, {name}", runs)


def visits(count: int, rounds: int) -> Race:
    users = count // (DAYS * VISITS_PER_DAY)
    folder = simulated(
        only="visits", users=users, days=DAYS, parties=2, regions=51, sites=50_000, poll_every=0
    )
    events = folder / "visits.parquet"
    rival = "The paper's EM in pandas and scikit-learn", peer("pandas_em", folder, events)
    return compare("simulated", rival, "visits", events, rounds)


def posts(count: int, rounds: int) -> Iterator[Race]:
    users = round(count / (DAYS * POSTS_PER_DAY))
    folder = simulated(only="posts", users=users, days=DAYS, posts_per_day=POSTS_PER_DAY)
    files = {"simulated": folder / "posts.jsonl.gz"}
    if REAL_POSTS.exists():
        files[REAL_POSTS.parent.name] = REAL_POSTS
    else:
        print("The real posts are left out: ../shared/data/us-2020-posts is absent.\n")
    for name, events in files.items():
        rival = "TF-IDF and SVM, refitted daily", peer("daily_svm", events.parent, events)
        yield compare(name, rival, "posts", events, rounds)


def report(races: list[Race]) -> None:
    print_table(HEADER, (row for race in races for row in race.rows()))


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--visits", type=int, default=VISITS, help="0 leaves them out")
    parser.add_argument("--posts", type=int, default=POSTS, help="0 leaves them out")
    parser.add_argument("--rounds", type=int, default=3)
    asked = parser.parse_args()
    races = [visits(asked.visits, asked.rounds)] if asked.visits else []
    report([*races, *(posts(asked.posts, asked.rounds) if asked.posts else ())])


if __name__ == "__main__":
    main()
