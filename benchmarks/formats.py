"""How fast `hustings convert` reads each format, beside twarc-csv, and how that scales.

The inputs are real samples repeated under new ids, except where a row says "made up".
"""

import csv
import gzip
import json
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import (
    CACHE,
    SHARED,
    Command,
    Run,
    hustings,
    print_table,
    ratios,
    run,
    spread,
)

ROUNDS = 3
PEER = CACHE / "twarc"
PEER_PACKAGES = ["twarc-csv==0.7.2", "pandas<3", "setuptools<81"]  # it uses what these dropped
PAGES = SHARED / "formats/twitter-v2/brexit.jsonl.gz"
POST_ID = rb"(?<![0-9])[0-9]{5}(?=[0-9]{13,14}(?![0-9]))"
RESAVE = """
import sys, polars as pl
table = pl.read_csv(sys.argv[1] + ".csv", infer_schema=False)
table.write_parquet(sys.argv[1] + ".parquet")
table.write_ndjson(sys.argv[1] + ".jsonl")
table.write_csv(sys.argv[1] + ".csv.zst", compression="zstd")
table.head(50_000).write_excel(sys.argv[1] + ".xlsx")
"""


def main() -> None:
    if not SHARED.is_dir():
        print("Skipped: the samples are not in ../shared/data.")
        return
    with TemporaryDirectory() as name:
        folder = Path(name)
        pages = repeated(PAGES, 200, POST_ID, folder / "pages.jsonl")
        twarc_csv = beside_twarc(pages, folder)
        visits = repeated(
            SHARED / "tracking/testdt_tracking.csv.gz",
            20,
            rb"(?m)^(?=\w+,\d)",
            folder / "visits.csv",
        )
        each_format(samples(folder, pages, twarc_csv, visits))
        scaling(folder, pages, visits)


def convert(kind: str, file: Path) -> tuple[Run, int]:
    """With the number of records that it wrote, skipped or set aside."""
    quiet = ["sh", "-c", '"$@" 2>&1 >/dev/null | tail -n 1', "sh"]
    done = run([*quiet, *hustings("convert", kind, file)])
    if " written" not in done.output:
        raise SystemExit(done.output)
    return done, sum(int(n.replace(",", "")) for n in re.findall(r"\d[\d,]*", done.output))


def repeated(sample: Path, times: int, id: bytes, to: Path) -> Path:
    """Each copy has its number in place of what the pattern matches, so none is a duplicate."""
    data = gzip.decompress(sample.read_bytes()) if sample.suffix == ".gz" else sample.read_bytes()
    header, _, body = data.partition(b"\n") if to.suffix == ".csv" else (b"", b"", data)
    parts = re.split(id, body.rstrip(b"\n") + b"\n")
    with to.open("wb") as out:
        out.write(header and header + b"\n")
        for copy in range(times):
            out.write(str(10_000 + copy).encode().join(parts))
    return to


def beside_twarc(pages: Path, folder: Path) -> Path | None:
    """Returns twarc-csv's table, which is one of the formats."""
    if not (twarc := install_twarc()):
        print("twarc-csv could not be installed, so it is left out.\n")
        return None
    table = folder / "twarc.csv"
    # twarc asks for a token before any command, though converting sends nothing.
    command: Command = [
        twarc,
        "--log",
        folder / "log",
        "--bearer-token",
        "unused",
        "csv",
        "--hide-progress",
        pages,
        table,
    ]
    rounds = [(convert("posts", pages), run(command)) for _ in range(ROUNDS)]
    ours, theirs, posts = [r[0][0] for r in rounds], [r[1] for r in rounds], rounds[0][0][1]
    with table.open(encoding="utf-8", newline="") as rows:
        if (written := sum(1 for _ in csv.DictReader(rows))) != posts:
            raise SystemExit(f"twarc-csv wrote {written} posts, and Hustings read {posts}")
    print_table(
        [f"{posts:,} posts in v2 pages", "seconds", "CPU seconds", "peak MB", "times as long"],
        (
            [
                name,
                spread((r.wall_s for r in runs), ".2f"),
                spread((r.cpu_s for r in runs), ".2f"),
                spread((r.peak_mb for r in runs), ".0f"),
                ratios((r.wall_s for r in runs), (r.wall_s for r in ours)),
            ]
            for name, runs in (("hustings convert", ours), ("twarc-csv", theirs))
        ),
    )
    return table


