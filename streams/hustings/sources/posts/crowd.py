"""The term counts of a bounded sample of the accounts off the roster.

Those with the least pseudonyms are kept, who are the same however users are split into shards.
"""

from collections.abc import Callable

import numpy as np
import polars as pl

from hustings.sources.posts import archive, counting
from hustings_models.arrays import Mask, Users
from hustings_models.counts import Counts
from hustings_models.posts.terms import Counter, counter

MAX_DAY_POSTS, MAX_DAY_POSTS_EACH = 40_000, 50
MAX_ENTRIES = 6_000_000
"""Of users' distinct terms: about 130,000 posts of ordinary users, in 48 MB."""
ENOUGH_POSTS = archive.MAX_PER_CANDIDATE
SEED_ODDS = 4
"""A seed is so many times as likely to stay in a full sample. One who has answered always stays."""


def sample(rows: pl.DataFrame, answered: pl.Expr) -> pl.DataFrame:
    """Of a day's rows, or of its samples put together. It ends with a whole account."""
    rows = rows.sort(~answered, "user", maintain_order=True)
    return rows.filter(pl.col("user").is_in(rows["user"].head(MAX_DAY_POSTS).implode()))


def counted(rows: pl.DataFrame) -> Counts:
    if rows.is_empty():
        return Counts.empty()
    users = rows["user"].to_numpy()
    return counting.term_counts(rows) + Counts.of(users, np.full(len(users), Counter.POSTS))


def heard_enough(crowd: Counts) -> Users:
    return crowd.users[counter(crowd.matrix, Counter.POSTS) >= ENOUGH_POSTS]


def bounded(crowd: Counts, seeds: Callable[[Counts], Mask], answered: Users) -> Counts:
    if crowd.matrix.nnz <= MAX_ENTRIES:
        return crowd
    draws = crowd.users / np.where(seeds(crowd), SEED_ODDS, 1) * ~np.isin(crowd.users, answered)
    order = np.argsort(draws, kind="stable")
    fits = np.diff(crowd.matrix.indptr)[order].cumsum() <= MAX_ENTRIES
    return crowd.only(crowd.users[order[fits]])
