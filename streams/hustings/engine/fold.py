"""Settles a day's rows, so that their order of arrival cannot matter, and counts them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from math import ceil
from typing import Any

import numpy as np
import polars as pl

from hustings.engine.ledger import Ledger
from hustings.engine.stream import Stream
from hustings_models.counts import NO_REGION, Counts

NOBODY = 0
"""Deletions are filed under this user."""
SLICE_ROWS, MOST_SLICES = 150_000, 32
"""Sorting and counting take several times the rows' own memory, so a large day goes in slices."""


@dataclass(frozen=True)
class Slice:
    """The settled rows of those whose pseudonyms leave `residue` when divided by `modulus`."""

    residue: int
    modulus: int
    rows: pl.DataFrame
    ledger: Ledger


def settle(stream: Stream, shard: int, rows: pl.DataFrame) -> Iterator[Slice]:
    slices = min(ceil(len(rows) / SLICE_ROWS), MOST_SLICES)
    if slices <= 1:
        yield Slice(shard, stream.shards, *_settled(rows))
        return
    modulus = slices * stream.shards
    residues, notices = rows["user"] % modulus, rows["user"] == NOBODY
    for residue in range(shard, modulus, stream.shards):
        yield Slice(residue, modulus, *_settled(rows.filter(notices | (residues == residue))))


def _settled(rows: pl.DataFrame) -> tuple[pl.DataFrame, Ledger]:
    """Drop copies, earlier versions and deleted posts. The ledger takes them back."""
    deleted = None
    if "deletes" in rows.columns:
        deleted = rows.filter("deletes")["chain"]
        rows = rows.filter(~pl.col("deletes"))
    given = len(rows)
    rows = _without_copies(rows.sort("user", "time", "event"))
    distinct = len(rows)
    skipped = {}
    if deleted is not None:
        # At the same instant an edit, whose own id is not its chain's, follows the first version.
        versions = rows.with_row_index().sort("time", pl.col("event") != pl.col("chain"), "event")
        latest = rows[versions.unique(["user", "chain"], keep="last")["index"].sort()]
        rows = latest.filter(~pl.col("chain").is_in(deleted.implode()))
        skipped = {
            "replaced by an edit": distinct - len(latest),
            "deleted": len(latest) - len(rows),
        }
    return rows, Ledger(applied=len(rows) - given, duplicate=given - distinct, skipped=skipped)


def _without_copies(rows: pl.DataFrame) -> pl.DataFrame:
    if rows["event"].n_unique() == len(rows):
        return rows
    # Records that share an id may still differ. The earliest wins, and then the least.
    contested = pl.col("event").is_duplicated()
    content = [name for name in rows.columns if name != "time"]
    winners = rows.filter(contested).sort("time", *content).unique(["user", "event"], keep="first")
    return pl.concat([rows.filter(~contested), winners]).sort("user", "time", "event")


def fold(stream: Stream, slices: Iterable[Slice], model: Any, day: date) -> Counts:
    """A shard's counts for a day."""
    counts = sum((_counted(stream, part, model, day) for part in slices), Counts.empty())
    return counts.without(stream.forgotten())


def _counted(stream: Stream, part: Slice, model: Any, day: date) -> Counts:
    counts = stream.source.count(part.rows, model, day)
    counts = counts.where(counts.users % part.modulus == part.residue)
    latest = part.rows.group_by("user").agg(
        pl.col("region").filter(pl.col("region") != NO_REGION).last(),
        pl.col("weight").drop_nulls().last(),
    )
    people = pl.DataFrame({"user": counts.users}).join(
        latest, "user", "left", maintain_order="left"
    )
    return replace(
        counts,
        regions=people["region"].fill_null(NO_REGION).to_numpy().astype(np.int32),
        weights=people["weight"].cast(pl.Float64).to_numpy(),
    )
