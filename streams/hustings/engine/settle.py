"""Settles a day's rows, so that their order of arrival cannot matter."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil

import polars as pl

from hustings.engine.ledger import Ledger
from hustings.engine.state import NOBODY
from hustings.engine.stream import Stream

SLICE_ROWS, MOST_SLICES = 150_000, 32
"""Sorting and counting take several times the rows' own memory, so a large day goes in slices."""


@dataclass(frozen=True)
class Slice:
    """The settled rows of those whose pseudonyms leave `residue` when divided by `modulus`."""

    residue: int
    modulus: int
    rows: pl.DataFrame
    ledger: Ledger
    deleters: list[int]
    """Those who have a post fewer for a deletion."""


def settle(stream: Stream, shard: int, rows: pl.DataFrame) -> Iterator[Slice]:
    slices = min(ceil(len(rows) / SLICE_ROWS), MOST_SLICES)
    if slices <= 1:
        yield Slice(shard, stream.shards, *_settled(rows))
        return
    modulus = slices * stream.shards
    residues, notices = rows["user"] % modulus, rows["user"] == NOBODY
    for residue in range(shard, modulus, stream.shards):
        yield Slice(residue, modulus, *_settled(rows.filter(notices | (residues == residue))))


def _settled(rows: pl.DataFrame) -> tuple[pl.DataFrame, Ledger, list[int]]:
    """Drop copies, earlier versions and deleted posts. The ledger takes them back."""
    deleted = None
    if "deletes" in rows.columns:
        deleted = rows.filter("deletes")["chain"]
        rows = rows.filter(~pl.col("deletes"))
    given = len(rows)
    rows = _without_copies(rows.sort("user", "time", "event"))
    distinct = len(rows)
    skipped, deleters = {}, []
    if deleted is not None:
        # At the same instant an edit, whose own id is not its chain's, follows the first version.
        versions = rows.with_row_index().sort("time", pl.col("event") != pl.col("chain"), "event")
        latest = rows[versions.unique(["user", "chain"], keep="last")["index"].sort()]
        gone = latest["chain"].is_in(deleted.implode())
        rows, deleters = latest.filter(~gone), latest["user"].filter(gone).unique().to_list()
        skipped = {
            "replaced by an edit": distinct - len(latest),
            "deleted": len(latest) - len(rows),
        }
    ledger = Ledger(applied=len(rows) - given, duplicate=given - distinct, skipped=skipped)
    return rows, ledger, deleters


def _without_copies(rows: pl.DataFrame) -> pl.DataFrame:
    if rows["event"].n_unique() == len(rows):
        return rows
    # Records that share an id may still differ. The earliest wins, and then the least.
    contested = pl.col("event").is_duplicated()
    content = [name for name in rows.columns if name != "time"]
    winners = rows.filter(contested).sort("time", *content).unique(["user", "event"], keep="first")
    return pl.concat([rows.filter(~contested), winners]).sort("user", "time", "event")
