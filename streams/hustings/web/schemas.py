"""The API's responses, and their schemas for OpenAPI."""

from dataclasses import asdict
from datetime import date, datetime
from typing import TYPE_CHECKING, Any, Literal

import polars as pl
from pydantic import BaseModel, ConfigDict, Field

from hustings.campaign import SourceName
from hustings.campaign.alerts import Kind
from hustings.sources import NAMES
from hustings.web.condition import Condition
from hustings.web.results_view import ResultsView, as_day
from hustings.web.widgets import to_json

if TYPE_CHECKING:
    Source = str
else:
    Source = Literal[(*NAMES, "combined")]


class Estimate(BaseModel):
    day: date
    source: Source
    region: str
    party: str
    share: float = Field(description="From 0 to 1.")
    low: float = Field(description="The lower end of a 90% interval.")
    high: float
    users: int | None = Field(description="Null where fewer than 10 people's estimate is pooled.")
    provisional: bool = Field(description="The day is still open.")


class Alert(BaseModel):
    """As in `alerts.jsonl`, with its evidence."""

    model_config = ConfigDict(extra="allow")
    id: str
    kind: Kind
    source: SourceName
    region: str
    party: str | None
    day: date
    since: date
    change: float | None


class Counts(BaseModel):
    received: int = 0
    applied: int = 0
    duplicate: int = 0
    late: int = 0
    skipped: int = 0
    rejected: int = 0
    skipped_by_reason: dict[str, int] = {}
    rejected_by_reason: dict[str, int] = {}


class Status(Counts):
    campaign: str
    state: str = Field(description="`Live` only while nothing is known to be wrong.")
    problems: list[str] = Field(description="What is down or has stopped, in sentences.")
    last_record: datetime | None = Field(description="The time of the newest record counted.")
    sources: dict[str, dict[str, Any]] = Field(
        description="Each source's counts, `last_record`, `sealed` day and `model_version`; "
        "live also `lag`, `watermark` and `waiting`."
    )
    notes: list[str] = []


class Explanation(BaseModel):
    user: str
    sources: dict[str, dict[str, Any]] = Field(
        description="By source that has seen the user: `predicted`, `confidences`, `evidence`."
    )


def estimates(
    results: ResultsView,
    source: Source | None,
    region: str | None,
    party: str | None,
    since: date | None,
    until: date | None,
) -> bytes:
    wanted = {"source": source, "region": region, "party": party}
    sealed, unsealed = (
        frame.lazy().with_columns(provisional=pl.lit(bool(is_open)))
        for is_open, frame in enumerate([results.raw.estimates, results.raw.provisional])
    )
    rows = pl.concat([sealed, unsealed]).filter(
        pl.col("day").is_between(since or date.min, until or date.max),
        **{name: value for name, value in wanted.items() if value is not None},
    )
    return rows.with_columns(pl.col(pl.Float64).round(6)).collect().write_json().encode()


def alerts(results: ResultsView, since: date | None) -> bytes:
    return to_json([a for a in results.raw.alerts if as_day(a["day"]) >= (since or date.min)])


def status(results: ResultsView, condition: Condition) -> bytes:
    known = results.raw.summary | {"campaign": results.settings["name"], "notes": results.notes}
    known |= asdict(condition)
    return Status.model_validate(known).model_dump_json().encode()
