"""Names for hashed terms. All of them come from the roster and its posts, which are public."""

import numpy as np
import polars as pl

from hustings.engine.posts.terms import term
from hustings_models.election import FEWEST_PEOPLE
from hustings_models.posts.corpus import Corpus
from hustings_models.posts.terms import TERM_BITS, Kind

NAMES = pl.Schema({"feature": pl.Int32(), "name": pl.String(), "public": pl.Boolean()})
KIND = pl.col("feature") // (1 << TERM_BITS)


def spelt(
    last: pl.DataFrame, sample: pl.DataFrame, roster: pl.DataFrame, corpus: Corpus
) -> pl.DataFrame:
    """`NAMES` for the corpus's vocabulary, sorted by feature."""
    said = sample.select(feature="terms", name="names").drop_nulls().explode("feature", "name")
    handle = "@" + pl.col("account")
    handles = [
        roster.select(feature=term(handle, kind), name=handle)
        for kind in (Kind.MENTION, Kind.REPOST)
    ]
    new = pl.concat([said.drop_nulls(), *handles]).group_by("feature").agg(pl.min("name"))
    both = pl.concat([last.drop("public"), new]).unique("feature", keep="first")
    columns = corpus.vocabulary.find(both["feature"].to_numpy())
    spread = np.bincount(corpus.documents.indices, minlength=len(corpus.vocabulary))
    # Candidates answer private people too, whom a report must not name.
    private = (
        KIND.is_in([Kind.MENTION, Kind.REPOST])
        & ~pl.col("feature").is_in(pl.Series(corpus.handles).implode())
        & pl.Series(spread[columns] < FEWEST_PEOPLE)
    )
    named = both.with_columns(public=~private & (KIND != Kind.PIECE))
    return named.filter(columns >= 0).sort("feature")


def kind_name() -> pl.Expr:
    return KIND.replace_strict({int(kind): kind.name.lower() for kind in Kind})
