"""What a view is made of. `static/widgets.js` draws each kind."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import msgspec
import polars as pl
import polars.selectors as cs

from hustings.web.charts import Spec, grids

Size: TypeAlias = Literal["wide", "half", "small"]
"""Of the page's width. Small widgets go up to three in a row."""
DECIMALS = 6
"""With fewer, a chart rounds a share twice, and its label can differ from the text beside it."""


@dataclass(frozen=True)
class Figure:
    id: str
    title: str
    whom: str
    """Whom it describes. The page fills in `{users}` from the last day of the rows it shows."""
    data: pl.DataFrame
    spec: Spec
    legend: Mapping[str, str] = field(default_factory=dict)
    """A colour for each name."""
    key: str = ""
    """How to read the marks."""
    size: Size = "half"
    empty: str = "Too little to go on."
    """Said in place of a chart without rows."""
    ignores: Sequence[str] = ()
    """Controls that do not filter its rows."""
    kind: Literal["figure"] = "figure"


@dataclass(frozen=True)
class Table:
    id: str
    title: str
    whom: str
    data: pl.DataFrame
    columns: Sequence[tuple[str, str, str]]
    """Each column's name, heading and format: one like `.1%`, `.2f` or `,`, and none for text."""
    size: Size = "half"
    key: str = ""
    kind: Literal["table"] = "table"
    spec: Spec = field(init=False)
    """For saving it as a picture."""

    def __post_init__(self) -> None:
        def length(name: str, heading: str, format: str) -> int:
            cells = [] if format else self.data[name].drop_nulls().unique().to_list()
            return max(7, len(heading), *(min(len(str(cell)), 200) for cell in cells))

        lengths = [length(*column) for column in self.columns]
        object.__setattr__(self, "spec", grids.table(self.columns, lengths))


@dataclass(frozen=True)
class Stat:
    label: str
    value: str
    details: Sequence[str] = ()
    colour: str | None = None


@dataclass(frozen=True)
class Stats:
    items: Sequence[Stat]
    whom: str = ""
    size: Size = "wide"
    kind: Literal["stats"] = "stats"


@dataclass(frozen=True)
class Card:
    label: str
    title: str
    lines: Sequence[str] = ()
    colour: str | None = None
    link: tuple[str, str] | None = None
    """Its text, and the path of a view."""
    size: Size = "wide"
    kind: Literal["card"] = "card"


Widget: TypeAlias = Figure | Table | Stats | Card


@dataclass(frozen=True)
class Control:
    """The reader's choice. It filters the rows of each widget that has a column of its name."""

    name: str
    label: str
    options: Sequence[tuple[str, str]]
    """Values and their labels."""
    value: str
    """Empty if the reader has to choose."""
    kind: Literal["select", "slider", "page", "link"] = "select"
    """The last two filter nothing. `page` opens this view as built for the value, and `link`
    opens the view of the control's name."""

    @classmethod
    def of(cls, name: str, values: Iterable[str]) -> "Control":
        options = [(value, value) for value in values]
        return cls(name, name.capitalize(), options, options[0][0])


@dataclass(frozen=True)
class View:
    headline: str
    standfirst: str = ""
    widgets: Sequence[Widget] = ()
    controls: Sequence[Control] = ()
    headings: pl.DataFrame | None = None
    """A `headline` and a `standfirst` for each choice, where they follow the controls."""


def to_json(document: object) -> bytes:
    """JSON that is also safe inside a script element."""
    return msgspec.json.encode(document, enc_hook=_columns).replace(b"<", rb"\u003c")


def to_rows(frame: pl.DataFrame) -> list[dict[str, Any]]:
    """As the page has them."""
    return _plain(frame).to_dicts()


def _plain(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(
        cs.float().cast(pl.Float64).round(DECIMALS).fill_nan(None),
        cs.date().cast(pl.String),
        cs.datetime().dt.to_string("%Y-%m-%dT%H:%MZ"),
    )


def _columns(frame: pl.DataFrame) -> dict[str, Any]:
    """Column by column, with each text spelt once: that keeps a report small."""
    return {
        column.name: _spelt_once(column) if column.dtype == pl.String else column.to_list()
        for column in _plain(frame)
    }


def _spelt_once(column: pl.Series) -> dict[str, Any]:
    texts = column.drop_nulls().unique(maintain_order=True)
    return {"texts": texts.to_list(), "codes": column.cast(pl.Enum(texts)).to_physical().to_list()}
