"""Readers of the canonical forms."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import msgspec
import polars as pl

from hustings.campaign import NATIONAL, Campaign, Region, SourceName
from hustings.errors import InputError
from hustings.hashing import hash64
from hustings.inputs.batch import POLLS, POSTS, ROSTER, TIME, VISITS, Batch, Reject

Place = Callable[[int], str]


def read_table(path: Path) -> pl.DataFrame:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    return pl.read_csv(path, infer_schema=False).rename(str.lower)


def _fill(frame: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    return frame.with_columns(pl.lit(None, pl.String).alias(n) for n in names if n not in frame)


def read_regions(campaign: Campaign) -> tuple[Region, ...]:
    if campaign.regions_file:
        table = _fill(read_table(campaign.regions_file), ["name", "population", "seats"])
        table = table.select(
            "region", "name", pl.col("population").cast(float), pl.col("seats").cast(int)
        )
        return tuple(Region(*row) for row in table.rows())
    if campaign.polls:
        return tuple(
            Region(r) for r in sorted(set(read_table(campaign.polls)["region"]) - {NATIONAL})
        )
    return ()


def read_roster(campaign: Campaign) -> pl.DataFrame:
    if not campaign.roster:
        return ROSTER.to_frame()
    return _fill(read_table(campaign.roster), ROSTER.names()).select(ROSTER.names())


def read_truth(path: Path, campaign: Campaign) -> pl.DataFrame:
    return read_table(path).select("user", "party")


def read_results(path: Path, campaign: Campaign) -> pl.DataFrame:
    return read_table(path).select(
        "region", *(pl.col(p.lower()).cast(float).alias(p) for p in campaign.party_ids)
    )


def _polls(table: pl.DataFrame, campaign: Campaign) -> Batch:
    parties = [p.lower() for p in campaign.party_ids]
    table = (
        _fill(table, [*POLLS, *parties])
        .with_columns(
            pl.col("start", "end", "published").str.to_date("%F"),
            pl.col("sample_size").cast(float).cast(int),
            shares=pl.concat_list(pl.col(p).cast(float).fill_null(0) for p in parties),
        )
        .with_columns(
            pl.col("published").fill_null(pl.col("end") + pl.duration(days=1)),
            pl.col("start").fill_null(pl.col("end")),
        )
    )
    return Batch(table.select(POLLS.names()))


def read_polls(path: Path, campaign: Campaign) -> Batch:
    return _polls(read_table(path), campaign)


def _objects(values: Sequence[bytes | None]) -> pl.DataFrame:
    rows = []
    for value in values:
        try:
            rows.append(msgspec.json.decode(value or b"", type=dict))
        except ValueError:
            rows.append({})
    names = {name for row in rows for name in row} or {"id"}
    return pl.DataFrame(
        [pl.Series(n.lower(), [r.get(n) for r in rows], pl.String, strict=False) for n in names]
    )


def decode_polls(values: Sequence[bytes | None], campaign: Campaign, place: Place) -> Batch:
    return _polls(_objects(values), campaign)


def encode_polls(records: pl.DataFrame, campaign: Campaign) -> pl.Series:
    shares = [pl.col("shares").list.get(i).alias(p) for i, p in enumerate(campaign.party_ids)]
    return records.select(pl.struct(pl.exclude("shares"), *shares).struct.json_encode()).to_series()


def _events(source: SourceName, frame: pl.DataFrame, campaign: Campaign, place: Place) -> Batch:
    schema = POSTS if source == "posts" else VISITS
    if "host" in frame:
        return Batch(frame.select(schema.names()))
    frame = _fill(frame, [*schema, "url"])
    frame = frame.with_columns(
        pl.col(n).str.to_datetime("%+", time_zone="UTC", time_unit="us", strict=False)
        for n, kind in schema.items()
        if kind == TIME and frame[n].dtype == pl.String
    )
    region = pl.col("region").cast(pl.String)
    frame = frame.with_columns(pl.when(region.is_in(campaign.region_ids)).then(region))
    if source == "visits":
        row = pl.concat_str(
            "user", pl.col("time").dt.epoch("us"), "url", "referrer", ignore_nulls=True
        )
        frame = frame.with_columns(
            digest=hash64(pl.coalesce("id", row)),
            **{
                to: pl.col(n)
                .cast(pl.String)
                .str.extract(r"^(?:https?://)?((?:android-app://)?[^/:?#]+)")
                .str.to_lowercase()
                for to, n in (("host", "url"), ("referrer", "referrer"))
            },
        )
    frame = frame.select(schema.names()).cast(schema, strict=False)
    needs = ["id", "created_at"] if source == "posts" else ["user", "time", "host"]
    bad = frame.select(pl.any_horizontal(pl.col(needs).is_null())).to_series()
    return Batch(
        frame.filter(~bad), tuple(Reject(place(i), "missing field") for i in bad.arg_true())
    )


def read_events(
    source: SourceName, inputs: Sequence[Path | pl.DataFrame], campaign: Campaign
) -> Iterator[Batch]:
    for given in inputs:
        if isinstance(given, pl.DataFrame):
            frame = given
        elif given.is_dir():
            yield from read_events(source, sorted(given.iterdir()), campaign)
            continue
        elif ".parquet" in given.suffixes:
            frame = pl.read_parquet(given)
        elif ".jsonl" in given.suffixes:
            frame = pl.read_ndjson(given, infer_schema_length=None)
        else:
            frame = read_table(given)
        for part in frame.iter_slices(500_000):
            yield _events(source, part, campaign, "row {}".format)


def decode_events(
    source: SourceName, values: Sequence[bytes | None], campaign: Campaign, place: Place
) -> Batch:
    return _events(source, _objects(values), campaign, place)


def encode_events(source: SourceName, records: pl.DataFrame) -> pl.Series:
    if source == "visits":
        records = records.select(
            pl.coalesce("id", pl.col("digest").cast(pl.String)),
            "user",
            "time",
            "referrer",
            "region",
            "weight",
            url="host",
        )
    records = records.with_columns(pl.col(TIME).dt.strftime("%FT%T%.fZ"))
    return records.select(pl.struct(pl.all()).struct.json_encode()).to_series()
