"""Removes accounts from other people's posts."""

from collections.abc import Callable

import polars as pl

from hustings_models.posts.tokens import MENTION

NAME = rf"{MENTION}|[/#]did:[\w:.-]*\w|/\w+(?:[.-]\w+)*"
"""A mention, or a part of an address or an id, with the mark before it."""
TEXTS = "text", "author_name", "author_description", "id", "replaces", "deletes"


def without(posts: pl.DataFrame, is_gone: Callable[[pl.Series], pl.Series]) -> pl.DataFrame:
    """A repost of someone who is gone loses its text, which was theirs."""

    def erased(texts: pl.Series) -> pl.Series:
        names = texts.str.extract_all(NAME).explode().drop_nulls().unique()
        if (gone := names.filter(is_gone(names.str.slice(1)))).is_empty():
            return texts
        # Every name is matched, so that @ada is not found inside @adam.
        marked = texts.str.replace_all(NAME, "\0$0\0")
        blanks = {f"\0{name}\0": "/" * name.startswith("/") for name in gone}
        return marked.str.replace_many(blanks).str.replace_all("\0", "", literal=True)

    parent = posts["reply_to_id"]
    replied = is_gone(posts["reply_to_author"]) | parent.ne_missing(erased(parent))
    reposted = is_gone(posts["repost_of_author"])
    return posts.with_columns(erased(posts[name]) for name in TEXTS).with_columns(
        pl.when(~replied).then(pl.col("reply_to_author", "reply_to_id")).name.keep(),
        pl.when(~reposted).then(pl.col("repost_of_author", "repost_of_created_at")).name.keep(),
        text=pl.when(reposted).then(pl.lit("")).otherwise("text"),
    )
