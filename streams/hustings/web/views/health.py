"""Is the feed flowing, and is every record accounted for?"""

from collections.abc import Iterator

import polars as pl

from hustings.results.compare import COUNTS
from hustings.web.charts import bars, lines
from hustings.web.condition import condition
from hustings.web.feeds import Feed, feeds
from hustings.web.results_view import SOURCES, ResultsView, last_day, spell
from hustings.web.widgets import Figure, Size, Stat, Stats, Table, View, Widget
from hustings_models.election import MIN_PEOPLE


def health(results: ResultsView) -> View:
    summary = results.raw.summary
    stats = Stats([Stat(name.capitalize(), f"{summary.get(name, 0):,}") for name in COUNTS])
    volumes = [_volume(results, feed) for feed in feeds(results)]
    widgets = [stats, *volumes, *_sources(results), *_reasons(results), *_removed(results)]
    received, applied = summary.get("received", 0), summary.get("applied", 0)
    if not received:
        widgets = list(_sources(results))
    if problems := condition(results).problems:
        so_far = f"Records applied so far: {applied:,}."
        return View(problems[0].removesuffix("."), " ".join([*problems[1:], so_far]), widgets)
    if results.polls_alone and not received:
        polls = len(results.raw.tables["polls"]) // len(results.parties)
        return View(f"Polls received: {polls:,}", "This run has no posts and no visits.")
    if lag := sum(source.get("lag", 0) for source in summary["sources"].values()):
        return View(f"{applied:,} records applied, and {lag:,} waiting in Kafka", widgets=widgets)
    if not received:
        return View("Nothing has arrived yet", widgets=widgets)
    if applied == received:
        return View(f"All {received:,} records applied", widgets=widgets)
    headline = f"{applied:,} of {received:,} records applied"
    return View(headline, "Each of the others was a duplicate, late, skipped or rejected.", widgets)


def _volume(results: ResultsView, feed: Feed) -> Figure:
    local = pl.col("hour").dt.convert_time_zone(results.settings.get("timezone", "UTC"))
    rows = feed.hours.with_columns(local_time=local.dt.to_string("%Y-%m-%d %H:%M"))
    gaps = rows["gap"].sum()
    key = (
        f"Red marks gaps: hours that are empty, though they usually bring records ({gaps} in all)."
    )
    if not gaps:
        key = "There is no gap up to then."
    return Figure(
        f"volume-{feed.source}",
        f"{SOURCES[feed.source]}: records per hour",
        f"{rows['events'].sum():,} records; dates in UTC",
        rows,
        lines.hourly(bool(gaps)),
        key=f"The last record is from {feed.last_record}. {key}",
        size="wide",
    )


def _sources(results: ResultsView) -> Iterator[Widget]:
    sources = results.raw.summary.get("sources") or {}
    rows = [
        {
            "feed": SOURCES.get(name, name.capitalize()),
            "sealed": spell(source["sealed"]) if source.get("sealed") else "None yet",
            **{field: source.get(field) for field in ("model_version", "lag", "waiting")},
        }
        for name, source in sources.items()
    ]
    columns = [("feed", "Source", ""), ("sealed", "Last sealed day", "")]
    columns += [("model_version", "Model version", "d")]
    if any("lag" in source for source in sources.values()):
        columns += [("lag", "Lag, in records", ","), ("waiting", "Waiting for", "")]
    if rows:
        size: Size = "wide" if len(columns) > 3 else "half"
        yield Table(
            "sources", "Progress", "How far each source has got", pl.DataFrame(rows), columns, size
        )


def _reasons(results: ResultsView) -> Iterator[Widget]:
    for fate in ("rejected", "skipped"):
        if reasons := results.raw.summary.get(f"{fate}_by_reason"):
            rows = pl.DataFrame({"reason": list(reasons), "records": list(reasons.values())})
            yield Table(
                fate,
                f"Why records were {fate}",
                f"{rows['records'].sum():,} records",
                rows.sort("records", descending=True),
                [("reason", "Reason", ""), ("records", "Records", ",")],
            )


def _removed(results: ResultsView) -> Iterator[Widget]:
    if (removed := results.table("removed")) is None:
        return
    shown = last_day(removed).filter(pl.col("accounts") >= MIN_PEOPLE)
    if len(rows := shown.sort("accounts", "reason", descending=True)):
        whom = f"{rows['accounts'].sum():,} accounts that do not count as voters"
        spec, key = bars.bars("reason", "accounts", ","), "Small counts are left out."
        yield Figure("removed", "Removed accounts", whom, rows, spec, key=key)
