"""The canonical JSON objects. The readers of other JSON formats end in these too."""

from typing import Annotated, TypeVar

from msgspec import Meta, Raw, Struct, json

Count = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)] | None


T = TypeVar("T")


def decode(value: bytes | str | Raw, type: type[T]) -> T:
    """Tools that pass posts on may write the number 12 as "12" or 12.0."""
    return json.decode(value, type=type, strict=False)


class Post(Struct, forbid_unknown_fields=True, gc=False):
    id: str | None = None
    author: str | None = None
    created_at: str | None = None
    text: str | None = None
    lang: str | None = None
    region: str | None = None
    reply_to_id: str | None = None
    reply_to_author: str | None = None
    repost_of_author: str | None = None
    repost_of_created_at: str | None = None
    replaces: str | None = None
    deletes: str | None = None
    author_handle: str | None = None
    author_name: str | None = None
    author_description: str | None = None
    author_posts: Count = None
    author_followers: Count = None
    author_following: Count = None
    author_likes: Count = None
    author_media: Count = None


class Visit(Struct, forbid_unknown_fields=True, gc=False):
    id: str | None = None
    user: str | None = None
    time: str | None = None
    url: str | None = None
    referrer: str | None = None
    region: str | None = None
    weight: float | None = None


def deletion(post: str, author: str | None, time: str | None) -> Post:
    return Post(id=f"delete:{post}", author=author, created_at=time, deletes=post)
