"""Folds a day's settled rows into counts."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from hustings.engine.settle import Slice
from hustings.engine.stream import Stream
from hustings_models.counts import NO_REGION, Counts


def fold(stream: Stream, slices: Iterable[Slice], model: Any, day: date) -> Counts:
    """A shard's counts for a day."""
    total = Counts.empty()
    for part in slices:
        counts = stream.source.count(part.rows, model, day)
        total += described(counts.where(counts.users % part.modulus == part.residue), part.rows)
    return total.without(stream.forgotten())


def described(counts: Counts, rows: pl.DataFrame) -> Counts:
    """With each user's latest region and weight."""
    latest = rows.group_by("user").agg(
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
