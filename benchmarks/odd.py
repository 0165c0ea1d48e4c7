"""Commands and pages on inputs of unusual shapes, beside a usual one."""

import json
import time
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import urlopen

from benchmarks.measure import FILES, hustings, print_table, run, serving, simulated

USUAL = {"users": 4000, "days": 28}
EVENTS_OF_ONE_USER = 1_000_000
REPEATS = 40
"""Long posts are about 4,000 characters."""
HEADER = (
    *("Input", "Events", "`backtest` s", "Its peak MB", "Report MB"),
    *("`check` s", "`effect` s", "`explain` s", "Slowest page, first s"),
)
Files = dict[str, Path]


def as_simulated(folder: Path, work: Path) -> Files:
    return {source: folder / file for source, file in FILES.items()}


def long_posts(folder: Path, work: Path) -> Files:
    import polars as pl

    posts = pl.read_ndjson(folder / FILES["posts"], infer_schema_length=None)
    own = [pl.col("text").shift(back).over("author") for back in range(REPEATS)]
    text = pl.concat_str((part.fill_null(pl.col("text")) for part in own), separator=" ")
    posts.with_columns(text=text).write_parquet(work / "posts.parquet")
    return as_simulated(folder, work) | {"posts": work / "posts.parquet"}


def one_busy_user(folder: Path, work: Path) -> Files:
    import polars as pl

    posts = pl.read_ndjson(folder / FILES["posts"], infer_schema_length=None)
    visits = pl.read_parquet(folder / FILES["visits"])
    number = pl.int_range(pl.len())
    changes = {
        "posts": (posts, {"author": pl.lit("busy"), "id": pl.format("busy{}", number)}),
        "visits": (visits, {"user": pl.lit("busy"), "id": number.cast(pl.String)}),
    }
    for source, (events, change) in changes.items():
        own = events.sample(EVENTS_OF_ONE_USER, with_replacement=True, seed=0)
        both = pl.concat([events, own.with_columns(**change)], how="diagonal")
        both.write_parquet(work / f"{source}.parquet")
    return {source: work / f"{source}.parquet" for source in changes}


CASES: dict[str, tuple[dict[str, int], Callable[[Path, Path], Files]]] = {
    "usual": ({}, as_simulated),
    "tiny": ({"users": 100, "days": 14}, as_simulated),
    "30 parties": ({"parties": 30}, as_simulated),
    "650 regions": ({"regions": 650}, as_simulated),
    "a year": ({"days": 365, "users": 1000}, as_simulated),
    "long posts": ({}, long_posts),
    "one busy user": ({}, one_busy_user),
}


def pages(folder: Path) -> Iterator[tuple[float, str]]:
    """Each is asked for once, so that no answer comes from the server's cache."""
    with serving(folder) as url:
        views = json.load(urlopen(f"{url}views/health"))["menu"]
        for path in ("api/estimates", "api/alerts", "api/status", *(f"views/{v}" for v in views)):
            began = time.perf_counter()
            urlopen(url + path).read()
            yield time.perf_counter() - began, path


def measure(name: str) -> list[str]:
    options, reshape = CASES[name]
    folder = simulated(**USUAL | options)
    with TemporaryDirectory() as work, ProcessPoolExecutor(1) as apart:
        out, files = Path(work, "out"), apart.submit(reshape, folder, Path(work)).result()
        inputs = [f"--{source}={file}" for source, file in files.items()]
        backtest = run(hustings("backtest", folder, *inputs, "--out", out, "--keep-users"))
        summary = json.loads((out / "summary.json").read_text())
        user = (folder / "truth.csv").read_text().splitlines()[1].partition(",")[0]
        day = date.fromisoformat(summary["settings"]["end"]) - timedelta(6)
        others = (
            hustings("check", folder, *inputs),
            hustings("effect", out, "--day", str(day)),
            hustings("explain", out, user),
        )
        return [
            name,
            f"{summary['applied']:,}",
            f"{backtest.wall_s:.1f}",
            f"{backtest.peak_mb:,.0f}",
            f"{(out / 'report.html').stat().st_size / 1e6:.1f}",
            *(f"{run(command).wall_s:.1f}" for command in others),
            "{:.2f} ({})".format(*max(pages(out))),
        ]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    print_table(HEADER, map(measure, parser.parse_args().cases or CASES))


if __name__ == "__main__":
    main()
