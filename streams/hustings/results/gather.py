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
from hustings.engine.record_counts import RecordCounts
from hustings.engine.source import Diagnostics, Tables
from hustings.engine.source_state import SourceState
from hustings.engine.state_schema import COMBINED, DayResult, PartitionProgress
from hustings.engine.watermark import furthest
from hustings.errors import InputError
from hustings.results import ESTIMATES, Results
from hustings.results.estimates import ORDER, estimates
from hustings.results.pollsters import judge_polls
from hustings_models.election import MIN_PEOPLE

FORMAT = 2
"""The version of the output folder."""


def blank(campaign: Campaign) -> Results:
    summary: dict[str, Any] = RecordCounts().summary() | {"sources": {}, "scores": {}, "notes": []}
    summary |= {"format": FORMAT, "settings": settings(campaign)}
    if campaign.map:
        summary["map"] = _map(campaign.map)
    return Results(summary, ESTIMATES.to_frame())


def gather(states: Sequence[SourceState]) -> Results:
    campaign, store = states[0].campaign, states[0].store
    days: dict[str, list[DayResult]] = {state.name: state.sealed() for state in states}
    days[COMBINED] = store.items(COMBINED, "sealed", DayResult)
    sealed = pl.concat(estimates(campaign, name, figures) for name, figures in days.items())
    logged = (alert for name in days for alert in store.items(name, "alerts", dict))
    alerts = sorted(logged, key=lambda alert: str(alert["day"]))
    tables = _daily_tables(campaign, days.values()) | {"polls": _polls(states[0])}
    results = replace(blank(campaign), estimates=sealed.sort(ORDER), alerts=alerts, tables=tables)
    results = with_progress(results, states)
    reached = max(state.progress().sealed for state in states)
    polls = judge_polls(campaign, states[0].reference().polls_before(), reached)
    results = with_diagnostics(results, "polls", polls)
    for state in _fed(states):
        result = state.train_result()
        if result is not None:
            results = with_diagnostics(results, state.name, state.source.diagnostics(result))
        if note := _shortfall(state, sealed):
            results = with_diagnostics(results, state.name, Diagnostics(notes=(note,)))
    return results


def with_progress(results: Results, states: Sequence[SourceState]) -> Results:
    """Bring up to date what changes between seals: the counts, the volume and the open days."""
    provisional = [ESTIMATES.to_frame()]
    for state in states:
        days = state.store.get(state.name, "provisional", list[DayResult]) or []
        open_days = (figures for figures in days if figures.day > state.progress().sealed)
        provisional.append(estimates(state.campaign, state.name, open_days))
    summary = sum((state.record_counts() for state in states), RecordCounts()).summary()
    summary["sources"] = {state.name: standing(state) for state in _fed(states)}
    return replace(
        results,
        summary=results.summary | summary,
        provisional=pl.concat(provisional).sort(ORDER),
        tables=results.tables | {"volume": pl.concat(map(_volume, states))},
    )


def _fed(states: Sequence[SourceState]) -> Sequence[SourceState]:
    """None in a run of the polls alone, whose days seal with no events."""
    waiting = all(state.progress().sealed == state.calendar.eve for state in states)
    return states if waiting or any(state.record_counts().received for state in states) else ()


def standing(state: SourceState) -> dict[str, Any]:
    progress = state.progress()
    newest = furthest(*(counted.newest for counted in state.partitions_progress()))
    return state.record_counts().summary() | {
        "last_record": newest and newest.isoformat(),
        "sealed": str(progress.sealed) if progress.sealed >= state.campaign.start else None,
        "model_version": progress.version if progress.trained else None,
    }


def with_diagnostics(results: Results, name: str, diagnostics: Diagnostics) -> Results:
    scores = results.summary["scores"]
    if diagnostics.scores:
        scores = scores | {name: scores.get(name, {}) | diagnostics.scores}
    notes = list(dict.fromkeys([*results.summary["notes"], *diagnostics.notes]))
    tables = dict(results.tables)
    for title, table in diagnostics.tables.items():
        if "users" in table.columns:
            table = table.filter(pl.col("users") >= MIN_PEOPLE)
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


def _daily_tables(campaign: Campaign, sources: Iterable[Sequence[DayResult]]) -> Tables:
    parts: Mapping[str, list[pl.DataFrame]] = defaultdict(list)
    for days in sources:
        for figures in days:
            for title, table in figures.tables.items():
                if figures.day >= campaign.start or "version" in table.columns:
                    parts[title].append(_dated(table, figures.day))
    tables = {title: pl.concat(days, how="diagonal_relaxed") for title, days in parts.items()}
    if "removed" in tables:
        tables["removed"] = tables["removed"].filter(
            ~pl.col("accounts").is_between(1, MIN_PEOPLE - 1)
        )
    return tables


def _dated(table: pl.DataFrame, day: date) -> pl.DataFrame:
    return table.clone().insert_column(0, pl.repeat(day, len(table), eager=True).alias("day"))


def _polls(state: SourceState) -> pl.DataFrame:
    polls = state.reference().polls_before().filter(pl.col("published") <= state.campaign.end)
    return (
        polls.sort(polls.columns)
        .with_columns(party=pl.lit(state.campaign.party_ids))
        .explode("party", "shares")
        .select(
            pl.col("end").alias("day"),
            *("published", "region", "pollster", "sample_size", "party"),
            share=pl.col("shares") / 100,
        )
    )


def volume(progress: Iterable[PartitionProgress]) -> Counter[int]:
    """Events by the hour, counted from 1970."""
    return sum((Counter(counted.volume) for counted in progress), Counter())


def _volume(state: SourceState) -> pl.DataFrame:
    hours = sorted(volume(state.partitions_progress()).items())
    frame = pl.DataFrame(hours, {"hour": pl.Int64, "events": pl.Int64}, orient="row")
    hour = (pl.col("hour") * 3_600_000_000).cast(pl.Datetime("us", "UTC"))
    return frame.with_columns(hour, source=pl.lit(state.name)).select("source", "hour", "events")


def _shortfall(state: SourceState, sealed: pl.DataFrame) -> str | None:
    last = state.progress().sealed
    expected = (last - state.campaign.start).days + 1
    missing = expected - sealed.filter(source=state.name)["day"].n_unique()
    if state.progress().trained is None:
        return f"The {state.name} source is warming up: it has too little to train a model on."
    if missing > 0:
        return f"The {state.name} source had too little to go on for {missing} of {expected} days."
    return None


def _map(file: Path) -> Any:
    try:
        return msgspec.json.decode(file.read_bytes())
    except (OSError, msgspec.DecodeError) as error:
        raise InputError(f"{file}: not a GeoJSON file ({error})") from None
