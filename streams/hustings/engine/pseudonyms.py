"""Keyed pseudonyms."""

import polars as pl

from hustings.campaign import SourceName
from hustings.hashing import keyed64
from hustings.inputs.batch import account
from hustings.recall import Recall

USER_COLUMN: dict[SourceName, str] = {"posts": "author", "visits": "user"}
TIME_COLUMN: dict[SourceName, str] = {"posts": "created_at", "visits": "time"}


class Pseudonyms:
    """Each source has its own key, so that nobody's posts can be joined with their visits."""

    def __init__(self, key: str, source: SourceName) -> None:
        self.key = key
        name = account(pl.first()) if source == "posts" else pl.first()
        code = keyed64(name, f"{source}:{key}")
        self._recall = Recall(lambda names: names.to_frame().select(code).to_series(), pl.UInt64())

    def __call__(self, names: pl.Series) -> pl.Series:
        return self._recall(names).alias(names.name)

    def one(self, name: str) -> int:
        return int(self(pl.Series([name])).item())


def fingerprint(key: str) -> int:
    """Tells keys apart without giving them away."""
    return int(pl.select(keyed64(pl.lit("fingerprint"), key)).item())
