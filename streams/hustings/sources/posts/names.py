"""Names for hashed terms: those that a candidate has used, or that `MIN_PEOPLE` accounts share.

They are kept for `explain`. Of these, `profiles` chooses the fewer that may be published.
"""

import polars as pl

from hustings.sources.posts.terms import KIND, NAME, profile_hashtag, term
from hustings_models.arrays import Ints
from hustings_models.election import MIN_PEOPLE
from hustings_models.posts.terms import PROFILE_HASHTAGS, Kind

MAX_NAMES = 200_000
"""In a day's sample, and in all."""


def spelt(
    found: pl.DataFrame, records: pl.DataFrame, public: pl.Series, wanted: Ints
) -> pl.DataFrame:
    """`post, name`: each word, hashtag and host that may be spelt, at its earliest post alone.

    A slow feed's batches are too small to show that a word is shared, so the model names the
    shared ones that are still `wanted`.
    """
    feature = pl.col("feature")
    named = KIND.is_in([Kind.WORD, Kind.HASHTAG, Kind.LINK]) | (feature // PROFILE_HASHTAGS == 1)
    posts = records.select("pseudonym", "created_at", public=public)
    found = found.filter(named)
    uses = found.hstack(posts[found["post"]])
    earliest = pl.col("created_at").arg_min()
    return (
        uses.group_by("feature")
        .agg(
            pl.col("post", "name").get(earliest),
            shared=(pl.col("pseudonym").n_unique() >= MIN_PEOPLE) | pl.col("public").any(),
        )
        .filter(pl.col("shared") | feature.is_in(pl.Series(wanted, dtype=pl.Int32).implode()))
        .sort("post", "feature")
    )


def sample(rows: pl.DataFrame) -> pl.DataFrame:
    """A row for each name that came with these rows."""
    names = rows.select(name="names").explode("name").drop_nulls().unique().sort("name")
    return names.head(MAX_NAMES).select(names=pl.concat_list(NAME))


def joined(known: pl.DataFrame, sample: pl.DataFrame) -> pl.DataFrame:
    """`feature, name`, with a day's sample. The earliest stay, as they are the commonest."""
    if sample.is_empty():
        return known
    names = sample.select(name="names").explode("name").unique().sort("name")
    hashtags = names.filter(NAME.str.starts_with("#"))
    kind = pl.when(NAME.str.contains(".", literal=True)).then(term(NAME, Kind.LINK))
    new = [
        names.join(hashtags, "name", "anti", maintain_order="left").select(
            feature=kind.otherwise(term(NAME, Kind.WORD)), name=NAME
        ),
        hashtags.select(feature=term(NAME, Kind.HASHTAG), name=NAME),
        hashtags.select(feature=profile_hashtag(NAME), name=NAME),
    ]
    return pl.concat([known, *new]).unique("feature", keep="first", maintain_order=True)[:MAX_NAMES]
