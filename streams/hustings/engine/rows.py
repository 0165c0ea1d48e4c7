"""An open day is kept as one hashed row for each event."""

from datetime import date

import polars as pl

from hustings.engine.calendar import DAY
from hustings.engine.election import region_index
from hustings.engine.pseudonyms import TIME_COLUMN
from hustings.engine.state import Broken, rows_key
from hustings.engine.stream import Stream
from hustings.hashing import hash64
from hustings.inputs.batch import POSTS, VISITS


def hash_rows(stream: Stream, records: pl.DataFrame) -> pl.DataFrame:
    if stream.name == "posts":
        own = [
            hash64(pl.col("id")).alias("event"),
            hash64(pl.coalesce("deletes", "replaces", "id")).alias("chain"),
            pl.col("deletes").is_not_null(),
            pl.lit(None, pl.Float32).alias("weight"),
        ]
    else:
        own = [pl.col("digest").alias("event"), pl.col("weight").cast(pl.Float32)]
    common = records.select(
        pl.col("pseudonym").alias("user"),
        pl.col(TIME_COLUMN[stream.name]).alias("time"),
        region_index(stream.campaign),
        *own,
    )
    latest = stream.known(stream.calendar.last + DAY)
    return stream.source.rows(records, stream.served().model, latest).with_columns(common)


def unspelt(rows: pl.DataFrame) -> pl.DataFrame:
    """Without the names of sites or terms, which take much memory and only training reads."""
    return rows.drop("name", "names", strict=False)


def no_rows(stream: Stream) -> pl.DataFrame:
    schema = POSTS if stream.name == "posts" else VISITS
    return hash_rows(stream, schema.to_frame().with_columns(pseudonym=pl.lit(0, pl.UInt64)))


def closed_rows(stream: Stream, shard: int, day: date) -> list[pl.DataFrame]:
    """What every partition has filed for a shard on a day that they are all past."""
    frames, key = [], rows_key(day, shard)
    for partition, progress in enumerate(stream.all_progress()):
        slot = stream.partition_slot(partition)
        if progress.cleared >= day:
            raise Broken(f"{slot} has deleted the rows of {day}, which has not sealed")
        for kind, length in zip(("rows", "loose"), progress.chunks.get(key, (0, 0)), strict=True):
            chunks = stream.store.items(slot, f"{kind}:{key}", pl.DataFrame) if length else []
            if len(chunks) != length:
                raise Broken(f"{slot} has lost rows of {day}")
            frames += chunks
    return frames
