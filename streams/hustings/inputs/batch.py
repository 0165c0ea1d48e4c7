"""What every reader ends in: canonical records in columns, and an account of the others."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

TIME = pl.Datetime("us", "UTC")

POSTS = pl.Schema(
    {
        "id": pl.String(),
        "author": pl.String(),  # null only in a deletion whose notice names nobody
        "created_at": TIME,
        "text": pl.String(),
        "lang": pl.String(),
        "region": pl.String(),
        "reply_to_id": pl.String(),
        "reply_to_author": pl.String(),
        "repost_of_author": pl.String(),
        "repost_of_created_at": TIME,
        "replaces": pl.String(),  # an edit: the id of the post's first version
        "deletes": pl.String(),  # a deletion: the id of the deleted post
        "author_handle": pl.String(),  # where `author` is a platform's id
        "author_name": pl.String(),
        "author_description": pl.String(),
        "author_posts": pl.Int64(),
        "author_followers": pl.Int64(),
        "author_following": pl.Int64(),
        "author_likes": pl.Int64(),
        "author_media": pl.Int64(),
    }
)
"""Accounts keep their spelling. `account` gives the form in which they are compared."""

VISITS = pl.Schema(
    {
        "id": pl.String(),  # null where the input has none
        "digest": pl.UInt64(),  # a hash of the id or, without one, of the whole row
        "user": pl.String(),
        "time": TIME,
        "host": pl.String(),  # in lower case, without port, path or query
        "referrer": pl.String(),  # a host, or `android-app://` and a package name
        "region": pl.String(),
        "weight": pl.Float64(),
    }
)

ROSTER = pl.Schema(
    {"account": pl.String(), "party": pl.String(), "name": pl.String(), "id": pl.String()}
)

POLLS = pl.Schema(
    {
        "region": pl.String(),  # a region's id, or "national"
        "start": pl.Date(),
        "end": pl.Date(),
        "published": pl.Date(),
        "pollster": pl.String(),
        "sample_size": pl.Int64(),
        "shares": pl.List(pl.Float64()),  # percent, in the order of the campaign's parties
    }
)


def account(name: pl.Expr) -> pl.Expr:
    """`@Ada_Vale` and `ada_vale` are one account."""
    return name.str.strip_chars().str.strip_prefix("@").str.to_lowercase()


@dataclass(frozen=True)
class Reject:
    """A record that was set aside."""

    place: str
    """A file and line, or a topic, partition and offset."""
    reason: str
    """One of a few fixed phrases, by which rejects are counted."""
    detail: str = ""
    """The field and the cause. Never a private person's name, text or address."""


@dataclass(frozen=True)
class Batch:
    """Regions and parties are spelt as the campaign spells them."""

    records: pl.DataFrame
    rejected: tuple[Reject, ...] = ()
    skipped: Mapping[str, int] = field(default_factory=dict)
    """Notices and other records that are neither events nor errors, by reason."""
    notes: tuple[str, ...] = ()
    """What the user should be told, such as a time zone that was assumed."""
    formats: frozenset[str] = frozenset()
    """The formats that were recognised, by name."""

    @property
    def received(self) -> int:
        return self.records.height + len(self.rejected) + sum(self.skipped.values())
