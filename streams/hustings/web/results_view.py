"""Results as a reader meets them: parties by name and colour, regions by name, days as dates."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cached_property
from itertools import cycle
from typing import Any
from zlib import crc32

import msgspec
import polars as pl

from hustings.campaign import NATIONAL
from hustings.results import Results
from hustings.sources import NAMES
from hustings.web.geography import Shape, shapes

# Five of Okabe and Ito's set, then seven that stay apart from those and from each other under
# simulated protanopia and deuteranopia. No second blue does.
PALETTE = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#222222"),
    *("#770066", "#bbaa55", "#663300", "#cc88ff", "#cc3344", "#774455"),
)
COLOUR = re.compile(r"#([0-9a-f]{3}){1,2}|[a-z]+|(rgb|hsl)\([\d\s,.%]+\)", re.IGNORECASE)
FOLDERS = re.compile(r"^(?:[^\s/]*/|[A-Z]:\\)(?:[^:]*[/\\])?(?=[^:/\\]*: )")
ALIKE, UNSEEN = 0.005, 0.0005
SOURCES = {"combined": "Combined", "visits": "Browsing panel", "posts": "Social posts"}
SOURCES |= {name: name.capitalize() for name in NAMES if name not in SOURCES}
PEOPLE = dict.fromkeys(NAMES, "users") | {"visits": "panelists", "posts": "accounts"}


@dataclass(frozen=True)
class ResultsView:
    raw: Results
    shapes: list[Shape]
    outage: str = ""
    """Why newer results cannot be read, if they cannot."""

    @classmethod
    def of(cls, results: Results) -> "ResultsView":
        regions = _names(results.summary["settings"].get("region", []))
        return cls(results, shapes(regions, results.summary.get("map")))

    def next(self, results: Results) -> "ResultsView":
        """Flattening a detailed map is slow, and a campaign seldom changes its map."""
        before, now = (
            (raw.summary["settings"].get("region"), raw.summary.get("map"))
            for raw in (self.raw, results)
        )
        return ResultsView(results, self.shapes) if before == now else ResultsView.of(results)

    @property
    def settings(self) -> dict[str, Any]:
        return dict(self.raw.summary["settings"])

    @cached_property
    def map_digest(self) -> int:
        """Changes with the map, so that the page knows when to fetch it again."""
        return crc32(msgspec.json.encode(self.shapes))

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
    def gains(self) -> list[dict[str, Any]]:
        """The alerts that say a party has gained nationally, oldest first."""
        return [
            alert
            for alert in self.raw.alerts
            if alert["kind"] == "shift" and alert["region"] == NATIONAL and alert.get("low", 0) > 0
        ]

    @cached_property
    def estimates(self) -> pl.DataFrame:
        """Sealed and open days together; `kind` says which."""
        sealed = self.raw.estimates.with_columns(kind=pl.lit("estimate"))
        unsealed = self.raw.provisional.with_columns(kind=pl.lit("provisional"))
        both = pl.concat([sealed, unsealed], how="diagonal_relaxed")
        if _repeats(self.raw.estimates):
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
    def notes(self) -> list[str]:
        """Folders of format 1 name an input by its whole path, which is its author's business."""
        return [FOLDERS.sub("", note) for note in self.raw.summary.get("notes", ())]

    @cached_property
    def is_open(self) -> set[tuple[str, date]]:
        """The sources and days whose figures are provisional."""
        return set(self.raw.provisional.select("source", "day").unique().rows())

    @property
    def start(self) -> date:
        return as_day(self.settings["start"])

    @property
    def end(self) -> date:
        return as_day(self.settings["end"])

    def table(self, name: str) -> pl.DataFrame | None:
        """None unless it has rows."""
        table = self.raw.tables.get(name)
        return None if table is None or table.is_empty() else self.named(table)

    def named(self, frame: pl.DataFrame) -> pl.DataFrame:
        columns = [column for column in ("party", "from", "to") if column in frame]
        return frame.with_columns(pl.col(columns).cast(pl.String).replace(self.parties))

    @property
    def polls_alone(self) -> bool:
        return self.sources == ["combined"]

    def title(self, source: str) -> str:
        if self.polls_alone or (source == "combined" and self.polls_only(source)):
            return "Polls"
        return "Polls (the panel adds nothing)" if self.polls_only(source) else SOURCES[source]

    def polls_only(self, source: str) -> bool:
        """Is this source's figure that of the polls, with nothing added?"""
        if self.polls_alone or source == "visits":
            return self.polls_alone or self.panel_adds_nothing
        return source == "combined" and not self.movers

    @cached_property
    def movers(self) -> list[str]:
        """The sources that have moved the combined estimate away from the polls."""
        if (average := self.table("poll_average")) is not None:
            both = self.estimates.filter(source="combined").join(
                average, ["day", "region", "party"]
            )
            if ((both["share"] - both["share_right"]).abs() < UNSEEN).all():
                return []
        blend = self.table("blend")
        heard = self.sources if blend is None else blend.filter(pl.col("weight") > 0)["source"]
        return [
            s for s in self.sources if s != "combined" and s in heard and not self.polls_only(s)
        ]

    @property
    def panel_adds_nothing(self) -> bool:
        return self.raw.summary.get("scores", {}).get("visits", {}).get("informative") is False

    @property
    def window_days(self) -> int:
        return int(self.settings["posts"]["window_days"])

    @cached_property
    def _counts(self) -> list[tuple[str, date, int]]:
        return self.national.select("source", "day", "users").drop_nulls().rows()

    def whom(self, source: str, by: date = date.max) -> str:
        """Whom the source's figure rests on."""
        if self.polls_only(source):
            return "The polls"
        if source == "combined":
            return f"The polls, with {' and '.join(self.heads(name, by) for name in self.movers)}"
        return self.heads(source, by)

    def heads(self, source: str, by: date = date.max) -> str:
        """The head count on the source's last day. It says which day, for counts differ by day."""
        counts = [(day, users) for name, day, users in self._counts if name == source and day <= by]
        if not counts:
            return f"too few {PEOPLE[source]} to count"
        day, users = counts[-1]
        state = " (provisional)" * ((source, day) in self.is_open)
        if source != "posts":
            who = "panelists online" if source == "visits" else "users"
            return f"{users:,} {who} on {spell(day)}{state}"
        which = "that showed a side" if self.settings["method"] == "best" else "with a clear party"
        return f"{users:,} accounts {which} {self.window(day)}{state}"

    def window(self, day: date) -> str:
        """The days whose posts count on that day."""
        days = "on" if self.window_days == 1 else f"in the {self.window_days} days to"
        return f"{days} {spell(day)}"


def as_day(day: date | str) -> date:
    return date.fromisoformat(str(day))


def spell(day: date | str) -> str:
    """
    >>> spell("2016-11-03")
    '3 November'
    """
    return f"{as_day(day).day} {as_day(day):%B}"


def spell_time(time: datetime) -> str:
    """
    >>> spell_time(datetime.fromisoformat("2016-11-03T09:05+01:00"))
    '3 November, 08:05 UTC'
    """
    time = time.astimezone(UTC)
    return f"{spell(time.date())}, {time:%H:%M} UTC"


def points(change: float) -> str:
    """
    >>> points(-0.014), points(-0.0001)
    ('−1.4', '±0.0')
    """
    return f"{100 * change:+z.1f}".replace("-", "−").replace("+0.0", "±0.0")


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
