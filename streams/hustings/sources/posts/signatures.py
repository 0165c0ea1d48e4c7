"""Posts into signatures, and the bounded sample of them in which the coordinator looks for floods.

A signature is a Bloom filter of a post's words, with one hash function. The sample is a bottom-k
sample of accounts (Cohen and Kaplan 2007), so the sample of the shards' samples is that of the day.

>>> from hustings.sources.posts.terms import evidence_terms
>>> texts = ["The bridge must be mended", "THE BRIDGE must be mended! #Now 7", "Mend it now"]
>>> nobody = pl.lit(None, pl.String)
>>> posts = pl.DataFrame({"text": texts}).with_columns(
...     reply_to_author=nobody, repost_of_author=nobody
... )
>>> plain, loud, short = signatures(posts, evidence_terms(posts)).rows()
>>> plain == loud, any(plain), any(short)
(True, True, False)
"""

from dataclasses import replace

import numpy as np
import polars as pl

from hustings.sources.posts.terms import KIND, NAME
from hustings_models.arrays import Mask
from hustings_models.hashing import hash64
from hustings_models.posts import coordination
from hustings_models.posts.coordination import BITS, WINDOW_DAYS, Floods
from hustings_models.posts.terms import Kind
from hustings_models.posts.tokens import UNSPACED

COLUMNS = [f"signature_{part}" for part in range(BITS // 64)]
MIN_WORDS, MAX_WORDS = 5, 64
"""Eight words with three dropped; and a quarter of the bits, beyond which all texts look alike."""
MAX_ROWS = 20_000
"""A day's signatures are then about a megabyte."""


def signatures(records: pl.DataFrame, found: pl.DataFrame) -> pl.DataFrame:
    """`COLUMNS` for each record, from its terms. They are 0 for reposts and very short texts.

    Links, mentions, hashtags, numbers and emoji are left out.
    """
    name = NAME.str.strip_prefix("#")
    words, hashtags = (
        _bits(found.lazy().filter(which == KIND).select("post", name))
        for which in (Kind.WORD.value, Kind.HASHTAG.value)
    )
    counts, lengths = np.zeros(len(records) * BITS, np.int8), np.zeros(len(records))
    for terms, sign in (words, 1), (hashtags, -1):  # every hashtag is among the words too
        posts = terms["post"].to_numpy().astype(np.intp)
        lengths += sign * np.bincount(posts, terms["length"].to_numpy(), len(records))
        early = terms["place"].to_numpy() < MAX_WORDS
        np.add.at(counts, (posts * BITS + terms["bit"].to_numpy())[early], np.int8(sign))
    repost = records["repost_of_author"].is_not_null() | records["text"].str.starts_with("RT @")
    signed = coordination.packed(counts.reshape(-1, BITS) > 0)
    signed[repost.fill_null(True).to_numpy() | (lengths < MIN_WORDS)] = 0
    return pl.DataFrame(signed, COLUMNS, orient="row")


def sample(rows: pl.DataFrame) -> pl.DataFrame:
    """The bounded part of a day's rows, or of its samples put together.

    An account is drawn by `order`, the hash of the id, of its first post: not by its pseudonym.
    """
    return (
        rows.filter(pl.any_horizontal(COLUMNS))
        .sort("time", "order", *COLUMNS)
        .with_columns(draw=pl.col("order").first().over("user"))
        .sort("draw", maintain_order=True)
        .head(MAX_ROWS)
    )


def window(last: pl.DataFrame | None, samples: pl.DataFrame, day: int) -> pl.DataFrame:
    """Yesterday's window with the samples of the day that seals, an ordinal, and without its
    oldest day."""
    today = sample(samples.select("user", "time", "order", *COLUMNS))
    weight = 2**64 / (today["draw"][-1] + 1) if len(today) == MAX_ROWS else 1.0
    today = today.drop("draw").with_columns(weight=weight, sealed=day)
    both = today if last is None else pl.concat([last, today])
    return both.filter(pl.col("sealed") > day - WINDOW_DAYS)


def floods(window: pl.DataFrame, last: Floods | None) -> Floods:
    """The window's floods. Yesterday's keep an alert from being raised twice."""
    users, days = window["user"].to_numpy(), window["time"].dt.epoch("d").to_numpy()
    signed = window.select(COLUMNS).to_numpy()
    found = coordination.find(signed, users, days, window["weight"].to_numpy(), last)
    posts = window.with_columns(flood=found.match(signed)).filter(pl.col("flood") >= 0)
    firsts = posts.sort("time", "order").unique("flood", keep="first", maintain_order=True)
    return replace(found, voices=firsts["order"].to_numpy())


def copies(rows: pl.DataFrame, floods: Floods) -> Mask:
    """Which rows are part of a flood, and are not its one voice."""
    if not len(floods.templates):  # as for a model of format 1, whose rows have no signatures
        return np.zeros(len(rows), bool)
    flooded = floods.match(rows.select(COLUMNS).fill_null(0).to_numpy()) >= 0
    return flooded & ~np.isin(rows["order"].to_numpy(), floods.voices)


def _bits(names: pl.LazyFrame) -> pl.DataFrame:
    """In a script without spaces, a character is half a word and is hashed with the one before."""
    post, index = pl.col("post"), pl.int_range(pl.len())
    letters = names.filter(NAME.str.contains(r"^\p{L}")).with_columns(
        hash=hash64(NAME),
        unspaced=NAME.str.contains(f"^[{UNSPACED}]$"),
        first=post.ne_missing(post.shift()),
    )
    hashed, unspaced, first = pl.col("hash"), pl.col("unspaced"), pl.col("first")
    pair = hashed.xor(hashed.shift() // BITS)
    return letters.select(
        "post",
        bit=(pl.when(unspaced & ~first).then(pair).otherwise(hashed) % BITS).cast(pl.UInt8),
        length=1 - unspaced / 2,
        place=index - (index * first).cum_max(),
    ).collect()
