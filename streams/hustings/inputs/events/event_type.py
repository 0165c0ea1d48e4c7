"""How a source's events are read, and the steps from rows of any layout to canonical records."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import polars as pl
from msgspec import Struct

from hustings.campaign import Campaign, SourceName
from hustings.campaign.inputs import Columns, InputSettings
from hustings.inputs.batch import ACCOUNT, TIME
from hustings.inputs.cells import each_distinct
from hustings.inputs.columns import Layout, columns_of, joined, key
from hustings.inputs.reading import Part, Reading
from hustings.inputs.reject_log import LINE, RejectLog
from hustings_models.hashing import hash64

LOOSE = "[\u0300-\u036f\u1160-\u11ff\u3099\u309a]"
TIME_PARTS = "date", "collected"
"""Columns outside a schema from which a layout can make its time."""


@dataclass(frozen=True, eq=False, kw_only=True)
class EventType:
    """Only the first six fields are required."""

    name: SourceName
    schema: pl.Schema
    """Of the canonical records: `user`, `time`, `region`, `id`, and whatever the source needs. With
    `replaces` and `deletes`, an event can be edited or deleted. A `weight` is the user's."""
    message: type[Struct]
    """The canonical JSON object, in files and in the topic."""
    layouts: tuple[Layout, ...]
    """The tables that are recognised. The last one takes whatever the others do not."""
    required: str
    """The fields for which a table must have columns, separated by spaces."""
    parse: Callable[[Part, Reading], pl.DataFrame]
    """From rows of text to canonical records, rejecting what is unusable."""

    user: str = "user"
    time: str = "time"
    """The names of these two columns in the schema."""
    accounts: tuple[str, ...] = ()
    free_text: tuple[str, ...] = ()
    """Other columns that name people, and those whose surrounding space is kept."""
    normalise_user: Callable[[pl.Expr], pl.Expr] = lambda user: user
    """The form in which users are compared."""
    digest: Callable[[], pl.Expr] = lambda: hash64(pl.col("id"))
    """Equal for two copies of an event."""
    formats: tuple[Any, ...] = ()
    """Modules that read a platform's own JSON, each with `NAME`, `recognises` and `read`."""
    columns: Callable[[InputSettings], Columns] | None = None
    """Finds the campaign file's table of column names."""
    to_message: Callable[[pl.DataFrame], pl.DataFrame] | None = None
    """The fields of `message`, where they are not the schema's."""
    redact: Callable[[pl.DataFrame, Callable[[], str]], pl.DataFrame] | None = None
    """Applied before records go to Kafka. It may ask for the campaign's key."""
    alias: str | None = None
    """A column with another name of the user, by which others' records may refer to them."""
    without: Callable[[pl.DataFrame, Callable[[pl.Series], pl.Series]], pl.DataFrame] | None = None
    """Removes from others' records the names that the function says are forgotten."""
    absent: Callable[[Campaign, Iterable[pl.DataFrame]], tuple[str, list[str]]] | None = None
    """For `hustings check`: a heading, and what the campaign expects but no record shows."""
    batch_rows: int = 50_000

    @property
    def editable(self) -> bool:
        return "deletes" in self.schema

    def leavers(self, records: pl.DataFrame) -> pl.Series:
        """The users who, by these records, have deleted their account."""
        if "deletes" not in records:
            return pl.Series(dtype=pl.String)
        return records[self.user].filter(records["deletes"] == ACCOUNT).drop_nulls()

    @cached_property
    def keys(self) -> set[str]:
        return set().union(*(layout.keys for layout in self.layouts))

    @cached_property
    def parents(self) -> set[str]:
        """The keys of the nested values that some layout looks into, each with its bracket."""
        paths = {path for layout in self.layouts for path in layout.paths}
        paths.add(self.layouts[-1].records or "")
        dots = (dot for path in paths for dot in re.finditer(r"\.(\d(?=\.|$))?", path))
        return {key(dot.string[: dot.start()]) + ("[" if dot[1] else "{") for dot in dots}

    @cached_property
    def unusual(self) -> set[str]:
        """The keys of the columns that only the campaign file names."""
        stated = {name for names in self.layouts[-1].stated.values() for name in names}
        usual = set().union(*(replace(layout, stated={}).keys for layout in self.layouts))
        return {key(name) for name in stated if key(name) not in usual}

    @cached_property
    def canonical(self) -> Layout:
        return replace(self.layouts[-1], adapt=None)


