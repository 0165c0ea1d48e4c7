"""The steps that posts and visits share, from rows of any layout to canonical records."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

import polars as pl

from hustings.campaign import SourceName
from hustings.campaign.inputs import InputSettings
from hustings.inputs.batch import POSTS, VISITS
from hustings.inputs.columns import Layout
from hustings.inputs.events import posts, visits
from hustings.inputs.formats.canonical import Post, Visit
from hustings.inputs.ledger import LINE
from hustings.inputs.reading import Part, Reading, tidy


@dataclass(frozen=True)
class Kind:
    name: SourceName
    schema: pl.Schema
    canonical: type[Post | Visit]
    layouts: tuple[Layout, ...]
    required: str
    time: str
    check: Callable[[Part, Reading], pl.DataFrame]
    batch_rows: int


@lru_cache(16)
def kind_of(source: SourceName, settings: InputSettings) -> Kind:
    if source == "posts":
        layouts = tuple(layout.stating(settings.posts) for layout in posts.LAYOUTS)
        return Kind(source, POSTS, Post, layouts, posts.REQUIRED, "created_at", posts.posts, 50_000)
    layouts = tuple(layout.stating(settings.visits) for layout in visits.LAYOUTS)
    return Kind(source, VISITS, Visit, layouts, visits.REQUIRED, "time", visits.visits, 250_000)


def tidied(part: Part) -> Part:
    rows = tidy(part.rows)
    if part.is_table and all(column.has_nulls() for column in rows.drop(LINE)):
        rows = rows.filter(pl.any_horizontal(pl.exclude(LINE).is_not_null()))  # not an empty row
    return replace(part, rows=rows)


def checked(kind: Kind, parts: list[Part], reading: Reading) -> pl.DataFrame:
    found = []
    for part in map(tidied, parts):
        if part.layout.adapt:
            part = replace(
                part, rows=part.layout.adapt(part.rows, reading.ledger, not reading.file)
            )
        if part.rows.height:
            found.append(kind.check(part, reading))
    if not found:
        return kind.schema.to_frame()
    return (found[0] if len(found) == 1 else pl.concat(found).sort(LINE, maintain_order=True)).drop(
        LINE
    )
