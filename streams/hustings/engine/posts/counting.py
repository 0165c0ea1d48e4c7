"""A day's rows into counters."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from hustings_models.arrays import Sparse, Users
from hustings_models.counts import FEATURE_BITS, NO_REGION, Counts
from hustings_models.posts.terms import Counter, pooled

TIME, DIGEST = pl.col("time"), pl.col("digest")


def matrix_of(terms: pl.Series) -> Sparse:
    """Posts by hashed terms, in the order of writing."""
    features = terms.explode().drop_nulls().to_numpy()
    ends = np.append(0, terms.list.len().cum_sum().to_numpy()).astype(np.int32)
    parts = np.ones(len(features), np.float32), features, ends
    return csr_array(parts, shape=(len(terms), 1 << FEATURE_BITS))


def term_counts(rows: pl.DataFrame) -> Counts:
    users, groups = np.unique(rows["user"].to_numpy(), return_inverse=True)
    matrix = pooled(matrix_of(rows["terms"]), groups)
    return Counts(users, matrix, np.full(len(users), NO_REGION), np.full(len(users), np.nan))


def behaviour(rows: pl.DataFrame, interacts: pl.Expr, kept: Users, excluded: Users) -> Counts:
    sums = {
        Counter.POSTS: pl.len(),
        Counter.INTERACTIONS: pl.col("interacts").sum(),
        Counter.LABELLED: pl.col("foreign").count(),
        Counter.FOREIGN: pl.col("foreign").sum(),
        Counter.LINKS: pl.col("link").sum(),
        Counter.CONVERSATION: pl.col("conversation").sum(),
        Counter.REPEATS: pl.col("repeat").sum(),
        Counter.PROFILES: pl.col("organisation").count(),
        Counter.ORGANISATION: pl.col("organisation").sum(),
        # The first day that is sealed also holds everything before it.
        Counter.DAYS: (TIME.max() - TIME.min()).dt.total_days() + 1,
        Counter.KEPT: pl.col("kept").sum(),
        Counter.EXCLUDED: pl.col("excluded").sum(),
    }
    marked = rows.with_columns(
        interacts=interacts,
        repeat=DIGEST.is_not_null() & ~pl.struct("user", DIGEST).is_first_distinct(),
        kept=pl.col("handle").is_in(pl.Series(kept).implode()),
        excluded=pl.col("handle").is_in(pl.Series(excluded).implode()),
    )
    table = marked.group_by("user", maintain_order=True).agg(
        sums[counter].cast(pl.Float32).alias(counter.name) for counter in Counter
    )
    values = table.drop("user").to_numpy()
    users, features = np.nonzero(values)
    return Counts.of(table["user"].to_numpy()[users], features, values[users, features])