def install_twarc() -> Path | None:
    """In an environment of its own, because its pandas is older than ours."""
    twarc = PEER / "bin/twarc2"
    if not twarc.exists():
        subprocess.run([sys.executable, "-m", "venv", PEER], stdout=sys.stderr)
        subprocess.run(
            [PEER / "bin/python", "-m", "pip", "install", "-q", *PEER_PACKAGES], stdout=sys.stderr
        )
    return twarc if twarc.exists() else None


def samples(
    folder: Path, pages: Path, twarc_csv: Path | None, visits: Path
) -> Iterator[tuple[str, str, Path]]:
    for name, kind, sample, times, id in (
        ("canonical", "posts", "nl-2018/posts.jsonl.gz", 20, POST_ID),
        ("X v1.1", "posts", "formats/twitter-v1/public_api_sample.json", 1000, POST_ID),
        ("X v2, flattened", "posts", "formats/twitter-v2/flat.jsonl.gz", 200, POST_ID),
        ("Jetstream", "posts", "formats/jetstream/expected_v1.jsonl", 1000, rb'(?<="rkey":")'),
        (
            "Snowplow",
            "visits",
            "formats/snowplow/snowplow_web_events.csv",
            1000,
            rb"(?<=page_view,)",
        ),
    ):
        to = folder / ("sample.csv" if kind == "visits" else "sample.jsonl")
        yield name, kind, repeated(SHARED / sample, times, id, to)
    yield "X v2, pages", "posts", pages
    if twarc_csv:
        yield "twarc-csv", "posts", twarc_csv
    yield from made_up(folder)
    run([sys.executable, "-c", RESAVE, visits.with_suffix("")])
    for suffix in (".csv", ".csv.zst", ".parquet", ".jsonl", ".xlsx"):
        yield f"webtrackR, {suffix}", "visits", visits.with_suffix(suffix)
    yield "wide table", "polls", SHARED / "us-2016/polls.csv"


def made_up(folder: Path) -> Iterator[tuple[str, str, Path]]:
    text, count = "Buses first, then roads. Lower fares for everyone on the North Isle", 100_000
    with (statuses := folder / "mastodon.jsonl").open("w") as out:
        for n in range(count):
            account = {
                "acct": f"user{n % 999}",
                "url": "https://isle.example/",
                "note": "<p>Hi</p>",
            }
            status = {"id": str(n), "created_at": "2024-10-01T12:00:00.000Z", "account": account}
            print(json.dumps(status | {"content": f"<p>{text}</p>"}), file=out)
    yield "Mastodon (made up)", "posts", statuses
    with (table := folder / "4cat.csv").open("w", newline="") as out:
        csv.writer(out).writerow(["id", "thread_id", "unix_timestamp", "author", "body"])
        csv.writer(out).writerows(
            [n, n, 1727784000 + n, f"user{n % 999}", text] for n in range(count)
        )
    yield "4CAT (made up)", "posts", table


def each_format(inputs: Iterable[tuple[str, str, Path]]) -> None:
    rows = []
    for name, kind, file in inputs:
        done, records = convert(kind, file)
        size, rate = f"{file.stat().st_size / 1e6:.1f}", f"{records / done.wall_s:,.0f}"
        rows.append(
            [
                f"{kind}: {name}",
                f"{records:,}",
                size,
                f"{done.wall_s:.2f}",
                f"{done.cpu_s:.2f}",
                rate,
            ]
        )
    print_table(["format", "records", "MB", "seconds", "CPU seconds", "records a second"], rows)


def scaling(folder: Path, pages: Path, visits: Path) -> None:
    rows = []
    tracking = SHARED / "tracking/testdt_tracking.csv.gz"
    for name, kind, small, sample, times, id in (
        ("X v2, pages", "posts", pages, PAGES, 2000, POST_ID),
        ("webtrackR, .csv", "visits", visits, tracking, 200, rb"(?m)^(?=\w+,\d)"),
    ):
        large = repeated(sample, times, id, folder / f"large{small.suffix}")
        for file in (small, large):
            done, records = convert(kind, file)
            rows.append(
                [
                    name,
                    f"{records:,}",
                    f"{done.wall_s:.2f}",
                    f"{done.cpu_s:.2f}",
                    f"{done.peak_mb:.0f}",
                ]
            )
        large.unlink()
    print_table(["ten times the input", "records", "seconds", "CPU seconds", "peak MB"], rows)


if __name__ == "__main__":
    main()
