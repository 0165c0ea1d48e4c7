"""The campaign file's `[inputs]` table: what a file cannot say about itself."""

from pathlib import Path
from typing import Annotated, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from msgspec import Meta

from hustings.campaign.section import Section


class PostColumns(Section, frozen=True):
    id: str | None = None
    author: str | None = None
    author_handle: str | None = None
    created_at: str | None = None
    text: str | None = None
    lang: str | None = None
    region: str | None = None
    reply_to_id: str | None = None
    reply_to_author: str | None = None
    repost_of_author: str | None = None


class VisitColumns(Section, frozen=True):
    id: str | None = None
    user: str | None = None
    time: str | None = None
    url: str | None = None
    referrer: str | None = None
    region: str | None = None
    weight: str | None = None


class PollColumns(Section, frozen=True):
    region: str | None = None
    start: str | None = None
    end: str | None = None
    published: str | None = None
    pollster: str | None = None
    sample_size: str | None = None


class InputSettings(Section, frozen=True):
    timezone: str | None = None
    """Of times that name no zone. The campaign's own zone is assumed, and a note says so."""
    date_order: Literal["day-first", "month-first"] | None = None
    panelists: Path | None = None
    """A table of `user, region, [weight]`, for visits that lack them."""
    max_rejected: Annotated[float, Meta(ge=0, le=1)] = 0.25
    """The share of a file's records that may be set aside before the run stops."""
    keywords: tuple[str, ...] = ()
    """What `collect` keeps, besides the parties' hashtags and leaders."""
    posts: PostColumns = PostColumns()
    visits: VisitColumns = VisitColumns()
    polls: PollColumns = PollColumns()

    def __post_init__(self) -> None:
        try:
            ZoneInfo(self.timezone or "UTC")
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError(
                f'timezone "{self.timezone}" is not a name like Europe/Berlin'
            ) from None
