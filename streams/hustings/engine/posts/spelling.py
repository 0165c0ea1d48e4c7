"""Names for hashed terms. All of them come from the roster and its posts, which are public."""

import polars as pl

from hustings.engine.posts.terms import term
from hustings_models.election import FEWEST_PEOPLE
from hustings_models.posts.corpus import Corpus
from hustings_models.posts.terms import TERM_BITS, Kind

NAMES = pl.Schema({"feature": pl.Int32(), "name": pl.String()})
ACCOUNTS = [Kind.MENTION, Kind.REPOST]
KIND = pl.col("feature") // (1 << TERM_BITS)


def learnt(last: pl.DataFrame, sample: pl.DataFrame) -> pl.DataFrame:
    """The names that were known, with those in today's posts."""
    said = sample.select(feature="terms", name="names").drop_nulls().explode("feature", "name")
    return _with(last, said.drop_nulls())


def spelt(names: pl.DataFrame, roster: pl.DataFrame, corpus: Corpus) -> pl.DataFrame:
    """The names in the corpus's vocabulary, in its order, and whether each may be `public`."""
    handle = "@" + pl.col("account")
    handles = (roster.select(feature=term(handle, kind), name=handle) for kind in ACCOUNTS)
    names = _with(names, pl.concat(handles))
    columns = corpus.vocabulary.find(names["feature"].to_numpy())
    # Candidates answer private people too, whom a report must not name.
    private = (
        KIND.is_in(ACCOUNTS)
        & ~pl.col("feature").is_in(pl.Series(corpus.handles).implode())
        & pl.Series(corpus.spread[columns] < FEWEST_PEOPLE)
    )
    marked = names.with_columns(public=~private & (KIND != Kind.PIECE))
    return marked.filter(columns >= 0).sort("feature").rechunk()


def _with(known: pl.DataFrame, said: pl.DataFrame) -> pl.DataFrame:
    new = said.join(known, "feature", "anti").sort("feature", "name")
    return pl.concat([known, new.unique("feature", keep="first")])


def kind_name() -> pl.Expr:
    return KIND.replace_strict({int(kind): kind.name.lower() for kind in Kind})
