"""Keyed pseudonyms."""

from dataclasses import dataclass, field

import polars as pl

from hustings.campaign import SourceName
from hustings.hashing import keyed64
from hustings.inputs.batch import account

USER_COLUMN: dict[SourceName, str] = {"posts": "author", "visits": "user"}
TIME_COLUMN: dict[SourceName, str] = {"posts": "created_at", "visits": "time"}


@dataclass(frozen=True)
class Pseudonyms:
    """Each source has its own key, so that nobody's posts can be joined with their visits."""

    key: str = field(repr=False)
    source: SourceName

    def __call__(self, names: pl.Series) -> pl.Series:
        distinct = names.cast(pl.String).unique().drop_nulls().alias("name")
        name = account(pl.col("name")) if self.source == "posts" else pl.col("name")
        codes = distinct.to_frame().select(keyed64(name, f"{self.source}:{self.key}"))
        coded = names.replace_strict(distinct, codes.to_series(), default=None)
        return coded.cast(pl.UInt64)

    def one(self, name: str) -> int:
        return int(self(pl.Series([name])).item())


def fingerprint(key: str) -> int:
    """Tells keys apart without giving them away."""
    return int(pl.select(keyed64(pl.lit("fingerprint"), key)).item())
