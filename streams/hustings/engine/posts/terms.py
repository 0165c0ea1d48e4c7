"""Posts into terms, a whole batch at a time."""

import polars as pl

from hustings.hashing import feature
from hustings.inputs.batch import account
from hustings_models.counts import FEATURE_BITS
from hustings_models.posts.terms import TERM_BITS, Kind

LINK = r"https?://\S+"
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
TOKEN = rf"@\w+(?:[.-]\w+)*|#\w+|[\w--[{UNSPACED}]]+|[{UNSPACED}\p{{Extended_Pictographic}}]"
"""In a script without spaces each character is a word, and bigrams do the rest."""
PIECE_LETTERS = 3
LONGEST_PIECED = 24

NAME = pl.col("name")


def tokens(text: pl.Expr) -> pl.Expr:
    """The words, hashtags, mentions and emoji of a text, in order."""
    return text.str.to_lowercase().str.replace_all(LINK, " ").str.extract_all(TOKEN)


def term(name: pl.Expr, kind: Kind) -> pl.Expr:
    return feature(name) // (1 << (FEATURE_BITS - TERM_BITS)) + (kind << TERM_BITS)


def terms(posts: pl.DataFrame, wanted: frozenset[Kind]) -> pl.DataFrame:
    """`post` (a row number), `feature` and `name` for each term of each post, sorted by post."""
    posts = posts.with_row_index("post")
    words = _spread(posts, tokens(pl.col("text")))
    bare = words.with_columns(NAME.str.strip_prefix("#"))
    mentioned = NAME.str.starts_with("@")
    pair = pl.when(pl.col("post") == pl.col("post").shift(-1)).then(NAME + " " + NAME.shift(-1))
    replied = posts.select("post", name="@" + account(pl.col("reply_to_author")))
    hosts = pl.col("text").str.extract_all(r"https?://[\w.-]+")
    found = {
        Kind.WORD: bare.filter(~mentioned),
        Kind.HASHTAG: words.filter(NAME.str.starts_with("#")),
        Kind.MENTION: pl.concat([words.filter(mentioned), replied]).unique(maintain_order=True),
        Kind.REPOST: posts.select("post", name="@" + account(pl.col("repost_of_author"))),
        Kind.LINK: _spread(posts, hosts).with_columns(NAME.str.replace(r"^.*//(www\.)?", "")),
    }
    if Kind.BIGRAM in wanted:
        found[Kind.BIGRAM] = bare.filter(~mentioned).with_columns(name=pair)
    if Kind.PIECE in wanted:
        named = [found[kind] for kind in (Kind.HASHTAG, Kind.MENTION, Kind.REPOST)]
        found[Kind.PIECE] = _pieces(pl.concat(named).drop_nulls())
    return pl.concat(
        found[kind].drop_nulls().with_columns(feature=term(NAME, kind)) for kind in sorted(wanted)
    ).sort("post", maintain_order=True)


def _spread(posts: pl.DataFrame, names: pl.Expr) -> pl.DataFrame:
    return posts.select("post", name=names).explode("name").drop_nulls()


def _pieces(names: pl.DataFrame) -> pl.DataFrame:
    last = NAME.str.len_chars().clip(upper_bound=LONGEST_PIECED).cast(pl.Int32) - PIECE_LETTERS
    starts = names.with_columns(start=pl.int_ranges(1, last + 1)).explode("start").drop_nulls()
    return starts.select("post", NAME.str.slice(pl.col("start"), PIECE_LETTERS))
