"""Names for hashed terms. They come from the roster and its posts, and name no other account."""

import numpy as np
import polars as pl

from hustings.sources.posts.terms import KIND, handle_terms
from hustings_models.posts.corpus import Corpus
from hustings_models.posts.terms import Kind

ACCOUNTS = [Kind.MENTION, Kind.REPOST]


def spelt(
    known: pl.DataFrame, posts: pl.DataFrame, roster: pl.DataFrame, corpus: Corpus
) -> pl.DataFrame:
    """The names in the corpus's vocabulary, in its order."""
    handles = handle_terms(roster, *ACCOUNTS).select("feature", "name")
    said = posts.select(feature="terms", name="names").drop_nulls().explode("feature", "name")
    words = pl.concat([known, said.drop_nulls()]).filter(~KIND.is_in(ACCOUNTS))
    names = pl.concat([handles, words])
    firsts = np.full(len(corpus.vocabulary) + 1, names.height)  # the last is for unknown terms
    np.minimum.at(
        firsts, corpus.vocabulary.find(names["feature"].to_numpy()), np.arange(len(names))
    )
    columns = np.flatnonzero(firsts[:-1] < names.height)
    return names[firsts[columns]]
