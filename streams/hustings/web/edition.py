"""Results as a reader meets them: parties by name and colour, regions by name, days as dates."""

import re
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import cycle
from typing import Any

import polars as pl

from hustings.campaign import NATIONAL
from hustings.results import Results
from hustings.web.geography import Shape, shapes

# Okabe and Ito's colour-blind-safe set, less black and yellow, then Paul Tol's muted one.
PALETTE = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"),
    *("#332288", "#882255", "#999933", "#117733", "#aa4499", "#555555"),
)
COLOUR = re.compile(r"#([0-9a-f]{3}){1,2}|[a-z]+|(rgb|hsl)\([\d\s,.%]+\)", re.IGNORECASE)
ALIKE = 0.005
SOURCES = {"combined": "Combined", "visits": "Browsing panel", "posts": "Social posts"}
PEOPLE = {"combined": "people", "visits": "panelists", "posts": "accounts"}


@dataclass(frozen=True)
class Edition:
    results: Results
    shapes: list[Shape]

    @classmethod
    def of(cls, results: Results) -> "Edition":
        regions = _names(results.summary["settings"].get("region", []))
        return cls(results, shapes(regions, results.summary.get("map")))

    def next(self, results: Results) -> "Edition":
        """Flattening a detailed map is slow, and a campaign keeps its map."""
        return Edition(results, self.shapes) if self.shapes else Edition.of(results)

    @property
    def settings(self) -> dict[str, Any]:
        return dict(self.results.summary["settings"])

    @cached_property
    def parties(self) -> dict[str, str]:
        return _names(self.settings["parties"])

    @cached_property
    def regions(self) -> dict[str, str]:
        return _names(self.settings.get("region", []))

    @cached_property
    def colours(self) -> dict[str, str]:
        """By party name."""
        chosen = [party.get("colour") or "" for party in self.settings["parties"]]
        spare = cycle([colour for colour in PALETTE if colour not in chosen] or PALETTE)
        return {
            name: colour if COLOUR.fullmatch(colour) else next(spare)
            for name, colour in zip(self.parties.values(), chosen, strict=True)
        }

    @cached_property
    def events(self) -> list[tuple[date, str]]:
        events = self.settings.get("events", [])
        return sorted((as_day(event["day"]), event["name"]) for event in events)

    @cached_property
    def estimates(self) -> pl.DataFrame:
        """Sealed and open days together; `kind` says which."""
        sealed = self.results.estimates.with_columns(kind=pl.lit("estimate"))
        unsealed = self.results.provisional.with_columns(kind=pl.lit("provisional"))
        both = pl.concat([sealed, unsealed], how="diagonal_relaxed")
        if _repeats(self.results.estimates):
            both = both.filter(pl.col("source") != "combined")
        return self.named(both).sort("day", maintain_order=True)

    @cached_property
    def national(self) -> pl.DataFrame:
        return self.estimates.filter(pl.col("region") == NATIONAL)

    @cached_property
    def sources(self) -> list[str]:
        """Those with estimates, the best informed first."""
        present = set(self.national["source"])
        return [source for source in SOURCES if source in present]

    @property
    def start(self) -> date:
        return as_day(self.settings["start"])

    @property
    def end(self) -> date:
        return as_day(self.settings["end"])

    def table(self, name: str) -> pl.DataFrame | None:
        """None unless it has rows."""
        table = self.results.tables.get(name)
        return None if table is None or table.is_empty() else self.named(table)

    def named(self, frame: pl.DataFrame) -> pl.DataFrame:
        columns = [column for column in ("party", "from", "to") if column in frame]
        return frame.with_columns(pl.col(columns).cast(pl.String).replace(self.parties))

    def whom(self, source: str, by: date = date.max) -> str:
        """The head count on the source's last day."""
        users = self.national.filter(pl.col("day") <= by, source=source)["users"].drop_nulls()
        return f"{users[-1]:,} {PEOPLE[source]}" if len(users) else PEOPLE[source].capitalize()


def as_day(day: date | str) -> date:
    return date.fromisoformat(str(day))


def spell(day: date | str) -> str:
    """
    >>> spell("2016-11-03")
    '3 November'
    """
    return f"{as_day(day).day} {as_day(day):%B}"


def points(change: float) -> str:
    """
    >>> points(-0.014), points(-0.0001)
    ('−1.4', '+0.0')
    """
    return f"{100 * change:+z.1f}".replace("-", "−")


def last_day(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.filter(pl.col("day") == pl.col("day").max()) if "day" in frame else frame


def _repeats(estimates: pl.DataFrame) -> bool:
    """With the panel as the only source, the combined estimate can be the panel's over again."""
    combined, visits = (estimates.filter(source=name)["share"] for name in ("combined", "visits"))
    alone = 0 < 2 * len(visits) == 2 * len(combined) == len(estimates)
    return alone and bool(((combined - visits).abs() < ALIKE).all())


def _names(entries: list[dict[str, Any]]) -> dict[str, str]:
    """Names by id. Where two share a name, ids keep them apart."""
    names = {entry["id"]: entry.get("name") or entry["id"] for entry in entries}
    return names if len(set(names.values())) == len(names) else {id: id for id in names}
