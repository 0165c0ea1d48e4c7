"""Reads a run's results out of its store, whether that is Redis or a backtest's memory."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from hustings.campaign import Campaign
from hustings.engine.ledger import Ledger
from hustings.engine.source import Review, Tables
from hustings.engine.state import COMBINED, Figures, Progress
from hustings.engine.stream import Stream
from hustings.errors import InputError
from hustings.results import ESTIMATES, Results
from hustings.results.estimates import ORDER, estimates
from hustings_models.election import FEWEST_PEOPLE

FORMAT = 1
"""The version of the output folder."""


def blank(campaign: Campaign) -> Results:
    summary: dict[str, Any] = Ledger().summary() | {"sources": {}, "scores": {}, "notes": []}
    summary |= {"format": FORMAT, "settings": settings(campaign)}
    if campaign.map:
        summary["map"] = _map(campaign.map)
    return Results(summary, ESTIMATES.to_frame())


def gather(streams: Sequence[Stream]) -> Results:
    campaign, store = streams[0].campaign, streams[0].store
    days: dict[str, list[Figures]] = {stream.name: stream.sealed() for stream in streams}
    days[COMBINED] = store.items(COMBINED, "sealed", Figures)
    sealed = pl.concat(estimates(campaign, name, figures) for name, figures in days.items())
    alerts = sorted((a for s in streams for a in s.alerts()), key=lambda alert: str(alert["day"]))
    tables = _daily_tables(campaign, days.values()) | {"polls": _polls(streams[0])}
    results = replace(blank(campaign), estimates=sealed.sort(ORDER), alerts=alerts, tables=tables)
    results = with_progress(results, streams)
    for stream in streams:
        lesson = stream.lesson()
        if lesson is not None and lesson.model is not None:
            results = with_review(results, stream.name, stream.source.review(lesson))
        if note := _shortfall(stream, sealed):
            results = with_review(results, stream.name, Review(notes=(note,)))
    return results


def with_progress(results: Results, streams: Sequence[Stream]) -> Results:
    """Bring up to date what changes between seals: the counts, the volume and the open days."""
    provisional = [ESTIMATES.to_frame()]
    for stream in streams:
        days = stream.store.get(stream.name, "provisional", list[Figures]) or []
        open_days = (figures for figures in days if figures.day > stream.front().sealed)
        provisional.append(estimates(stream.campaign, stream.name, open_days))
    summary = sum((stream.ledger() for stream in streams), Ledger()).summary()
    summary["sources"] = {stream.name: standing(stream) for stream in streams}
    return replace(
        results,
        summary=results.summary | summary,
        provisional=pl.concat(provisional).sort(ORDER),
        tables=results.tables | {"volume": pl.concat(map(_volume, streams))},
    )


def standing(stream: Stream) -> dict[str, Any]:
    front = stream.front()
    return stream.ledger().summary() | {
        "sealed": str(front.sealed) if front.sealed >= stream.campaign.start else None,
        "model_version": front.version if front.trained else None,
    }


def with_review(results: Results, name: str, review: Review) -> Results:
    scores = results.summary["scores"]
    if review.scores:
        scores = scores | {name: scores.get(name, {}) | review.scores}
    notes = list(dict.fromkeys([*results.summary["notes"], *review.notes]))
    tables = dict(results.tables)
    for title, table in review.tables.items():
        if "users" in table.columns:
            table = table.filter(pl.col("users") >= FEWEST_PEOPLE)
        both = [tables[title], table] if title in tables else [table]
        tables[title] = pl.concat(both, how="diagonal_relaxed")
    summary = results.summary | {"scores": scores, "notes": notes}
    return replace(results, summary=summary, tables=tables)


def settings(campaign: Campaign) -> dict[str, Any]:
    """The campaign as JSON that can be published: no subscribers, and of a path only its name."""
    plain: dict[str, Any] = json.loads(
        msgspec.json.encode(campaign, enc_hook=lambda path: path.name)
    )
    plain["alerts"].pop("subscribers", None)
    return plain


def _daily_tables(campaign: Campaign, sources: Iterable[Sequence[Figures]]) -> Tables:
    parts: Mapping[str, list[pl.DataFrame]] = defaultdict(list)
    for days in sources:
        for figures in days:
            for title, table in figures.tables.items():
                if figures.day >= campaign.start or "version" in table.columns:
                    parts[title].append(_dated(table, figures.day))
    return {title: pl.concat(days, how="diagonal_relaxed") for title, days in parts.items()}


def _dated(table: pl.DataFrame, day: date) -> pl.DataFrame:
    return table.clone().insert_column(0, pl.repeat(day, len(table), eager=True).alias("day"))


def _polls(stream: Stream) -> pl.DataFrame:
    polls = stream.context().polls_before().filter(pl.col("published") <= stream.campaign.end)
    return (
        polls.sort(polls.columns)
        .with_columns(party=pl.lit(stream.campaign.party_ids))
        .explode("party", "shares")
        .select(
            pl.col("end").alias("day"),
            *("published", "region", "pollster", "sample_size", "party"),
            share=pl.col("shares") / 100,
        )
    )


def volume(progress: Iterable[Progress]) -> Counter[int]:
    """Events by the hour, counted from 1970."""
    return sum((Counter(counted.volume) for counted in progress), Counter())


def _volume(stream: Stream) -> pl.DataFrame:
    hours = sorted(volume(stream.all_progress()).items())
    frame = pl.DataFrame(hours, {"hour": pl.Int64, "events": pl.Int64}, orient="row")
    hour = (pl.col("hour") * 3_600_000_000).cast(pl.Datetime("us", "UTC"))
    return frame.with_columns(hour, source=pl.lit(stream.name)).select("source", "hour", "events")


def _shortfall(stream: Stream, sealed: pl.DataFrame) -> str | None:
    last = stream.front().sealed
    expected = (last - stream.campaign.start).days + 1
    missing = expected - sealed.filter(source=stream.name)["day"].n_unique()
    if stream.front().trained is None:
        return f"The {stream.name} source is warming up: it has too little to train a model on."
    if missing > 0:
        return f"The {stream.name} source had too little to go on for {missing} of {expected} days."
    return None


def _map(file: Path) -> Any:
    try:
        return msgspec.json.decode(file.read_bytes())
    except (OSError, msgspec.DecodeError) as error:
        raise InputError(f"{file}: not a GeoJSON file ({error})") from None