@lru_cache(16)
def configured(events: EventType, settings: InputSettings) -> EventType:
    """With the columns that the campaign file names."""
    if events.columns is None:
        return events
    stated = events.columns(settings)
    layouts = [layout.stating(stated, events.name) for layout in events.layouts]
    if settings.timezone and not stated.get("timezone"):  # it wins over a column that is not named
        layouts = [layout.without("timezone") for layout in layouts]
    return replace(events, layouts=tuple(layouts))


def tidied(events: EventType, part: Part) -> Part:
    rows = _tidy(events, part.rows)
    if part.is_table and all(column.has_nulls() for column in rows.drop(LINE)):
        rows = rows.filter(pl.any_horizontal(pl.exclude(LINE).is_not_null()))  # not an empty row
    for field in {name[:-2] for name in rows.columns if name.endswith(("+1", "|1"))}:
        how, names = columns_of(field, rows.columns)
        if how == "|":
            rows = rows.with_columns(pl.coalesce(names))
        else:
            cells = rows.select(pl.col(names).cast(pl.String)).iter_rows()
            whole = [joined(field, row) if any(row[1:]) else row[0] for row in cells]
            rows = rows.with_columns(pl.Series(field, whole, pl.String))
    return replace(part, rows=rows)


def _kept(events: EventType, part: Part, log: RejectLog) -> Part:
    """The rows that `keep` asks for, and every deletion."""
    rows = part.rows
    for name, values in part.layout.keep.items():
        if part.layout is events.canonical and name in events.schema:
            cells = replace(part, rows=rows)[name].cast(pl.String)
        elif (cells := rows.get_column(f"={name}", default=None)) is None:
            continue
        wanted = each_distinct(cells.fill_null(""), key).is_in(list(values))
        rows = rows.filter(wanted | rows["deletes"].is_not_null() if "deletes" in rows else wanted)
    if len(rows) < len(part.rows):
        log.skipped["left out by keep"] += len(part.rows) - len(rows)
    return replace(part, rows=rows)


def checked(events: EventType, parts: list[Part], reading: Reading) -> pl.DataFrame:
    found = []
    for part in (tidied(events, part) for part in parts):
        if reading.file:
            part = _kept(events, part, reading.log)
        if part.layout.adapt:
            part = replace(part, rows=part.layout.adapt(part.rows, reading.log, not reading.file))
        if part.rows.height:
            found.append(events.parse(part, reading))
    if not found:
        return events.schema.to_frame()
    return (found[0] if len(found) == 1 else pl.concat(found).sort(LINE, maintain_order=True)).drop(
        LINE
    )


def _tidy(events: EventType, rows: pl.DataFrame) -> pl.DataFrame:
    """Text without the space around it, and null for none. Typed times and numbers stay so."""
    changes = []
    for name, dtype in rows.schema.items():
        wanted = events.schema.get(name, TIME if name in TIME_PARTS else pl.String())
        field = name.partition("|")[0]
        is_time = wanted == TIME and dtype in (pl.Datetime, pl.Date)
        if name == LINE or is_time or (wanted.is_numeric() and dtype.is_numeric()):
            continue
        column = pl.col(name)
        if dtype.is_float():  # as pandas writes whole numbers that have gaps
            column = column.fill_nan(None)
        elif dtype.is_nested() or dtype in (pl.Binary, pl.Object, pl.Duration):
            column = pl.lit(None).alias(name)
        if dtype != pl.String:
            column = column.cast(pl.String)
        if field not in events.free_text:
            column = column.str.strip_chars().replace("", None)
        changes.append(column)
    return _composed(rows.with_columns(changes), {events.user, *events.accounts, *events.free_text})


def _composed(rows: pl.DataFrame, names: set[str]) -> pl.DataFrame:
    """macOS writes an accent as a character of its own. Only cells with one are normalised."""
    loose = rows.select(pl.col(sorted(names.intersection(rows.columns))).str.contains(LOOSE))
    for cells in filter(pl.Series.any, loose):
        at, text = cells.arg_true(), rows[cells.name].clone()
        rows = rows.with_columns(text.scatter(at, text.gather(at).str.normalize("NFC")))
    return rows
